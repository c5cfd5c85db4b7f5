import math

import numpy as np
import pytest

from stream.engine import Audio, ContractError, Delay, Graph, Input, check_operator
from stream.errors import StreamError
from tests.engine.parts import Countdown, Relay, Tick
from tests.engine.test_engine import engine_of


class Counted(Relay):
    calls = 0

    def process(self, span, ticks):
        self.calls += 1
        return ticks


class Answers(Counted):
    quiet_until_s = math.inf


class QuietCountdown(Countdown):
    quiet_until_s = math.inf


def loop_of(inside, countdown, delay_s, **more):
    return engine_of(
        keys=(Input(Tick),),
        before=(more.pop("before", Relay()), "keys"),
        inside=(inside, ["before", "back"]),
        echo=(countdown, "inside"),
        back=(Delay(delay_s), "echo"),
        **more,
    )


def test_only_the_loop_itself_runs_in_pieces():
    before, inside, after = Counted(), Counted(), Counted()
    engine = loop_of(inside, Countdown(), 0.01, before=before, after=(after, "echo"))
    assert len(engine.push({"keys": [Tick(0.0, 3)]}, until_s=1.0)["after"]) == 3
    assert (before.calls, inside.calls, after.calls) == (1, 101, 1)


@pytest.mark.parametrize("seed", range(5))
def test_a_quiet_loop_leaps_between_events_with_the_same_result(seed):
    chance = np.random.default_rng(seed)
    keys = [Tick(int(ms) / 1000, int(chance.integers(5))) for ms in np.sort(chance.integers(2000, size=30))]
    stepped = loop_of(Counted(), Countdown(), 0.001).push({"keys": keys}, until_s=3.0)
    leapt = loop_of(inside := Answers(), QuietCountdown(), 0.001).push({"keys": keys}, until_s=3.0)
    assert leapt == stepped and inside.calls <= len(leapt["inside"]) + 1


def test_a_false_promise_of_quiet_is_caught():
    class Alarm(Answers):
        def process(self, span, ticks):
            return [Tick(0.5)] if span.start_s < 0.5 <= span.end_s else []

    with pytest.raises(ContractError, match="quiet when it says so"):
        check_operator(Alarm(), ticks=[Tick(1.0)])


def test_a_second_source_with_its_own_crystal_is_refused_when_building():
    class Card(Input):
        keeps_own_time = True

    graph = Graph()
    graph.add("one", Card(Audio(8000)))
    graph.build()
    graph.add("two", Card(Audio(8000)))
    with pytest.raises(StreamError, match="'two' keeps its own time"):
        graph.build()

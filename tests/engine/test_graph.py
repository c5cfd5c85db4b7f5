from fractions import Fraction
from typing import ClassVar

import pytest

from stream.engine import Audio, Control, Delay, Engine, Event, Frames, Graph, Input, NodeError, Operator
from stream.engine.graph import MAX_NODES
from stream.errors import StreamError
from tests.engine.parts import Collect, Decimate, Gain, Peaks, Relay, Tick


class Accent(Tick, frozen=True):
    pass


def graph_of(budget_s=None, **nodes):
    """Start from an audio and an event source, and add nodes given as (node, *feeds)."""
    graph = Graph(budget_s)
    graph.add("mic", Input(Audio(9000)))
    graph.add("keys", Input(Tick))
    for name, (node, *feeds) in nodes.items():
        graph.add(name, node, *feeds)
    return graph


def built(budget_s=None, **nodes):
    return {stage.name: stage for stage in graph_of(budget_s, **nodes).build()}


class ForgetsFormat(Relay):
    def prepare(self, ticks):
        pass


class NoProcess(Operator):
    inputs: ClassVar = {"ticks": Tick}


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ({"a": (Gain(), "keys")}, "input 'audio' of node 'a' takes Audio, but 'keys' gives Tick"),
        ({"a": (Decimate(), "mic"), "b": (Gain(), "a")}, "node 'b' takes Audio, but 'a' gives Frames"),
        ({"a": (Gain(),)}, "input 'audio' of node 'a' is not connected"),
        ({"a": (Gain(), "mik")}, "fed by 'mik', which does not exist; did you mean 'mic'"),
        ({"a": (Collect(), "mic"), "b": (Gain(), "a")}, "fed by 'a', which has no output"),
        ({"a": (Gain(), "mic"), "b": (Gain(), ["mic", "a"])}, "only events can be merged"),
        ({"a": (Gain(), "mic", "mic")}, "too many inputs; it takes audio"),
        ({"a": (Gain(), Gain())}, "takes a node's name or a list of names"),
        ({"a": (Gain, "mic")}, "must be an instance"),
        ({"a": (NoProcess(), "keys")}, "with a `process`"),
        ({"a": (ForgetsFormat(), "keys")}, "`prepare` of node 'a' must return the format"),
        ({"mic": (Gain(), "mic")}, "two nodes are named 'mic'"),
        (dict.fromkeys("ab", (Gain(), "mic")), "'b' is already in the graph"),
        ({"a": (Relay(), ["keys", "b"]), "b": (Relay(), "a")}, "a -> b -> a form a loop; put a delay"),
        ({"a": (Relay(), "a")}, "a -> a form a loop"),
    ],
)
def test_a_wrong_graph_is_refused_by_node_name(nodes, message):
    with pytest.raises(StreamError, match=message):
        built(**nodes)


def test_ports_by_name():
    with pytest.raises(StreamError, match="no input 'adio'; did you mean 'audio'"):
        graph_of().add("a", Gain(), adio="mic")
    with pytest.raises(StreamError, match="wired twice"):
        graph_of().add("a", Gain(), "mic", audio="mic")


def test_limits():
    with pytest.raises(StreamError, match="no source"):
        Graph().build()
    with pytest.raises(StreamError, match="positive int or Fraction"):
        Audio(44100.0)
    with pytest.raises(StreamError, match="compute_budget_s"):
        Graph(compute_budget_s=float("nan"))
    chain = {f"n{n}": (Relay(0.001), f"n{n - 1}" if n else "keys") for n in range(MAX_NODES - 2)}
    assert max(stage.delay_s for stage in built(**chain).values()) == pytest.approx(0.998)
    with pytest.raises(StreamError, match="at most 1000 nodes"):
        graph_of(**chain, last=(Relay(), "keys"))


def test_formats_flow_downstream_whatever_the_order_of_adding():
    stages = built(out=(Collect(), "peaks"), peaks=(Peaks(), "slow"), slow=(Decimate(), "mic"))
    assert list(stages) == ["mic", "keys", "slow", "peaks", "out"]
    assert [stage.carries for stage in stages.values()][2:] == [Frames(Fraction(3000)), Tick, None]


@pytest.mark.parametrize(("other", "merged"), [(Tick, Tick), (Accent, Tick), (Control, Event)])
def test_merged_events_have_the_narrowest_common_type(other, merged):
    assert built(more=(Input(other),), both=(Delay(1), ["more", "keys"]))["both"].carries is merged


def test_types_survive_two_delays_in_a_loop():
    stages = built(a=(Relay(), ["keys", "late"]), late=(Delay(0.1), "early"), early=(Delay(0.1), "a"))
    assert stages["late"].carries is Tick


def test_a_failing_prepare_names_the_node_and_its_line():
    class Fails(Gain):
        def prepare(self, audio):
            return audio.rate

    with pytest.raises(NodeError, match=r"node 'a' failed at .*test_graph.py:\d+: AttributeError"):
        built(a=(Fails(), "mic"))


def test_latency_is_that_of_the_slowest_path():
    def diamond():
        return {"a": (Relay(0.01), "keys"), "b": (Relay(0.03), "keys"), "c": (Relay(0.005), ["a", "b"])}

    assert built(0.035, **diamond())["c"].delay_s == pytest.approx(0.035)
    with pytest.raises(StreamError, match=r"keys -> b -> c has 35.0 ms of latency, over the budget of 34.0"):
        built(0.034, **diamond())


def test_feedback_adds_latency_only_to_what_lies_beyond_it():
    stages = built(
        follow=(Relay(0.01), ["keys", "back"]),
        play=(Relay(0.02), "follow"),
        back=(Delay(0.5), "play"),
        log=(Collect(), "back"),
    )
    assert [stages[name].delay_s for name in ("follow", "play", "log")] == pytest.approx([0.01, 0.03, 0.53])


def test_a_loops_delay_counts_when_input_must_pass_through_it():
    stages = built(back=(Delay(0.5), ["keys", "play"]), play=(Relay(0.02), "back"))
    assert stages["play"].delay_s == pytest.approx(0.52)


def writing(*paths, reads=()):
    graph = graph_of()
    graph.nodes["mic"].reads = reads
    for number, path in enumerate(paths):
        graph.add(f"out{number}", sink := Collect(), "mic")
        sink.writes = [path]
    return graph


@pytest.mark.parametrize("alias", ["take.wav", "sub/../take.wav", "soft.wav", "hard.wav"])
def test_an_input_is_never_an_output_under_any_name(tmp_path, alias):
    (take := tmp_path / "take.wav").write_text("music")
    (tmp_path / "sub").mkdir()
    (tmp_path / "soft.wav").symlink_to(take)
    (tmp_path / "hard.wav").hardlink_to(take)
    Engine(writing(tmp_path / "other.wav", reads=[take]))
    with pytest.raises(StreamError, match="already an input"):
        Engine(writing(tmp_path / alias, reads=[take]))


def test_outputs_that_clash_or_cannot_be_made_are_refused_before_any_is_opened(tmp_path):
    with pytest.raises(StreamError, match="already an output"):
        Engine(writing(tmp_path / "a.csv", tmp_path / ".." / tmp_path.name / "a.csv"))
    for path in (tmp_path / "nowhere" / "b.csv", tmp_path):
        with pytest.raises(StreamError, match="cannot write"):
            Engine(writing(tmp_path / "a.csv", path))

import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import pytest

from stream.config import load_graph
from stream.config.document import MAX_BYTES
from stream.engine import run
from stream.errors import StreamError
from tests.engine.parts import Relay

if TYPE_CHECKING:
    from stream.score import Score

CONFIG = """\
version = 1
delay_budget_s = 1

[nodes.pedal]
type = "ControlFile"
path = "pedal.txt"

[nodes.later]
type = "Delay"
inputs = "pedal"
delay_s = 0.5

[nodes.table]
type = "CsvTable"
inputs = { events = ["pedal", "later"] }
path = "out.csv"
"""


class Fussy(Relay):
    def __init__(
        self,
        score: "Score | Path | str" = "",
        part: str | list[str] | None = None,
        mode: Literal["strict", "loose"] = "strict",
        channels: list[int] | None = None,
        extras: tuple[Path, ...] = (),
        loud: bool = False,
        anything=None,
    ):
        self.given = locals()


@pytest.fixture
def save(tmp_path, monkeypatch):
    """Write a config into a folder that is not the working one, and undo what loading it imports."""
    (folder := tmp_path / "set list é").mkdir()
    (folder / "pedal.txt").write_text("1.0 start\n2.0 pause\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())

    def save(text=CONFIG, name="show.toml", encoding="utf-8"):
        (folder / name).write_bytes(text.encode(encoding))
        return folder / name

    yield save
    sys.modules.pop("my_nodes", None)


def refusal(path, *overrides):
    with pytest.raises(StreamError) as caught:
        load_graph(path, overrides)
    assert "\n" not in str(caught.value)
    return str(caught.value).removeprefix(str(path))


def fussy(save, options="", *overrides):
    node = f'[nodes.fussy]\ntype = "{__name__}:Fussy"\ninputs = "pedal"\n{options}'
    return load_graph(save(CONFIG + node), overrides).nodes["fussy"].given


@pytest.mark.parametrize("text", [CONFIG, "\ufeff" + CONFIG.replace("\n", "\r\n")])
def test_a_config_runs_with_paths_beside_it(save, text):
    graph = load_graph(config := save(text))
    run(graph)
    rows = [line.split(",")[:2] for line in (config.parent / "out.csv").read_text().splitlines()[1:]]
    assert [(float(time), action) for time, action in rows] == [
        (1.0, "start"),
        (1.5, "start"),
        (2.0, "pause"),
        (2.0, "pause"),
    ]
    assert graph.delay_budget_s == 1.0


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("version = 1", "verison = 1", ":1: .*'verison'; did you mean 'version'"),
        ("version = 1", "", ": a config must start with the line: version = 1"),
        ("version = 1", "version = true", ":1: .*version = 1"),
        ("version = 1", "version = 2\nnovelty = 1", ":1: .*upgrade"),
        ("delay_budget_s", "delay_budget", ":2: .*did you mean 'delay_budget_s'"),
        ("budget_s = 1", "budget_s = -1", ":2: delay_budget_s must be 0 or more"),
        ("budget_s = 1", 'budget_s = "1 s"', ":2: 'delay_budget_s' takes a number, not '1 s'"),
        ("[nodes.later]", "[node.later]", ":8: .*did you mean 'nodes'"),
        ("[nodes.pedal]", "[nodes]", r":5: 'type' must be in a table, headed \[nodes.NAME\]"),
        ('"Delay"', '"dealy"', ":9: node 'later': there is no type 'dealy'; did you mean 'Delay'"),
        ('"Delay"', '"mine.Delay"', ':9: .*"module:Class"'),
        ('type = "Delay"', 'Type = "Delay"', ":9: node 'later' has 'Type', but needs a 'type'"),
        ('type = "Delay"', "", ":8: node 'later' needs a 'type'"),
        ("delay_s = 0.5", "delay = 0.5", ":11: node 'later': .*'delay'; did you mean 'delay_s'"),
        ("delay_s = 0.5", "delay_s = [\n0.5]", r":11: node 'later': 'delay_s' takes a number, not \[0.5\]"),
        ("delay_s = 0.5", "delay_s = 0", ":8: node 'later': a delay must be at least"),
        ("delay_s = 0.5", "", ":8: node 'later': 'delay_s' is missing.*--set later.delay_s="),
        ('inputs = "pedal"', 'input = "pedal"', ":10: .*did you mean 'inputs'"),
        ('inputs = "pedal"', 'events = "pedal"', ":10: .*inputs = { events ="),
        ('inputs = "pedal"', 'inputs = "pedel"', ":10: .*node 'later'.*did you mean 'pedal'"),
        ('inputs = "pedal"', "inputs = 3", ":10: .*node 'later' takes a node's name"),
        ('inputs = "pedal"', "", ":8: input 'events' of node 'later' is not connected"),
        ("{ events =", "{ evnts =", ":15: node 'table' has no input 'evnts'; did you mean 'events'"),
        ('"out.csv"', "3", ":16: node 'table': 'path' takes a path in quotes, not 3"),
        ('"out.csv"', '""', ":16: node 'table': '' is not the name of a file"),
        ('"out.csv"', "out.csv", " is not valid TOML.*line 16"),
        ('"out.csv"', r'"C:\Users\out.csv"', " is not valid TOML.*line 16.*single quotes"),
    ],
)
def test_a_typo_is_told_with_its_place_and_cure(save, right, wrong, message, newline):
    assert re.match(message, refusal(save(CONFIG.replace(right, wrong).replace("\n", newline))))


def test_files_that_are_no_config(save, tmp_path):
    assert "cannot read" in refusal(tmp_path / "missing.toml")
    assert "cannot read" in refusal(tmp_path)
    assert "version = 1" in refusal(save(""))
    assert "no nodes" in refusal(save("version = 1"))
    assert "saved as UTF-8" in refusal(save(encoding="utf-16"))
    assert "too large" in refusal(save(CONFIG + "#" * MAX_BYTES))
    assert "nested" in refusal(save("a = " + "[" * 5000))


def test_options_take_the_types_of_the_constructor(save, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    given = fussy(save, 'score = "~/a.xml"\npart = ["Alto"]\nextras = ["b", "-"]\nanything = { a = 1 }')
    assert given["score"] == tmp_path / "home" / "a.xml"
    assert given["extras"] == (tmp_path / "set list é" / "b", Path("-"))
    assert (given["part"], given["anything"]) == (["Alto"], {"a": 1})


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ('mode = "lose"', "'strict' or 'loose', not 'lose'; did you mean 'loose'"),
        ("channels = 1", r"a list \[a whole number, ...\], not 1"),
        ("channels = [1.5]", r"a list \[a whole number"),
        ('loud = "no"', "true or false"),
        ("score = 1", "takes a path in quotes, not 1"),
        ("part = 1", r"text in quotes or a list \[text in quotes"),
    ],
)
def test_a_value_of_the_wrong_type(save, option, message):
    with pytest.raises(StreamError, match=f":20: node 'fussy': .*{message}"):
        fussy(save, option)


def test_overrides_are_read_as_the_option_needs_and_their_paths_from_the_working_folder(save):
    changes = ["score=1812", "part=2", "channels=[1, 2]", "loud=true", "mode=strict", "mode=loose"]
    given = fussy(save, 'score = "other.xml"', *(f"fussy.{change}" for change in changes))
    assert (given["score"], given["part"], given["channels"]) == (Path("1812"), "2", [1, 2])
    assert (given["loud"], given["mode"]) == (True, "loose")
    assert load_graph(save(), ["table.path=a=b.csv"]).nodes["table"].writes == [Path("a=b.csv")]


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("path=x", "NODE.OPTION=VALUE"),
        ("table.path", "NODE.OPTION=VALUE"),
        ("tabel.path=x", "did you mean 'table'"),
        ("table.pth=x", "did you mean 'path'"),
        ("later.delay_s=soon", "takes a number, not 'soon'"),
    ],
)
def test_a_bad_override_is_quoted(save, override, message):
    assert re.match(f"--set {override}: .*{message}", refusal(save(), override))


MY_NODES = """\
from stream.engine import Delay

class Slow(Delay):
    def __init__(self, delay_s: float):
        super().__init__(1 / delay_s)

def helper():
    pass
"""
MINE = CONFIG.replace('"Delay"', '"my_nodes:Slow"')


def test_a_module_beside_the_config(save):
    save(MY_NODES, "my_nodes.py")
    assert load_graph(save(MINE)).nodes["later"].latency_s == 2.0


@pytest.mark.parametrize("name", ["show.toml", "my_nodes.py", "pedal.txt"])
def test_no_input_is_overwritten(save, name):
    save(MY_NODES, "my_nodes.py")
    config = save(MINE.replace("out.csv", name))
    before = (config.parent / name).read_bytes()
    with pytest.raises(StreamError, match="already an input"):
        run(load_graph(config))
    assert (config.parent / name).read_bytes() == before


@pytest.mark.parametrize(
    ("module", "config", "message"),
    [
        (MY_NODES, MINE.replace("my_nodes", "my_node"), "no module 'my_node'.*did you mean 'my_nodes'"),
        (MY_NODES, MINE.replace("Slow", "Slwo"), "no class 'Slwo'; did you mean 'Slow'"),
        (MY_NODES, MINE.replace("Slow", "helper"), "'helper' is not a node"),
        (MY_NODES, MINE.replace("0.5", "0"), r"failed at .*my_nodes.py:5: ZeroDivisionError"),
        ("\nimport not_installed", MINE, r"failed at .*my_nodes.py:2: ModuleNotFoundError"),
        ("\n\nclass Slow(", MINE, r"failed: SyntaxError.*my_nodes.py, line 3"),
    ],
)
def test_faults_in_a_users_module(save, module, config, message):
    save(module, "my_nodes.py")
    assert re.search(message, refusal(save(config)))


def test_a_module_beside_the_config_never_hides_or_is_hidden_by_a_library(save):
    save(MY_NODES, "random.py")
    assert "another module is already called 'random'" in refusal(save(MINE.replace("my_nodes", "random")))

"""Scores are sketched as text. A capital letter is a measure, and what follows it belongs to that measure."""

import random
import re

import pytest

from stream.errors import StreamError
from stream.score import Note, Score
from stream.score.limits import MAX_PASSES
from tests.score.notation import direction, musicxml, note, rest, time, words

TOKEN = re.compile(r"""\|:|:\|\S*|\[\S*|\]|"[^"]*"|<[^>]*>|\|\||[A-Z$@]""")


def bar_line(side, content):
    return f'<barline location="{side}">{content}</barline>'


def notation(token):
    if token == "|:":
        return bar_line("left", '<repeat direction="forward"/>')
    if token.startswith(":|"):
        count = {"": "", "!": 'after-jump="yes"'}.get(token[2:], f'times="{token[2:]}"')
        return bar_line("right", f'<repeat direction="backward" {count}/>')
    if token.startswith("["):
        return bar_line("left", f'<ending type="start" number="{token[1:]}"/>')
    return {
        "]": bar_line("right", '<ending type="discontinue" number=""/>'),
        "|": bar_line("right", "<bar-style>light-heavy</bar-style>"),
        "$": direction("<segno/>"),
        "@": direction("<coda/>"),
        '"': words(token[1:-1]),
        "<": f"<sound {token[1:-1]}/>",
    }[token[0]]


def measures(sketch):
    """A start sign or an opening bracket goes with the next measure, and all else starts or ends the last."""
    written, waiting = [], ""
    for token in TOKEN.findall(sketch):
        if token.isalpha():
            written.append([waiting, note("C4", 4)])
            waiting = ""
        elif token == "|:" or token[0] == "[":
            waiting += notation(token)
        else:
            written[-1][token[0] in ":]|"] += notation(token)
    return ["".join(halves) for halves in written]


def route(score):
    return "".join(chr(ord("A") + index) for index in score.order)


REPEATS = {
    "A B C": "ABC",
    "A |: B C :| D": "ABCBCD",
    "A B :| C": "ABABC",
    "A :| B :| C": "AABBC",
    "A |: B :| C :|": "ABBCC",
    "A :|5 B": "AAAAAB",
    "A :|1 B :|x C": "ABBC",
    "A |: B C": "ABC",
    "|: A |: B :| C": "ABBC",
    "|: A |: B :|3 C :| D": "ABBBCABBBCD",
    "A |: B :| C :|3": "ABBC" * 3,
    "|: A :| B :|3": "AABBB",
    "A [1 B ] :| [2 C ] D": "ABACD",
    "A [1,2 B ] :| [3 C ]": "ABABAC",
    "A [1.-3. B ] :| [4. C": "ABABABAC",
    "A [1,3 B ] :| [2 C ] :| [4 D ]": "ABACABAD",
    "A [1 B ] C :| [2 D ] E": "ABCADE",
    "A [1 B C :| [2 D E": "ABCADE",
    "A [1 B ] :| C": "ABAC",
    "A [1 B ] :| [2 C ] :| D": "ABACAD",
    "A [1 B ] :| [2 C ] :|": "ABAC",
    "A [1 B ] [2 C ]": "ABAC",
    "A [1 B ] :| [1 C ]": "ABAC",
    "A [ B ] :| [ C ]": "ABAC",
    "A [2 B ] C": "ABC",
    "A [1 B ] :| [2 C ] D [1 E ] :| [2 F ]": "ABACDEDF",
    "A [1 B ] :| [2 |: C ] D :|": "ABACDCD",
    "|: A |: B [1 C ] :| [2 D ] E :|": "ABCBDE" * 2,
    "|: A |: B [1 C ] :| [2 D ] :|": "ABCBD" * 2,
}

JUMPS = {
    'A B "Fine" C "D.C. al Fine"': "ABCAB",
    'A <fine="yes"> B C <dacapo="yes">': "ABCA",
    'A B <dacapo="no">': "AB",
    'A B "d.c."': "ABAB",
    'A :| B "FINE" :| C :| D "Da Capo" :|': "AABBCCDDAB",
    'A :| B "Fine" :| C "D.C. con ripetizione"': "AABBCAABB",
    'A :|! B "Fine" :| C "D.C."': "AABBCAAB",
    'A [1 B ] :| [2 C "Fine" ] D "D.C. senza replica"': "ABACDAC",
    'A B $ C "Fine" D "D.S. al Fine"': "ABCDBC",
    'A B $ C "To Coda" D "D.S. al Coda" E @ F': "ABCDBCEF",
    'A B "\U0001d10b" C D "to \U0001d10c" E "Dal Segno" F "Coda"': "ABCDEBCDF",
    'A B @ C "D.C. al Coda" D @': "ABCAD",
    'A "To Coda" B "D.C. al Coda" C': "ABAC",
    'A "To Coda" B "D.C. al Coda" |: C @ :|': "ABACC",
    'A <segno="x"> B <segno="y"> C <tocoda="z"> D <dalsegno="x"> E <coda="w"> F <coda="z">': "ABCDABCF",
    'A "Menuetto" :| B :| C "Trio" :| D "Menuetto da capo" :|': "AABBCCDDAB",
    'A B || C D "D.C."': "ABCDAB",
    'A "Fine" B "Men. D.C. e poi la Coda" C "Coda"': "ABAC",
    'A "Fine" B "D.C." C "D.C."': "ABACA",
    'A [1 B "D.C." ] [2 C ]': "ABAC",
    'A B "D.S. al Fine"': "AB",
    'A "Aria da capo" B "Fine" C "To Coda" D "m.d. con forza"': "ABCD",
}


@pytest.mark.parametrize(("sketch", "expected"), (REPEATS | JUMPS).items())
def test_order(read, sketch, expected):
    assert route(read(musicxml(*measures(sketch)))) == expected


@pytest.mark.parametrize("other", ["A B C D", 'A [1 B ] :| [2 C ] D "D.C."'])
def test_signs_count_once_in_whichever_parts_they_are(read, other):
    marked = measures('A [1 B ] :| [2 C ] D "D.C."')
    assert route(read(musicxml(Flute=measures(other), Cello=marked))) == "ABACDACD"


def test_a_repeat_at_a_split_measure(read):
    bars = [time(4, 4) + note("C4"), rest(4), rest(3) + notation(":|"), notation("|:") + rest(1)]
    score = read(musicxml(*bars, rest(3) + notation(":|"), labels=[0, 1, 2, "X1", 3]))
    assert route(score) == "ABCABCDEDE"


def test_the_printed_label_of_an_ending_may_say_more(read):
    sketch = musicxml(*measures("A [1 B ] :| [3 C ]"))
    assert route(read(sketch.replace('start" number="1"/>', 'start" number="1">1.-2.</ending>'))) == "ABABAC"


def test_each_movement_goes_back_to_its_own_start(read):
    score = read(musicxml(*measures('A B C :| D "Fine" E F "D.C."'), labels=[1, 2, 1, 2, 1, 2]))
    assert route(score) == "ABCCDEFCD"


def test_limits(read):
    assert len(read(musicxml(*measures("A :|9999"))).order) == MAX_PASSES
    assert route(read(musicxml(*measures("|: A |: B |: C :|99 D :|99 E :|99")))) == "ABCDE"


def test_any_jumble_of_signs_is_played_to_an_end(read):
    rng = random.Random(0)
    tokens = [token for sketch in REPEATS | JUMPS for token in TOKEN.findall(sketch)]
    for _ in range(500):
        score = read(musicxml(*measures(" ".join(["A", *rng.choices(tokens, k=25)]))))
        assert score.order[0] == 0
        assert len(score.order) < 2000


def test_from_notes_takes_an_order():
    notes = [Note(0, 8, 60)]
    assert Score.from_notes(notes).order == (0, 1)
    assert Score.from_notes(notes, order=[0, 1, 0]).select("1").order == (0, 1, 0)
    with pytest.raises(StreamError, match="0 to 1"):
        Score.from_notes(notes, order=[0, 2])

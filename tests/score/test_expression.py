import pytest

from tests.score.notation import (
    CHORD,
    TIE_START,
    TIE_STOP,
    attribute,
    backup,
    direction,
    musicxml,
    note,
    rest,
    tag,
    words,
)

C = note("C4")
CRESCENDO, DIMINUENDO, STOP = (
    direction(f'<wedge type="{kind}"/>') for kind in ("crescendo", "diminuendo", "stop")
)
SLUR, UNSLUR = '<slur type="start"/>', '<slur type="stop"/>'


def dynamic(name, **options):
    return direction(tag("dynamics", f"<{name}/>"), **options)


def marked(*notations, extra=""):
    return note("C4", 1, extra, tag("notations", "".join(notations)))


def articulated(*names):
    return tag("articulations", "".join(f"<{name}/>" for name in names))


def pedal(kind, number=1):
    return direction(f'<pedal type="{kind}" number="{number}"/>')


P, F = dynamic("p"), dynamic("f")
VELOCITIES = {
    "marks": (C + P + C + C + dynamic("ffffff") + C, [72, 50, 50, 127]),
    "playback level": (dynamic("p", sound='dynamics="50"') + C + '<sound dynamics="999"/>' + C, [45, 127]),
    "the note's own": (P + C.replace("<note>", '<note dynamics="100">') + C, [90, 50]),
    "one for all notes": ((P + C + F + C).replace("<note>", '<note dynamics="70">'), [50, 92]),
    "nonsense": ('<sound dynamics="loud"/>' + C.replace("<note>", '<note dynamics="-1">'), [72]),
    "hairpin to a mark": (P + CRESCENDO + C * 3 + STOP + F + C, [50, 64, 78, 92]),
    "swell": (P + CRESCENDO + C * 2 + DIMINUENDO + STOP + C * 2 + STOP + C, [50, 57, 64, 57, 50]),
    "subito piano": (F + CRESCENDO + C * 2 + STOP + P + C, [92, 99, 50]),
    "no running away": (P + (CRESCENDO + C + STOP) * 5, [50, 64, 78, 78, 78]),
    "words": (
        words("f espress.") + words("Dim.") + C * 3 + P + C + words("più mosso") + C,
        [92, 78, 64, 50, 50],
    ),
    "sforzando": (F + dynamic("sf", sound='dynamics="124"') + C + C, [116, 92]),
    "forte piano": (dynamic("fp") + C + C, [92, 50]),
    "accent on a chord": (marked(articulated("accent")) + note("E4", 1, CHORD) + C, [84, 84, 72]),
    "on a note": (marked(tag("dynamics", "<p/>")) + C, [50, 50]),
    "in another voice": (C + C + backup(1) + P, [72, 50]),
    "offset": (P.replace("</direction>", '<offset sound="yes">1</offset></direction>') + C + C, [72, 50]),
}


@pytest.mark.parametrize("case", VELOCITIES)
def test_velocity(read, case):
    content, expected = VELOCITIES[case]
    assert [note.velocity for note in read(musicxml(content)).notes] == expected


def test_a_dynamic_serves_both_hands_unless_each_has_one(read):
    both = note("C5") + note("C3", 1, CHORD, tag("staff", 2))
    score = read(musicxml(Piano=[P + both, F + dynamic("pp", staff="2") + both], Flute=[C, C]))
    assert [note.velocity for note in score.select("Piano").notes] == [50, 50, 36, 92]
    assert [note.velocity for note in score.select("Flute").notes] == [72, 72]


@pytest.mark.parametrize(
    ("content", "gates"),
    [
        (
            "".join(marked(articulated(name)) for name in ("staccatissimo", "staccato", "tenuto")),
            [0.25, 0.5, 1],
        ),
        (marked(SLUR) + C + marked(UNSLUR, SLUR) + marked(UNSLUR) + C, [1, 1, 1, 0.9, 0.9]),
        (marked(SLUR, articulated("staccato")) + marked(UNSLUR), [0.75, 0.9]),
        (marked(articulated("staccato")) + note("E4", 1, CHORD), [0.5, 0.5]),
        (marked(SLUR) + marked(UNSLUR) + backup(2) + note("E4", 2, tag("voice", 2)), [1, 0.9, 0.9]),
        (marked(SLUR) + marked(UNSLUR, extra=tag("voice", 2)) + C, [1, 0.9, 0.9]),
        (note("C4", 3, TIE_START) + marked(articulated("staccato"), extra=TIE_STOP), [0.875]),
    ],
)
def test_gate(read, content, gates):
    assert [note.gate for note in read(musicxml(content)).notes] == gates


def test_pedals(read):
    piano = [
        pedal("start") + C + pedal("change") + C + pedal("start") + pedal("stop") + C + pedal("stop"),
        pedal("stop") + C + words("Ped.") + pedal("sostenuto", 2) + C + pedal("stop", 2) + C,
    ]
    organ = ['<sound damper-pedal="yes"/>' + C + '<sound damper-pedal="no"/>']
    score = read(musicxml(Organ=organ, Piano=piano))
    assert score.pedals == ((0, 0, 1), (1, 0, 1), (1, 1, 2), (1, 2, 3), (1, 4, 6))
    assert score.without("Piano").pedals == ((0, 0, 1),)


def test_a_pedal_with_no_release_is_not_held_for_long(read):
    score = read(musicxml(pedal("start") + note("C4", 20), pedal("start") + note("C4", 20) + pedal("stop")))
    assert score.pedals == ((0, 0, 8), (0, 20, 40))


def test_fermatas_end_where_their_note_rest_or_bar_does(read):
    held_rest = rest(2).replace("</note>", "<notations><fermata/></notations></note>")
    flute = [marked("<fermata/>") + rest(3), rest(4) + "<barline><fermata/></barline>"]
    score = read(musicxml(Flute=flute, Cello=[marked("<fermata/>") + held_rest]), part="Flute")
    assert score.fermatas == (1, 3, 8)


def test_tempo_marks(read):
    slow, fast = '<sound tempo="60"/>', '<sound tempo="132"/>'
    score = read(musicxml(Flute=[C + C, C + fast + C], Cello=[slow + C, C + fast]))
    assert (score.tempo_qpm, score.tempo_marks) == (60, ((0, 60), (3, 132)))


def with_sounds(score, part, **sounds):
    listed = "".join(
        f'<midi-instrument id="{id_}">{"".join(tag(f"midi-{key}", value) for key, value in fields.items())}'
        "</midi-instrument>"
        for id_, fields in sounds.items()
    )
    return score.replace(f"{part}</part-name>", f"{part}</part-name>{listed}")


def test_programs_and_channels(read):
    score = musicxml(Violin=[C], Odd=[C], Bare=[C])
    score = with_sounds(score, "Violin", a={"channel": 3, "program": 41})
    score = with_sounds(score, "Odd", b={"channel": 17, "program": "x"})
    assert [(part.program, part.channel) for part in read(score).parts] == [(40, 3), (0, None), (0, None)]


def test_percussion_has_its_general_midi_key(read):
    hits = "".join(
        f'<note><unpitched/><duration>1</duration><instrument id="{id_}"/></note>' for id_ in "abx"
    )
    score = musicxml(Flute=[C], Kit=[F + hits], Bell=[attribute("clef", tag("sign", "percussion")) + C])
    score = with_sounds(score, "Kit", a={"unpitched": 37}, b={"unpitched": 39})
    score = read(with_sounds(score, "Bell", c={"unpitched": 57}))
    strokes = [(note.quarter, note.pitch, note.part, note.velocity) for note in score.percussion]
    assert strokes == [(0, 36, 1, 92), (0, 56, 2, 72), (1, 38, 1, 92)]
    assert (len(score.notes), score.select("Flute").percussion) == (1, ())
    assert [note.pitch for note in score.without(["Flute", "Kit"]).percussion] == [56]

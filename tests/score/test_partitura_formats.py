import os
import subprocess
import sys

import pytest

from stream.errors import StreamError
from tests.score.notation import played

KERN = """\
**kern\t**kern
*staff2\t*staff1
*M3/4\t*M3/4
4r\t4g
=1\t=1
2.C\t12cc
.\t12dd
.\t12ee
.\t[2ff#
=2\t=2
2.D\t4ff#]
.\t2r
==\t==
*-\t*-
"""

MEI = """\
<mei xmlns="http://www.music-encoding.org/ns/mei" meiversion="4.0.0">
<meiHead><fileDesc><titleStmt><title>Call</title></titleStmt></fileDesc></meiHead>
<music><body><mdiv xml:id="d"><score xml:id="s"><scoreDef xml:id="sd"><staffGrp xml:id="g">
<staffDef xml:id="cl" n="1" lines="5" clef.shape="G" clef.line="2" key.sig="0" meter.count="2" meter.unit="4"
 trans.semi="-2"><label>Clarinet</label></staffDef></staffGrp></scoreDef><section xml:id="x">
<measure xml:id="m0" n="0"><staff xml:id="s0" n="1"><layer xml:id="l0" n="1">
<note xml:id="a" dur="8" pname="d" oct="4"/></layer></staff></measure>
<measure xml:id="m1" n="1"><staff xml:id="s1" n="1"><layer xml:id="l1" n="1">
<note xml:id="b" dur="2" pname="f" accid="s" oct="4"/></layer></staff></measure>
</section></score></mdiv></body></music></mei>
"""

MATCH = """\
info(matchFileVersion,1.0.0).
info(midiClockUnits,480).
info(midiClockRate,500000).
scoreprop(keySignature,C,1:1,0,0.0000).
scoreprop(timeSignature,2/4,1:1,0,0.0000).
snote(a,[C,n],4,1:1,0,1/2,0.0000,2.0000,[v1,staff1])-note(n0,60,0,900,64,0,0).
snote(b,[E,n],4,2:1,0,1/2,2.0000,4.0000,[v1,staff1])-note(n1,64,1000,1900,64,0,0).
"""

pytestmark = pytest.mark.filterwarnings("error")


def test_kern(read):
    score = read(KERN, "dance.KRN")
    melody = [(0, 1, 67), (1, 1 / 3, 72), (4 / 3, 1 / 3, 74), (5 / 3, 1 / 3, 76), (2, 3, 78)]
    assert played(score.select("1")) == melody
    assert played(score.select("2:1")) == [(1, 3, 48), (4, 3, 50)]
    assert [score.locate(quarter) for quarter in (0, 1, 4)] == [(0, 3), (1, 1), (2, 1)]


@pytest.mark.parametrize("name", ["call.mei", "call.xml"])
def test_mei_with_a_transposing_instrument(read, name):
    score = read(MEI, name, part="clarinet")
    assert played(score) == [(0, 0.5, 60), (0.5, 2, 64)]
    assert (score.title, score.locate(0)) == ("Call", (0, 2.5))


def test_kern_repeats_and_endings(read):
    lines = "**kern *M1/4 *>A 4c =1!|: 4d =2 *>A1 4e =3:|! *>A2 4f =4 *>B 4g ==:|! *-"
    assert read("\n".join(lines.split()), "dance.krn").order == (0, 1, 2, 1, 3, 4, 4)


def mei_measure(number, bar_lines="", words=""):
    layer = f'<layer xml:id="l{number}" n="1"><note xml:id="n{number}" dur="2" pname="c" oct="4"/></layer>'
    content = f'<staff xml:id="s{number}" n="1">{layer}</staff><dir>{words}</dir>'
    return f'<measure xml:id="m{number}" n="{number}" {bar_lines}>{content}</measure>'


def test_mei_repeats_endings_and_jumps(read):
    first, second = mei_measure(3, 'right="rptend"'), mei_measure(4, words="Fine")
    endings = f'<ending xml:id="e1" n="1">{first}</ending><ending xml:id="e2" n="2">{second}</ending>'
    music = mei_measure(2, 'left="rptstart"') + endings + mei_measure(5, words="D.C. al Fine")
    score = read(MEI.replace("</section>", f"{music}</section>"), "call.mei")
    assert score.order == (0, 1, 2, 3, 2, 4, 5, 0, 1, 2, 4)


def test_match(read):
    assert played(read(MATCH, "take.match")) == [(0, 2, 60), (2, 2, 64)]


@pytest.mark.parametrize("name", ["notes.krn", "notes.mei", "notes.match"])
def test_a_file_that_partitura_cannot_read(read, name, capsys):
    with pytest.raises(StreamError, match="not readable as"):
        read("Practise the scales.", name)
    assert capsys.readouterr() == ("", "")


def test_heavy_imports_wait_and_pyfluidsynth_is_never_loaded(tmp_path):
    (tmp_path / "fluidsynth.py").write_text("raise SystemExit('partitura would download a soundfont')")
    (tmp_path / "dance.krn").write_text(KERN)
    program = """if True:
        import sys
        from stream.score import read_score
        assert not {"partitura", "numba", "scipy"} & set(sys.modules)
        read_score(sys.argv[1])
        assert "fluidsynth" not in sys.modules
    """
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    subprocess.run([sys.executable, "-c", program, tmp_path / "dance.krn"], env=environment, check=True)

"""Runs one peer on one take, in the peers' environment, and saves what it said as JSON.

    python peer_worker.py SOUNDFONT METHOD SCORE PERFORMANCE QUARTER_S OUT

With an OUT of "-", it leaves as soon as the peer is ready.
"""

import json
import sys
import time
from importlib.util import find_spec
from pathlib import Path


def lend_soundfont(soundfont):
    """Importing partitura beside pyfluidsynth downloads a soundfont, unless it finds one here."""
    wanted = Path(find_spec("partitura").origin).with_name("assets") / "MuseScore_General.sf3"
    if not wanted.exists():
        wanted.unlink(missing_ok=True)
        wanted.symlink_to(Path(soundfont).resolve(strict=True))


def matchmaker(method, score, performance):
    from matchmaker import Matchmaker

    peer = Matchmaker(score, performance, "audio", method, unfold_score=False)

    def follow():
        for _ in peer.run(verbose=False):
            pass
        beats, stamps_s = peer.score_follower.alignment_path
        # It stamps a frame two hops before the end of the sound that the frame used.
        return stamps_s + 2 * peer.hop_length / peer.sample_rate, beats

    return peer.score_part.note_array(), follow


def parangonar(method, score, performance, quarter_s):
    import partitura
    from parangonar import TOLTWMatcher

    written = partitura.load_score(score).note_array(include_grace_notes=True)
    played = partitura.load_performance_midi(performance).note_array()
    played.sort(order="onset_sec")
    first = written[written["duration_beat"] > 0][0]
    beat_s = quarter_s * first["duration_quarter"] / first["duration_beat"]
    peer = TOLTWMatcher(written, tracker_type=method, init_tempo=beat_s)
    return written, lambda: (played["onset_sec"], peer.unique_onsets[[peer(note) for note in played]])


def main(soundfont, method, score, performance, quarter_s, out):
    lend_soundfont(soundfont)
    if method == "SLT_OLTW":
        written, follow = parangonar(method, score, performance, float(quarter_s))
    else:
        written, follow = matchmaker(method, score, performance)
    if out == "-":
        return
    before_s = time.process_time()
    times_s, beats = follow()
    said = {"cpu_s": time.process_time() - before_s, "times_s": times_s.tolist(), "beats": beats.tolist()}
    said["beat_by_id"] = dict(zip(written["id"].tolist(), written["onset_beat"].tolist(), strict=True))
    Path(out).write_text(json.dumps(said))


if __name__ == "__main__":
    main(*sys.argv[1:])

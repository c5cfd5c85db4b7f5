from dataclasses import replace

import pytest

from stream.errors import StreamError
from stream.score import Measure, Note, Score

# A pickup in 4/4, a measure of 6/8, and a measure of 4/4 that a repeat sign splits.
MEASURES = Measure(0, 0, 1, 1, 4), Measure(1, 1, 3, 0.5), Measure(2, 4, 3), Measure(2, 7, 1, 1, 4)
SCORE = replace(Score.from_notes([Note(0, 8, 60)]), measures=MEASURES, order=())


@pytest.mark.parametrize(("measure", "beat", "quarter"), [(0, 4, 0), (1, 1, 1), (1, 4, 2.5), (2, 4.5, 7.5)])
def test_a_beat_is_found_and_located_again(measure, beat, quarter):
    assert SCORE.quarter_at(measure, beat) == quarter and SCORE.locate(quarter) == (measure, beat)


@pytest.mark.parametrize(("measure", "beat"), [(0, 1), (1, 0), (1, 7), (2, 5), (2, float("nan")), (3, 1)])
def test_a_beat_that_is_not_there_is_refused(measure, beat):
    with pytest.raises(StreamError, match=r"no (beat|measure)"):
        SCORE.quarter_at(measure, beat)

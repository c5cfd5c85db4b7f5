import pytest

from stream.errors import StreamError
from stream.score import Note, Score
from stream.score.route import Route

# |: 1 2 [first ending 3] :| [second ending 4] 5, with a fermata that ends at the repeat sign
ORDER = (0, 1, 2, 0, 1, 3, 4)
SCORE = Score.from_notes([Note(4 * n, 4, 60 + n, fermata=n == 2) for n in range(5)], order=ORDER)
ROUTE = Route(SCORE)


def test_notes_are_laid_out_in_playing_order():
    assert [(note.quarter, note.pitch) for note in ROUTE.unfold(SCORE.notes)] == [
        (4 * visit, 60 + index) for visit, index in enumerate(ORDER)
    ]


def test_written_and_unfolded_quarters_agree():
    written = [4 * index + third / 3 for index in ORDER for third in range(12)]
    for step, quarter in enumerate(written):
        assert ROUTE.written(step / 3) == pytest.approx(quarter)
        assert ROUTE.measure_start(step / 3) == step // 12 * 4
        assert ROUTE.passes(quarter) == pytest.approx(
            [n / 3 for n, at in enumerate(written) if at == quarter]
        )


def test_either_ending_may_be_taken_on_either_pass():
    assert ROUTE.choices() == [(8, 20), (20, 8)]


def test_a_measure_is_found_in_the_nearest_pass():
    assert [ROUTE.find(2, near) for near in (0, 9, 11, 99)] == [4, 4, 16, 16]


def test_a_fermata_at_a_repeat_sign_belongs_to_the_measure_before():
    assert ROUTE.fermatas() == pytest.approx([12])


def test_sections_start_where_the_route_turns_and_lands():
    assert set(ROUTE.sections()) == {0, 8, 12}


@pytest.mark.parametrize(("loop", "one_pass"), [((2, 2), [1]), ((1, 3), [0, 1, 2]), ((2, 5), [1, 3, 4])])
def test_a_loop_goes_the_shortest_written_way(loop, one_pass):
    visits = Route(SCORE, loop).visits
    assert len(visits) > 2 * len(one_pass) and visits == one_pass * (len(visits) // len(one_pass))


def test_a_loop_over_both_endings_is_played_as_asked():
    assert Route(SCORE, (3, 4)).visits[0] == 2 and 3 in Route(SCORE, (3, 4)).visits


@pytest.mark.parametrize(("loop", "words"), [((4, 2), "before it starts"), ((1, 9), "no measure 9")])
def test_an_impossible_loop_is_refused(loop, words):
    with pytest.raises(StreamError, match=words):
        Route(SCORE, loop)


def test_a_measure_outside_the_loop_is_refused():
    with pytest.raises(StreamError, match="outside the passage"):
        Route(SCORE, (1, 2)).find(5)

"""What a follower says."""

from stream.engine import Event


class Position(Event, frozen=True):
    """The score onset that the player has most lately reached."""

    quarter: float  # from the start of the written score, pickup included
    measure: int  # as printed
    beat: float  # from 1, in the unit of the time signature's lower number
    tempo: float  # quarter notes a minute, over the last few beats
    confidence: float  # from 0 (lost) to 1
    onset: float = 0.0  # when the player reached it, which is a little before `time`
    unfolded: float = 0.0  # quarters along the playing order, which keep growing through a repeat

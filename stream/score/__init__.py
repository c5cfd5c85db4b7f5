"""Scores: the model, and readers for MusicXML, MIDI, MEI, kern and match files."""

from stream.score.marks import Pedal
from stream.score.measures import Measure
from stream.score.model import Note, Score
from stream.score.parts import Part, Parts
from stream.score.reading import read_score

__all__ = ["Measure", "Note", "Part", "Parts", "Pedal", "Score", "read_score"]

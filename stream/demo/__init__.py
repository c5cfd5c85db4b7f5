"""A built-in duet, and a made-up soloist to follow through it."""

from pathlib import Path

SCORE = Path(__file__).with_name("minuet.musicxml")
SOLO = "Flute"

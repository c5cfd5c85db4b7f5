"""A small General MIDI synthesiser, so that MIDI can be heard with no instrument."""

from stream.synth.synthesiser import Synthesiser, render

__all__ = ["Synthesiser", "render"]

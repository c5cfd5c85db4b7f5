"""Framing, log-frequency spectra and level."""

from stream.spectrum.bands import Bands
from stream.spectrum.spectrum import Spectrum

__all__ = ["Bands", "Spectrum"]

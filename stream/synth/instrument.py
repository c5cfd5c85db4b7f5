"""Gives MIDI messages their meaning: which voice starts, which is damped, and how loud each is."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stream.kernels import ready
from stream.midi.messages import CONTROL_CHANGE, PERCUSSION_CHANNEL, PROGRAM_CHANGE, Midi
from stream.midi.sounding import ALL_NOTES_OFF, ALL_SOUND_OFF, SUSTAIN
from stream.synth.timbres import drum_tone, pitched_tone
from stream.synth.voices import CEILING, NOTHING, VOICE, Samples, excite, glide, sound

POLYPHONY = 48
SPARE_VOICES = 32  # in which stolen notes fade out
FADE_S = 0.003  # as quick as a note can stop or change its level without a click
VOLUME, EXPRESSION, RESET_CONTROLLERS = 7, 11, 121
USUAL_VOLUME = 100

# A voice's state. A drum rings on, whatever its key and the pedal do.
CUT, DAMPED, PEDALLED, HELD, RINGING = range(5)

Chosen = NDArray[np.bool_]


@dataclass
class _Channel:
    program: int = 0
    volume: int = USUAL_VOLUME
    expression: int = 127
    pedal: bool = False

    @property
    def gain(self) -> float:
        """Never quite zero, so that a held note is still there when the volume comes back."""
        return max(NOTHING, (self.volume / USUAL_VOLUME * self.expression / 127) ** 2)


class Instrument:
    """Sixteen channels that share one set of voices."""

    def __init__(self, rate_hz: int, tuning_hz: float) -> None:
        self._retuning = tuning_hz / 440
        self._rate_hz, self._peak = rate_hz, CEILING
        self._channels = {number: _Channel() for number in range(1, 17)}
        self._voices = np.zeros(POLYPHONY + SPARE_VOICES, VOICE)
        ready(sound, self._voices, rate_hz, self._peak, np.zeros(0, np.float32))

    def fill(self, samples: Samples) -> None:
        """Write what comes next into silent samples."""
        if len(samples):
            self._peak = sound(self._voices, self._rate_hz, self._peak, samples)

    def obey(self, message: Midi) -> None:
        if (channel := message.channel) is None:
            return
        if message.is_note_on:
            self._press(channel, message.pitch, message.velocity)
        elif message.is_note_off:
            self._lift(channel, message.pitch)
        elif message.kind == PROGRAM_CHANGE:
            self._channels[channel].program = message.data[1]
        elif message.kind == CONTROL_CHANGE:
            self._control(channel, message.data[1], message.data[2])

    def _press(self, number: int, pitch: int, velocity: int) -> None:
        channel, is_drum = self._channels[number], number == PERCUSSION_CHANNEL
        self._damp(self._in_state(number, PEDALLED) & (self._voices["pitch"] == pitch))
        index = self._make_room()
        self._voices[index] = np.zeros((), VOICE)
        voice = self._voices[index]
        tone = drum_tone(pitch, velocity) if is_drum else pitched_tone(channel.program, pitch, velocity)
        excite(voice, tone, self._rate_hz / (1 if is_drum else self._retuning))
        voice["channel"], voice["pitch"], voice["seed"] = number, pitch, pitch << 20
        voice["goal"], voice["state"] = channel.gain, RINGING if is_drum else HELD

    def _make_room(self) -> int:
        """Fade the faintest note if too many sound, and return the voice that is nearest to silence."""
        voices = self._voices
        sounding = np.flatnonzero((voices["size"] > 0) & (voices["state"] != CUT))
        if len(sounding) >= POLYPHONY:
            loudness = voices["size"] * np.maximum(voices["gain"], voices["goal"])
            self._cut(np.arange(len(voices)) == sounding[loudness[sounding].argmin()])
        # A note that has only just been struck is silent too, but goes after a free voice.
        return int((voices["size"] * (voices["gain"] + NOTHING * voices["goal"])).argmin())

    def _lift(self, number: int, pitch: int) -> None:
        """Two parts may hold one key, so a note-off ends only the older note."""
        held = self._in_state(number, HELD) & (self._voices["pitch"] == pitch)
        oldest = np.where(held, self._voices["age"], -1).argmax()
        self._let_go(number, held & (np.arange(len(held)) == oldest))

    def _let_go(self, number: int, keys: Chosen) -> None:
        if self._channels[number].pedal:
            self._voices["state"][keys] = PEDALLED
        else:
            self._damp(keys)

    def _control(self, number: int, controller: int, value: int) -> None:
        channel = self._channels[number]
        if controller == SUSTAIN:
            channel.pedal = value >= 64
            self._let_go(number, self._in_state(number, PEDALLED))
        elif controller in (VOLUME, EXPRESSION):
            setattr(channel, "volume" if controller == VOLUME else "expression", value)
            self._steer(self._in_state(number, PEDALLED, HELD, RINGING), channel.gain)
        elif controller == ALL_SOUND_OFF:
            self._cut(self._voices["channel"] == number)
        elif controller == RESET_CONTROLLERS:
            self._control(number, SUSTAIN, 0)
            self._control(number, EXPRESSION, 127)
        elif controller >= ALL_NOTES_OFF:  # the mode messages above it imply it
            self._let_go(number, self._in_state(number, HELD))

    def _in_state(self, number: int, *states: int) -> Chosen:
        chosen: Chosen = np.logical_or.reduce([self._voices["state"] == state for state in states])
        chosen &= self._voices["channel"] == number
        return chosen

    def _damp(self, chosen: Chosen) -> None:
        for index in np.flatnonzero(chosen):
            voice = self._voices[index]
            voice["state"], voice["goal"] = DAMPED, 0.0
            voice["glide"] = glide(voice["release_s"], self._rate_hz)

    def _cut(self, chosen: Chosen) -> None:
        self._voices["state"][chosen] = CUT
        self._steer(chosen, 0.0)

    def _steer(self, chosen: Chosen, gain: float) -> None:
        self._voices["goal"][chosen] = gain
        self._voices["glide"][chosen] = glide(FADE_S, self._rate_hz)

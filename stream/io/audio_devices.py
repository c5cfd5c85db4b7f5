"""Finds audio devices through PortAudio."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, Literal

from stream.errors import StreamError
from stream.io.jack import mute_jack
from stream.io.names import choices, distinct, match_name

MAX_LATENCY_S = 0.5  # some drivers state hours

Direction = Literal["input", "output"]


@dataclass(frozen=True)
class AudioDevice:
    """One direction of a sound card, or of a JACK client."""

    name: str
    api: str
    channels: int
    rate_hz: int  # its default
    is_default: bool
    index: int  # PortAudio's, which changes when devices are plugged in
    latency_s: float = 0.0  # the low one that it states; 0 if it states none


def portaudio() -> Any:
    """Return the sounddevice module. Importing it starts PortAudio, which lists the devices once."""
    try:
        import sounddevice
    except OSError as error:
        raise StreamError(
            "live audio needs the PortAudio library; install it with `sudo apt install libportaudio2` "
            "(Debian, Ubuntu) or `sudo dnf install portaudio` (Fedora)"
        ) from error
    except Exception as error:  # sounddevice's own error class cannot be named if its import fails
        raise StreamError(f"live audio could not start: {error}") from error
    mute_jack()
    return sounddevice


def audio_devices(direction: Direction) -> list[AudioDevice]:
    sounddevice = portaudio()
    width = f"max_{direction}_channels"
    found = [info for info in sounddevice.query_devices() if info[width] > 0]
    apis = [sounddevice.query_hostapis(info["hostapi"])["name"] for info in found]
    uses = Counter(info["name"] for info in found)  # Windows offers each device through several APIs
    names = distinct(
        info["name"] if uses[info["name"]] == 1 else f"{info['name']} ({api})"
        for info, api in zip(found, apis, strict=True)
    )
    default = sounddevice.default.device[direction]
    return [
        AudioDevice(
            name,
            api,
            info[width],
            round(info["default_samplerate"]),
            info["index"] == default,
            info["index"],
            _believable(info[f"default_low_{direction}_latency"]),
        )
        for name, api, info in zip(names, apis, found, strict=True)
    ]


def find_audio_device(part: str | None, direction: Direction) -> AudioDevice:
    devices = {device.name: device for device in audio_devices(direction)}
    if part:
        return devices[match_name(part, devices, f"audio {direction}")]
    for device in devices.values():
        if device.is_default or len(devices) == 1:
            return device
    raise StreamError(f"there is no default audio {direction}; {choices(devices)}")


def has_audio_output() -> bool:
    """Whether plain `audio` names an output here. It never raises."""
    try:
        return bool(find_audio_device(None, "output"))
    except StreamError:
        return False


def _believable(latency_s: float) -> float:
    return latency_s if 0 < latency_s <= MAX_LATENCY_S else 0.0

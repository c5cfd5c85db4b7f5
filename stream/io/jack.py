"""What PortAudio and RtMidi do not tell of JACK: that its server, or one of its clients, has gone."""

import ctypes
from ctypes import c_char_p, c_int, c_ulong, c_void_p
from functools import cache

SYSTEM_JACK = "libjack.so.0"
NO_START_SERVER = 0x01
PEER_PORTS = {"output": 0x01, "input": 0x02}  # the flag of the ports that our output or input is wired to
ShutdownCallback = ctypes.CFUNCTYPE(None, c_void_p)


@cache
def _load(library: str) -> ctypes.CDLL | None:
    """Return JACK's functions from a library that is libjack or is linked to it."""
    try:
        jack = ctypes.CDLL(library)
        jack.jack_client_open.restype = c_void_p
    except (OSError, AttributeError):
        return None
    jack.jack_client_open.argtypes = [c_char_p, c_int, c_void_p]
    jack.jack_client_close.argtypes = [c_void_p]
    jack.jack_on_shutdown.argtypes = [c_void_p, ShutdownCallback, c_void_p]
    jack.jack_get_ports.argtypes = [c_void_p, c_char_p, c_char_p, c_ulong]
    jack.jack_get_ports.restype = ctypes.POINTER(c_char_p)
    return jack


def mute_jack(library: str = SYSTEM_JACK) -> None:
    """Stop JACK's threads from printing. `strlen` serves as a handler that does nothing and needs no GIL."""
    if jack := _load(library):
        jack.jack_set_error_function(ctypes.CDLL(None).strlen)
        jack.jack_set_info_function(ctypes.CDLL(None).strlen)


class JackWatch:
    """A JACK client that only looks on. Where it cannot join a server, it never reports a loss."""

    def __init__(self, library: str = SYSTEM_JACK) -> None:
        self.server_lost = False
        self._jack = _load(library)
        self._client = self._jack and self._jack.jack_client_open(b"stream-watch", NO_START_SERVER, None)
        self._on_shutdown = ShutdownCallback(lambda _: setattr(self, "server_lost", True))
        if self._jack and self._client:
            self._jack.jack_on_shutdown(self._client, self._on_shutdown, None)

    def client_lost(self, name: str, direction: str) -> bool:
        """Whether a client has no port for our input or output any more, which just goes on in silence."""
        if self.server_lost or not (self._jack and self._client):
            return self.server_lost
        if not (ports := self._jack.jack_get_ports(self._client, None, None, PEER_PORTS[direction])):
            return True
        index, prefix = 0, f"{name}:".encode()
        while (port := ports[index]) and not port.startswith(prefix):
            index += 1
        self._jack.jack_free(ports)
        return port is None

    def close(self) -> None:
        if self._jack and self._client:
            self._jack.jack_client_close(self._client)
            self._client = None

"""A JACK client that gives back what it is played, some frames later, until its standard input ends.

python -m tests.io.jack_echo NAME FRAMES
"""

import sys
from ctypes import c_void_p

import numpy as np

from tests.jack_player import NO_START_SERVER, PORT_IS_OUTPUT, Process, load_jack

PORT_IS_INPUT = 1


def main(name, delay_frames):
    jack = load_jack()
    client = c_void_p(jack.jack_client_open(name.encode(), NO_START_SERVER, None))
    ports = [
        jack.jack_port_register(client, b"%s_%d" % (way, side), b"32 bit float mono audio", flag, 0)
        for way, flag in ((b"in", PORT_IS_INPUT), (b"out", PORT_IS_OUTPUT))
        for side in (1, 2)
    ]
    waiting = [np.zeros((2, int(delay_frames)), np.float32)]

    @Process
    def process(frames, _):
        buffers = [np.ctypeslib.as_array(jack.jack_port_get_buffer(p, frames), (frames,)) for p in ports]
        line = np.hstack([waiting[0], buffers[:2]])
        buffers[2][:], buffers[3][:], waiting[0] = *line[:, :frames], line[:, frames:]
        return 0

    jack.jack_set_process_callback(client, process, None)
    jack.jack_activate(client)
    print("ready", flush=True)
    sys.stdin.read()
    jack.jack_client_close(client)


if __name__ == "__main__":
    main(*sys.argv[1:])

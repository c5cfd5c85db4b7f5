"""A JACK client in a process of its own, so that it plays on while the test's Python stalls.

    python jack_player.py NAME SAMPLES.npy

It prints "ready", plays the samples once for each line on its standard input, printing "done"
after each, and leaves when that input ends.
"""

import ctypes
import sys
import threading
from ctypes import c_char_p, c_int, c_uint32, c_ulong, c_void_p

import numpy as np

NO_START_SERVER, PORT_IS_OUTPUT = 1, 2
Process = ctypes.CFUNCTYPE(c_int, c_uint32, c_void_p)


def load_jack():
    jack = ctypes.CDLL("libjack.so.0")
    jack.jack_client_open.restype = jack.jack_port_register.restype = c_void_p
    jack.jack_port_register.argtypes = [c_void_p, c_char_p, c_char_p, c_ulong, c_ulong]
    jack.jack_port_get_buffer.argtypes = [c_void_p, c_uint32]
    jack.jack_port_get_buffer.restype = ctypes.POINTER(ctypes.c_float)
    return jack


def main(name, path):
    jack, samples = load_jack(), np.load(path)
    client = c_void_p(jack.jack_client_open(name.encode(), NO_START_SERVER, None))
    ports = [
        jack.jack_port_register(client, b"out_%d" % number, b"32 bit float mono audio", PORT_IS_OUTPUT, 0)
        for number in range(1, samples.shape[1] + 1)
    ]
    left, done = [samples[:0]], threading.Semaphore(0)

    @Process
    def process(frames, _):
        block = left[0][:frames]
        for channel, port in enumerate(ports):
            buffer = np.ctypeslib.as_array(jack.jack_port_get_buffer(port, frames), (frames,))
            buffer[: len(block)], buffer[len(block) :] = block[:, channel], 0
        if len(block):
            left[0] = left[0][frames:]
            if not len(left[0]):
                done.release()
        return 0

    jack.jack_set_process_callback(client, process, None)
    jack.jack_activate(client)
    print("ready", flush=True)
    for _ in sys.stdin:
        left[0] = samples
        done.acquire()
        print("done", flush=True)
    jack.jack_client_close(client)


if __name__ == "__main__":
    main(*sys.argv[1:])

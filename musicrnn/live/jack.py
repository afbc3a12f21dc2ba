"""Learn when the JACK server stops.

rtmidi goes on listing the ports of a server that has gone, and hangs once its buffer is full.
"""

from __future__ import annotations

import ctypes
import ctypes.util
import threading
from functools import cache

_NO_START_SERVER = 1
stopped = threading.Event()
_ON_SHUTDOWN = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: stopped.set())


@cache
def watch() -> None:
    """Join the server as a client with no ports, so that `stopped` is set when it goes.

    The client stays until the process ends: libjack can deadlock in closing one that is inactive.
    """
    jack = ctypes.CDLL(ctypes.util.find_library("jack") or "libjack.so.0")
    jack.jack_client_open.restype = ctypes.c_void_p
    client = ctypes.c_void_p(jack.jack_client_open(b"musicrnn", _NO_START_SERVER, None))
    if not client:
        raise OSError("the JACK server does not answer")
    jack.jack_on_shutdown(client, _ON_SHUTDOWN, None)

import os
import signal
import subprocess
import sys

import pytest
from known_tunes import GRACE, GREENSLEEVES, JOE_CLARK, SAILOR, tune

from musicrnn.formats.midi import midi_bytes
from musicrnn.formats.performing import perform
from musicrnn.piece import Key, Meter, Piece
from musicrnn.studio.app import create_app


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "my outputs"


@pytest.fixture
def client(folder):
    app = create_app(folder)
    yield app.test_client()
    app.extensions["studio"].runs.stop()
    app.extensions["studio"].runs.wait()


@pytest.fixture(scope="session")
def tunes():
    """MIDI files by name. Grace and Greensleeves open with a pickup."""
    pieces = {
        "grace.mid": Piece(tuple(tune(GRACE, 48)), Key(7), Meter(3, 4)),
        "greensleeves.mid": Piece(tuple(tune(GREENSLEEVES, 60)), Key(9, "minor"), Meter(6, 8)),
        "sailor.mid": Piece(tuple(tune(SAILOR)), Key(2, "dorian")),
        "joe.mid": Piece(tuple(tune(JOE_CLARK)), Key(9, "mixolydian")),
    }
    return {name: midi_bytes(perform(piece)) for name, piece in pieces.items()}


@pytest.fixture
def launch(folder):
    """Start `musicrnn studio` as a user would, and return the process and its URL."""
    processes = []

    def start(port=0):
        options = ["--no-browser", "--port", str(port), "-o", str(folder)]
        process = subprocess.Popen(
            [sys.executable, "-m", "musicrnn", "studio", *options],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        processes.append(process)
        return process, process.stdout.readline().strip()

    yield start
    for process in processes:
        if process.poll() is None:
            process.send_signal(signal.SIGINT if os.name == "posix" else signal.SIGTERM)
            sys.stderr.write(process.communicate(timeout=60)[1])

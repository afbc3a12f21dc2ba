"""Both directions through real ports, on a JACK server of our own that needs no sound card."""

import json
import os
import queue
import shutil
import signal
import subprocess
import sys
import time
from contextlib import closing, contextmanager

import mido
import pytest
from click.testing import CliRunner

from musicrnn.cli import main
from musicrnn.live.ports import Connection, PortGone, find_port, list_ports
from musicrnn.live.receiving import receiving
from musicrnn.piece import Event, Note, Part, Piece, PlayedNote, Recording, Track
from musicrnn.rendering.writing import write

JACK = mido.Backend("mido.backends.rtmidi/UNIX_JACK")
SECOND = 960  # ticks, at MIDI's usual tempo


def run(*words):
    return CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)


def wait_for(condition):
    deadline = time.perf_counter() + 30
    while not condition():
        assert time.perf_counter() < deadline, "it never happened"
        time.sleep(0.02)


def is_serving():
    """Ask from another process, as one process cannot move from one server to another."""
    code = "import mido; mido.get_input_names()"
    return subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0


@contextmanager
def jack_server(name):
    pytest.importorskip("rtmidi", reason="needs the extra `live`")
    if not shutil.which("jackd") or "UNIX_JACK" not in JACK.module.get_api_names():
        pytest.skip("needs jackd, and an rtmidi that was built for it")
    name = f"musicrnn-{name}-{os.getpid()}"
    # Synchronous, so that a busy machine delays messages and drops none.
    command = f"jackd -n {name} --no-realtime --sync -t 5000 -d dummy -p 512".split()
    with (
        pytest.MonkeyPatch.context() as patch,
        subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server,
    ):
        patch.setenv("JACK_DEFAULT_SERVER", name)
        patch.setenv("MIDO_BACKEND", f"{JACK.name}/{JACK.api}")  # and never a real instrument
        try:
            wait_for(is_serving)
            yield server
        finally:
            server.terminate()


@pytest.fixture(scope="session")
def jack():
    with jack_server("test"):
        yield


@contextmanager
def synthesiser(client="Test Synth"):
    """Yield a list that fills with what the port is sent, and when."""
    heard = []
    port = JACK.open_input("in", client_name=client)
    with port:
        port.callback = lambda message: heard.append((time.perf_counter(), message))
        yield heard


def kinds(heard, kind):
    return [message for _, message in heard if message.type == kind]


def wait_until_heard(keys, receiver):
    """A busy machine may be slow to connect the two."""

    def is_heard(pitch):
        return any(note.pitch == pitch for note in receiver.remainder())

    wait_for(lambda: keys.send(mido.Message("note_on", note=0)) or is_heard(0))
    keys.send(mido.Message("note_on", note=1))
    wait_for(lambda: is_heard(1))


def is_silenced(heard):
    return any(message.control == 123 for message in kinds(heard, "control_change"))


@pytest.fixture
def drone(tmp_path):
    """A chord that lasts a minute, under the pedal."""
    notes = tuple(PlayedNote(0, 60 * SECOND, pitch, 80, 2) for pitch in (60, 64))
    write(Recording((Track("", notes, (Event(0, bytes((0xB2, 64, 127))),)),)), tmp_path / "x.mid")
    return tmp_path / "x.mid"


@contextmanager
def playing(path):
    command = [sys.executable, "-m", "musicrnn", "play", path, "--port", "synth"]

    def restore():
        """Tests that run in the background inherit these as ignored."""
        for number in signal.SIGINT, signal.SIGHUP:
            signal.signal(number, signal.SIG_DFL)

    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=restore) as player:
        try:
            yield player
        finally:
            player.kill()


def test_ports_are_listed_and_a_wrong_name_gets_the_list(jack, drone):
    with synthesiser(), synthesiser("Other Synth"), JACK.open_output("out", client_name="Keys"):
        listed = json.loads(run("ports", "--json").stdout)
        assert listed == {"outputs": ["Test Synth:in", "Other Synth:in"], "inputs": ["Keys:out"]}
        assert "  Keys:out" in run("ports").stdout.splitlines()
        for name, cause in [("piano", "not a MIDI output"), ("synth", "fits several")]:
            result = run("play", drone, "--port", name)
            assert (result.exit_code, result.stderr.count("\n")) == (2, 1)
            assert all(text in result.stderr for text in (cause, *listed["outputs"]))
    assert "start a synthesiser" in run("play", drone, "--port", "piano").stderr


def test_play_sends_every_note_and_its_instrument_and_keeps_the_tempo(jack, tmp_path):
    notes = tuple(Note(12 * i, 12, pitch, 0, 70 + i) for i, pitch in enumerate((60, 60, 64, 67)))
    write(Piece(notes, parts=(Part("", 73),)), tmp_path / "x.mid")
    with synthesiser() as heard:
        began_s = time.perf_counter()
        assert run("play", tmp_path / "x.mid", "--port", "TEST", "--humanize", 0).exit_code == 0
        wait_for(lambda: is_silenced(heard))
    heard = [pair for pair in heard if not pair[1].is_cc()]
    assert heard[0][1] == mido.Message("program_change", program=73)
    assert [m.type for _, m in heard[1:9]] == ["note_on", "note_off"] * 4
    assert [(m.note, m.velocity) for m in kinds(heard, "note_on")] == [
        (note.pitch, note.velocity) for note in notes
    ]
    assert all(time_s - began_s >= 0.25 * i for i, (time_s, _) in enumerate(heard[1:9:2]))


def test_compose_plays_what_it_wrote_and_writes_nothing_for_a_wrong_port(jack, tmp_path):
    path = tmp_path / "x.mid"
    words = ("compose", "--bars", 1, "--tempo", 240, "--seed", 1, "-o", path, "--play", "--port")
    with synthesiser() as heard:
        assert (run(*words, "piano").exit_code, path.exists()) == (2, False)
        assert run(*words, "synth").exit_code == 0
        wait_for(lambda: is_silenced(heard))
    written = [message.note for message in mido.MidiFile(path) if message.type == "note_on"]
    assert [message.note for message in kinds(heard, "note_on")] == written


@pytest.mark.parametrize(("name", "status"), [("SIGINT", 0), ("SIGTERM", 143), ("SIGHUP", 129)])
def test_stopping_leaves_no_note_sounding_and_lifts_the_pedal(jack, drone, name, status):
    with synthesiser() as heard, playing(drone) as player:
        wait_for(lambda: len(kinds(heard, "note_on")) == 2)
        player.send_signal(getattr(signal, name))
        assert player.wait(30) == status
        wait_for(lambda: is_silenced(heard))
    assert {(m.channel, m.note) for m in kinds(heard, "note_off")} == {(2, 60), (2, 64)}
    assert [m.value for m in kinds(heard, "control_change") if m.control == 64] == [127, 0]


def test_an_output_that_vanishes_ends_playing_with_one_line(jack, drone):
    with JACK.open_input("in", client_name="Synth") as port, playing(drone) as player:
        wait_for(port.poll)
        port.close()
        assert player.wait(30) == 1
        [_, error] = player.stderr.read().splitlines()
    assert '"Synth:in" has gone' in error


def test_a_server_that_stops_ends_playing(drone):
    code = (
        "import mido; port = mido.open_input('in', client_name='Synth');"
        "print('open'); print(port.receive()); input()"
    )
    command = [sys.executable, "-u", "-c", code]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with jack_server("stopping") as server, subprocess.Popen(command, **pipes) as synth:
        assert synth.stdout.readline().strip() == b"open"
        with playing(drone) as player:
            assert synth.stdout.readline()
            server.terminate()
            assert player.wait(30) == 1
            assert '"Synth:in" has gone' in player.stderr.read()


def test_a_phrase_is_handed_over_after_a_silence_with_its_times(jack):
    with JACK.open_output("out", client_name="Keys") as keys:
        port = find_port("keys", "input")
        with receiving(port) as receiver:
            wait_until_heard(keys, receiver)
            began_s = time.perf_counter()
            keys.send(mido.Message("clock"))
            keys.send(mido.Message("note_on", note=60, velocity=90, channel=3))
            time.sleep(0.3)
            keys.send(mido.Message("note_on", note=62, velocity=50, channel=3))
            keys.send(mido.Message("note_on", note=62, velocity=0, channel=3))
            keys.send(mido.Message("note_off", note=60, channel=3))
            first, second = receiver.phrase(silence_s=0.3)
            assert time.perf_counter() >= first.end_s + 0.3
            assert receiver.remainder() == []
    assert [(n.pitch, n.velocity, n.channel) for n in (first, second)] == [(60, 90, 3), (62, 50, 3)]
    assert began_s <= first.start_s < second.start_s <= second.end_s <= first.end_s
    assert second.start_s >= began_s + 0.3


def test_an_input_that_vanishes_is_noticed_and_its_notes_are_kept(jack):
    witnessed = queue.SimpleQueue()
    with JACK.open_output("out", client_name="Keys") as keys:
        [port] = list_ports("input")
        with receiving(port) as receiver, closing(Connection(port, witnessed.put)):
            wait_until_heard(keys, receiver)
            keys.send(mido.Message("note_on", note=60))
            wait_for(lambda: witnessed.get(timeout=30).note == 60)
            keys.close()
            with pytest.raises(PortGone, match="Keys:out"):
                receiver.phrase(silence_s=0.1)
            assert [note.pitch for note in receiver.remainder()] == [60]


def test_a_missing_extra_says_how_to_get_it(drone, monkeypatch):
    monkeypatch.delenv("MIDO_BACKEND", raising=False)
    monkeypatch.delitem(sys.modules, "mido.backends.rtmidi", raising=False)
    monkeypatch.setitem(sys.modules, "rtmidi", None)
    for words in [("ports",), ("play", drone, "--port", "x")]:
        result = run(*words)
        assert (result.exit_code, result.stderr.count("\n")) == (1, 1)
        assert "pip install" in result.stderr


@pytest.mark.parametrize(("ending", "status"), [("ctrl-c", 0), ("unplugged", 1)])
def test_jam_answers_on_a_port_and_keeps_the_exchange_however_it_ends(
    jack, tmp_path, ending, status
):
    path, phrase = tmp_path / "jam.mid", [60, 62, 64, 65, 67, 64, 62, 60]
    command = [sys.executable, "-m", "musicrnn", "jam", "--input", "keys", "--port", "synth"]
    command += ["--pause", "1", "--tempo", "240", "-o", path]
    with (
        synthesiser() as heard,
        JACK.open_output("out", client_name="Keys") as keys,
        subprocess.Popen(
            command,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as jam,
    ):
        try:
            assert "Listening" in jam.stderr.readline()
            time.sleep(0.5)
            for pitch in phrase:
                keys.send(mido.Message("note_on", note=pitch))
                time.sleep(0.25)
                keys.send(mido.Message("note_off", note=pitch))
            wait_for(lambda: kinds(heard, "note_on"))
            jam.send_signal(signal.SIGINT) if ending == "ctrl-c" else keys.close()
            assert jam.wait(30) == status
            wait_for(lambda: is_silenced(heard))
        finally:
            jam.kill()
    assert len(kinds(heard, "note_on")) <= len(kinds(heard, "note_off"))
    ours, theirs = (
        [m.note for m in track if m.type == "note_on"] for track in mido.MidiFile(path).tracks[-2:]
    )
    answered = [message.note for message in kinds(heard, "note_on")]
    assert ours == phrase and theirs[: len(answered)] == answered

"""What a port is sent between pieces, and how Windows names it."""

import pytest
import stand_in_ports

from musicrnn.live import ports
from musicrnn.live.sending import sending, timed_messages
from musicrnn.piece import Event, PlayedNote, Recording, Track


@pytest.fixture
def port(monkeypatch):
    monkeypatch.setenv("MIDO_BACKEND", "stand_in_ports")
    monkeypatch.setattr(stand_in_ports, "sent", [])
    return ports.find_port("fluid", "output")


def test_the_piece_after_a_fade_out_is_heard(port):
    notes = (PlayedNote(0, 4, 60, 80, 3),)
    fade = tuple(Event(2, bytes((0xB3, *pair))) for pair in ((11, 0), (7, 0), (10, 0), (1, 99)))
    with sending(port) as sender:
        for events in fade, ():
            sender.play(timed_messages(Recording((Track("", notes, events),))))
    sent = stand_in_ports.sent
    last = max(
        i for i, message in enumerate(sent) if message.type == "note_on" and message.velocity
    )
    controls = {m.control: m.value for m in sent[:last] if m.is_cc() and m.channel == 3}
    assert [controls[number] for number in (11, 7, 10, 1)] == [127, 100, 64, 0]


def test_on_windows_a_port_that_moves_up_the_list_has_not_gone(port, monkeypatch):
    connection = ports.Connection(port)
    monkeypatch.setattr(ports, "sys", type("sys", (), {"platform": "win32"}))
    monkeypatch.setattr(stand_in_ports, "outputs", ["FluidSynth 0"])
    connection.check()
    monkeypatch.setattr(stand_in_ports, "outputs", ["Other 0"])
    with pytest.raises(ports.PortGone):
        connection.check()

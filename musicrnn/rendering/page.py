"""One self-contained HTML page with the sound, piano roll and score of each take."""

from __future__ import annotations

import base64
import html
import io
import json
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from string import Template
from typing import Any

from musicrnn.errors import MusicError
from musicrnn.formats.limits import check_sound
from musicrnn.formats.midi import midi_bytes
from musicrnn.formats.sources import as_recording
from musicrnn.piece import Recording
from musicrnn.rendering.audio.schedule import Clock
from musicrnn.rendering.audio.sound_files import write_audio
from musicrnn.rendering.audio.stream import audio_blocks, duration_s, encode
from musicrnn.rendering.chords_alone import audible
from musicrnn.rendering.lead_sheet import score_piece
from musicrnn.rendering.music import Music, Written, as_written, printable
from musicrnn.rendering.notation.engraving import engrave
from musicrnn.rendering.notation.musicxml_writing import musicxml
from musicrnn.rendering.roll import facts, roll_data
from musicrnn.rendering.settings import Rendering

STATIC = Path(__file__).with_name("static")
PHONE_WIDTH = 1000  # of a score, in the units of engraving.PAGE_WIDTH
_PHONE_HEADS = 3_000  # a longer score is engraved once only, and scrolls sideways on a phone
_TIME_STEPS = 6  # between the times that the page is told


def page_html(musics: Sequence[Music], rendering: Rendering) -> str:
    if not musics:
        raise MusicError("A page needs a piece. Give at least one.")
    check_sound(sum(duration_s(as_recording(audible(music))) for music in musics), ".html")
    takes = [_take(music, rendering) for music in musics]
    titles = {take["title"] for take in takes}
    scripts = "\n".join(
        _static(name) for name in ("keys.js", "lights.js", "looping.js", "roll.js", "page.js")
    )
    return Template(_static("page.html")).substitute(
        title=html.escape(titles.pop() if len(titles) == 1 else f"{len(takes)} takes"),
        style=_static("music.css") + _static("page.css"),
        script=re.sub(r"(?m)^import .*\n", "", scripts),
        takes=json.dumps(takes, separators=(",", ":")).replace("<", r"\u003c"),
    )


def timeline(written: Written, recording: Recording, heard: Recording) -> list[tuple[int, float]]:
    """Return steps with the second at which each is heard, for `Timeline` in static/lights.js."""
    clock, end = Clock(heard), written.piece.end_steps
    finer = heard.ticks_per_quarter // recording.ticks_per_quarter
    steps = [*range(0, end, _TIME_STEPS), end]
    return [(step, round(clock.seconds(finer * written.tick_at(step)), 3)) for step in steps]


def _take(music: Music, rendering: Rendering) -> dict[str, Any]:
    xml, music = musicxml(score_piece(music, lead_sheet=rendering.lead_sheet)), audible(music)
    recording, written = as_recording(music), as_written(music)
    heard = rendering.for_sound(music)
    blocks = audio_blocks(heard, soundfont=rendering.soundfont)
    piece = written.piece
    sound = io.BytesIO()
    encode(blocks, sound, ".mp3")
    midi = midi_bytes(rendering.for_midi(music))
    files = {"mid": midi, "mp3": sound.getvalue(), "musicxml": xml.encode("utf-8")}
    if piece.loop:  # which an MP3 cannot do
        with tempfile.TemporaryDirectory() as folder:
            write_audio(heard, Path(folder, "loop.ogg"), {}, soundfont=rendering.soundfont)
            files["ogg"] = Path(folder, "loop.ogg").read_bytes()
    return {
        "title": printable(piece.title) or "Untitled",
        "facts": facts(piece),
        "loop": piece.loop,
        "roll": roll_data(piece),
        "timeline": timeline(written, recording, heard),
        "score": engrave(xml),
        "phoneScore": engrave(xml, PHONE_WIDTH) if xml.count("<note") < _PHONE_HEADS else None,
        "files": {suffix: base64.b64encode(data).decode("ascii") for suffix, data in files.items()},
    }


def _static(name: str) -> str:
    return (STATIC / name).read_text(encoding="utf-8")

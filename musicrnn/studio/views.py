"""A take's MIDI file as the page shows and plays it. `melody` numbers the track chosen for that."""

from __future__ import annotations

import io
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, lru_cache
from itertools import islice, pairwise
from typing import Any

from musicrnn.analysis.parts.lines import Line
from musicrnn.analysis.parts.players import gather
from musicrnn.analysis.selection import file_bar_lines
from musicrnn.formats.marks import marked_key
from musicrnn.options.table import Options
from musicrnn.parsing.instruments import INSTRUMENTS
from musicrnn.piece import STEPS_PER_QUARTER, Meter, Piece, Recording
from musicrnn.rendering.audio.bank import RATE_HZ
from musicrnn.rendering.audio.stream import audio_blocks, encode, stem_blocks
from musicrnn.rendering.audio.synthesiser import BLOCK_FRAMES
from musicrnn.rendering.lead_sheet import score_piece
from musicrnn.rendering.music import Written, as_written, printable
from musicrnn.rendering.notation.engraving import PAGE_WIDTH, engrave
from musicrnn.rendering.notation.musicxml_writing import musicxml
from musicrnn.rendering.notation.printing import book_pdf
from musicrnn.rendering.page import PHONE_WIDTH, timeline
from musicrnn.rendering.roll import facts, roll_data
from musicrnn.rendering.settings import Rendering
from musicrnn.studio.tracks import silenced

OPENING_S = 15


def take_facts(recording: Recording, piece: Piece) -> list[str]:
    """Return the key, meter, tempo and length, in the bars that the roll shows."""
    key, meter, tempo, length = facts(replace(piece, seed=None))
    lines = file_bar_lines(recording)
    if marked_key(recording) and piece.has_pickup and len(lines) == piece.bars + 2:
        return [key, meter, tempo, length, "a pickup"]  # as it was asked for
    usual_ticks = Counter(b - a for a, b in pairwise(lines)).most_common(1)[0][0]
    usual_steps = round(usual_ticks * STEPS_PER_QUARTER / recording.ticks_per_quarter)
    if all(bar_meter.bar_steps != usual_steps for _, bar_meter in piece.measures):
        stated = (
            bar_meter for _, bar_meter in recording.meters if bar_meter.bar_steps == usual_steps
        )
        meter += f" barred as {next(stated, Meter())}"
    return [key, meter, tempo, f"{len(lines) - 1} bar{'s' * (len(lines) != 2)}"]


def tracks_view(recording: Recording, written: Written) -> list[dict[str, Any]]:
    """`key` tells a track again in another version, where its number may differ."""
    seen: Counter[str] = Counter()
    tracks = []
    lines = gather(recording)
    for line in lines:
        namesakes = [other.number for other in lines if other.name == line.name]
        number = f" {1 + namesakes.index(line.number)}" * (len(namesakes) > 1)
        name = f"{line.name * (line.name not in INSTRUMENTS)} {line.channels}"
        seen[name] += 1
        tracks.append({
            "number": line.number, "name": printable(line.name) + number,
            "program": line.part.program, "drums": line.part.is_drum, "key": f"{name} {seen[name]}",
            "melody": line.number == written.melody and not line.part.is_drum,
        })  # fmt: skip
    return tracks


def roll_view(recording: Recording, melody: int | None, heading: Sequence[str]) -> dict[str, Any]:
    """Return the roll of every track as it is played, with bars as `rework --bars` counts them.

    Those are the file's own, so a pickup is bar 1. `heading` has the key, meter and tempo.
    """
    written = as_written(recording, melody)
    step_at = cache(lambda tick: round(written.step_at(tick)))
    *bars, end = (max(step_at(tick), 0) for tick in file_bar_lines(recording))
    first = max(bisect_right(bars, 0), 1)  # silent bars before the music are not shown
    notes = [
        [step_at(note.start), step_at(note.end), note.pitch, part, note.velocity]
        for part, line in enumerate(gather(recording))
        for note in line.notes
    ]
    roll = {
        "notes": notes, "parts": tracks_view(recording, written),
        "bars": bars[first - 1 :], "firstBar": first, "end": max(end, 1),
    }  # fmt: skip
    about = [*heading, *take_facts(recording, written.piece)[len(heading) :]]
    return {
        "facts": [
            f"{text} ({len(bars)} bars in all)" if text == "a pickup" else text for text in about
        ],
        "roll": roll_data(written.piece) | roll,
        "timeline": timeline(written, recording, _heard(recording)),
        "loop": recording.loop,
    }


def score_view(recording: Recording, melody: int | None, *, is_narrow: bool) -> str:
    xml = musicxml(as_written(recording, melody).piece)
    return engrave(xml, PHONE_WIDTH if is_narrow else PAGE_WIDTH)


def pdf_view(versions: Sequence[tuple[Recording, int | None]], options: Options) -> bytes:
    pieces = [score_piece(r, lead_sheet=options.lead_sheet, melody=m) for r, m in versions]
    return book_pdf(pieces, options.paper)


@lru_cache(maxsize=2)
def _heard(recording: Recording) -> Recording:
    return Rendering().for_sound(recording)


def opening_view(recording: Recording) -> bytes:
    """Return the first seconds as a WAV file, to be heard while the whole is being made."""
    sound = io.BytesIO()
    encode(
        islice(audio_blocks(_heard(recording)), OPENING_S * RATE_HZ // BLOCK_FRAMES), sound, ".wav"
    )
    return sound.getvalue()


def mix_view(recording: Recording, muted: Sequence[Line]) -> bytes:
    """Return a WAV file without some tracks. The rest keep their levels, and it its length."""
    heard, sound = _heard(recording), io.BytesIO()
    numbers = {line.number for line in muted}
    playing = [line for line in gather(recording) if line.number not in numbers]
    blocks = stem_blocks(heard, [silenced(heard, recording, lines) for lines in (muted, playing)])
    encode((block[0] for block in blocks), sound, ".wav")
    return sound.getvalue()

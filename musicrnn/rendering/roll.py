"""A piano roll: as a PNG picture, or as the data that static/roll.js draws."""

from __future__ import annotations

import io
import math
import unicodedata
from dataclasses import dataclass
from typing import Any

from PIL import Image, ImageDraw, ImageFont

from musicrnn.piece import Piece
from musicrnn.rendering.music import printable

COLOURS = (  # one for each pitched part, as in music.css
    "#2f5fd0", "#d9772b", "#2a9d78", "#a24fb8", "#9a6a45", "#8a8f3a",
    "#d62f4b", "#22b8dd", "#f08fc0", "#e3bf1c", "#6fcf3f", "#3b2a6e",
)  # fmt: skip
_DRUM_COLOUR, _INK, _LINE, _BLACK_KEY = "#7b8190", "#3b3f4a", "#c9ccd6", "#f1f2f6"
_SECTION = "#dde3f5"
_WIDTH, _LEFT, _FACTS_TOP, _GAP = 1600, 56, 52, 44  # pixels; _GAP holds bar numbers and chords
_LINE_HEIGHT = 22  # of the legend
_STRIP_STEPS = 32 * 96  # in one strip of the picture, until there would be too many strips
_MAX_STRIPS = 12


def part_colour(piece: Piece, part: int) -> str:
    return _DRUM_COLOUR if piece.parts[part].is_drum else COLOURS[part % len(COLOURS)]


def facts(piece: Piece) -> list[str]:
    """Return the key, meter, tempo and length, each in a few words."""
    bars = f"{piece.bars} bar{'s' * (piece.bars != 1)}"
    seed = [] if piece.seed is None else [f"seed {piece.seed}"]
    return [str(piece.key), str(piece.meter), f"{piece.tempo_bpm:.0f} bpm", bars, *seed]


def roll_data(piece: Piece) -> dict[str, Any]:
    """Return what `Roll` in static/roll.js takes, ready for JSON. Times are in steps."""
    return {
        "notes": [[n.onset_steps, n.end_steps, n.pitch, n.part, n.velocity] for n in piece.notes],
        "parts": [{"name": printable(part.name), "drums": part.is_drum} for part in piece.parts],
        "bars": [onset for onset, _ in piece.measures],
        "firstBar": 1 - piece.has_pickup,
        "end": piece.end_steps,
        "chords": [[step, chord.symbol(piece.key_at(step))] for step, chord in piece.symbols],
        "loopStart": piece.loop_start_steps if piece.loop else None,
        "sections": [[start, end, printable(name)] for start, end, name in _sections(piece)],
    }


def _sections(piece: Piece) -> list[tuple[int, int, str]]:
    ends = [*(step for step, _ in piece.sections), piece.end_steps][1:]
    return [(step, end, name) for (step, name), end in zip(piece.sections, ends, strict=True)]


@dataclass(frozen=True)
class _Sheet:
    """Where steps and pitches fall. A long piece wraps into strips, as a score does into lines."""

    low: int
    high: int
    strip_steps: int
    heading: int  # its height
    drums: tuple[int, ...]  # the keys that have a row below the pitches, from the top down
    gap: int  # above each strip

    @property
    def rows(self) -> int:
        return self.high - self.low + 1 + len(self.drums)

    @property
    def row(self) -> int:
        return min(max(360 // self.rows, 4), 14)

    @property
    def height(self) -> int:
        return self.row * self.rows

    def top(self, strip: int) -> int:
        return self.heading + self.gap + strip * (self.height + self.gap)

    def x(self, strip: int, step: int) -> float:
        share = min(max(step / self.strip_steps - strip, 0), 1)
        return _LEFT + share * (_WIDTH - _LEFT - 24)

    def y(self, strip: int, pitch: int) -> int:
        return self.top(strip) + self.row * (self.high - pitch)


def roll_png(piece: Piece) -> bytes:
    pitches = [note.pitch for note in piece.notes if not piece.parts[note.part].is_drum]
    drums = {note.pitch for note in piece.notes if piece.parts[note.part].is_drum and pitches}
    pitches = pitches or [note.pitch for note in piece.notes]
    strips = min(math.ceil(piece.end_steps / _STRIP_STEPS - 0.25) or 1, _MAX_STRIPS)
    bar_steps = piece.meter.bar_steps
    strip_steps = math.ceil(piece.end_steps / bar_steps / strips) * bar_steps
    strips = math.ceil(piece.end_steps / strip_steps)
    legend = _legend(piece, font := ImageFont.load_default(15))
    low, heading = min(min(pitches) - 2, max(pitches) - 11), legend[-1][1] + _LINE_HEIGHT + 2
    gap = _GAP + _LINE_HEIGHT * bool(piece.sections)
    sheet = _Sheet(low, max(pitches) + 2, strip_steps, heading, tuple(sorted(drums)[::-1]), gap)
    image = Image.new("RGB", (_WIDTH, sheet.top(strips) - gap + _GAP // 2), "white")
    draw = ImageDraw.Draw(image, "RGBA")
    draw.font = font
    _draw_heading(draw, piece, legend)
    for strip in range(strips):
        _draw_keys(draw, sheet, strip)
    _draw_bars(draw, sheet, piece)
    _draw_sections(draw, sheet, piece)
    _draw_notes(draw, sheet, piece)
    file = io.BytesIO()
    image.save(file, "PNG")
    return file.getvalue()


def _legend(piece: Piece, font: Any) -> list[tuple[float, int, str]]:
    """Return each part's name with its place: after the facts, and on more lines if need be."""
    x, y = _LEFT + font.getlength(", ".join(facts(piece))) + 40, _FACTS_TOP
    legend = []
    for index, part in enumerate(piece.parts):
        name = _lettering(part.name)[:24].strip() or f"Part {index + 1}"
        width = font.getlength(name) + 40
        if x + width > _WIDTH:
            x, y = _LEFT, y + _LINE_HEIGHT
        legend.append((x, y, name))
        x += width
    return legend


def _draw_heading(
    draw: ImageDraw.ImageDraw, piece: Piece, legend: list[tuple[float, int, str]]
) -> None:
    draw.text((_LEFT, 16), _lettering(piece.title), _INK, ImageFont.load_default(24))
    draw.text((_LEFT, _FACTS_TOP), ", ".join(facts(piece)), _INK)
    for index, (x, y, name) in enumerate(legend):
        draw.rectangle((x, y + 4, x + 12, y + 15), part_colour(piece, index))
        draw.text((x + 18, y), name, _INK)


def _lettering(text: str) -> str:
    """Pillow's own font has no accents and no other scripts, and would draw boxes for them."""
    return unicodedata.normalize("NFKD", printable(text)).encode("ascii", "ignore").decode()


def _draw_keys(draw: ImageDraw.ImageDraw, sheet: _Sheet, strip: int) -> None:
    right = sheet.x(0, sheet.strip_steps)
    for pitch in range(sheet.low, sheet.high + 1):
        top, bottom = sheet.y(strip, pitch), sheet.y(strip, pitch - 1) - 1
        if pitch % 12 in (1, 3, 6, 8, 10):
            draw.rectangle((_LEFT, top, right, bottom), _BLACK_KEY)
        elif pitch % 12 == 0:
            draw.line((_LEFT, bottom, right, bottom), _LINE)
            draw.text((_LEFT - 8, (top + bottom) / 2), f"C{pitch // 12 - 1}", _INK, anchor="rm")
    if sheet.drums:
        top = sheet.y(strip, sheet.low - 1)
        draw.line((_LEFT, top, right, top), _DRUM_COLOUR)
        draw.text((_LEFT - 6, top + sheet.row * len(sheet.drums) / 2), "Kit", _INK, anchor="rm")
    draw.rectangle((_LEFT, sheet.top(strip), right, sheet.top(strip) + sheet.height), None, _LINE)


def _draw_bars(draw: ImageDraw.ImageDraw, sheet: _Sheet, piece: Piece) -> None:
    every = math.ceil(sheet.strip_steps / piece.meter.bar_steps / 40)
    for index in range(piece.has_pickup, len(piece.measures), every):
        onset = piece.measures[index][0]
        strip = onset // sheet.strip_steps
        x, top = sheet.x(strip, onset), sheet.top(strip)
        draw.line((x, top, x, top + sheet.height), _LINE)
        draw.text((x + 3, top - 20), str(index + 1 - piece.has_pickup), _DRUM_COLOUR)
    free = (0, 0.0)  # the strip and the place from which the next symbol has room
    for step, chord in piece.symbols:
        strip, symbol = step // sheet.strip_steps, chord.symbol(piece.key_at(step))
        if (strip, x := sheet.x(strip, step)) >= free:
            draw.text((x + 3, sheet.top(strip) - 38), symbol, _INK)
            free = (strip, x + draw.textlength(symbol) + 3)


def _draw_sections(draw: ImageDraw.ImageDraw, sheet: _Sheet, piece: Piece) -> None:
    for start, end, name in _sections(piece):
        for strip in range(start // sheet.strip_steps, (end - 1) // sheet.strip_steps + 1):
            left, top = sheet.x(strip, start), sheet.top(strip) - _GAP - _LINE_HEIGHT + 6
            right = max(sheet.x(strip, end) - 3, left)
            draw.rectangle((left, top, right, top + _LINE_HEIGHT - 3), _SECTION)
            draw.text((left + 3, top + 1), _lettering(name)[: int(right - left) // 8], _INK)


def _draw_notes(draw: ImageDraw.ImageDraw, sheet: _Sheet, piece: Piece) -> None:
    for note in sorted(piece.notes, key=lambda note: -note.part):
        colour = f"{part_colour(piece, note.part)}{min(110 + 3 * note.velocity // 2, 255):02x}"
        first, last = (step // sheet.strip_steps for step in (note.onset_steps, note.end_steps - 1))
        is_below = sheet.drums and piece.parts[note.part].is_drum
        pitch = sheet.low - 1 - sheet.drums.index(note.pitch) if is_below else note.pitch
        for strip in range(first, last + 1):
            left, right = sheet.x(strip, note.onset_steps), sheet.x(strip, note.end_steps)
            top = sheet.y(strip, pitch)
            draw.rectangle((left, top, max(right - 2, left + 1), top + sheet.row - 1), colour)

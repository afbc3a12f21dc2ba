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

COLOURS = ("#2f5fd0", "#d9772b", "#2a9d78", "#a24fb8", "#9a6a45", "#8a8f3a")  # as in music.css
_DRUM_COLOUR, _INK, _LINE, _BLACK_KEY = "#7b8190", "#3b3f4a", "#c9ccd6", "#f1f2f6"
_WIDTH, _LEFT, _TOP, _GAP = 1600, 56, 76, 44  # pixels; _GAP holds bar numbers and chords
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
        "chords": [[step, chord.symbol(piece.key)] for step, chord in piece.chords],
    }


@dataclass(frozen=True)
class _Sheet:
    """Where steps and pitches fall. A long piece wraps into strips, as a score does into lines."""

    low: int
    high: int
    strip_steps: int

    @property
    def row(self) -> int:
        return min(max(360 // (self.high - self.low + 1), 4), 14)

    @property
    def height(self) -> int:
        return self.row * (self.high - self.low + 1)

    def top(self, strip: int) -> int:
        return _TOP + _GAP + strip * (self.height + _GAP)

    def x(self, strip: int, step: int) -> float:
        share = min(max(step / self.strip_steps - strip, 0), 1)
        return _LEFT + share * (_WIDTH - _LEFT - 24)

    def y(self, strip: int, pitch: int) -> int:
        return self.top(strip) + self.row * (self.high - pitch)


def roll_png(piece: Piece) -> bytes:
    pitches = [note.pitch for note in piece.notes]
    strips = min(math.ceil(piece.end_steps / _STRIP_STEPS - 0.25) or 1, _MAX_STRIPS)
    bar_steps = piece.meter.bar_steps
    strip_steps = math.ceil(piece.end_steps / bar_steps / strips) * bar_steps
    strips = math.ceil(piece.end_steps / strip_steps)
    sheet = _Sheet(min(min(pitches) - 2, max(pitches) - 11), max(pitches) + 2, strip_steps)
    image = Image.new("RGB", (_WIDTH, sheet.top(strips) - _GAP // 2), "white")
    draw = ImageDraw.Draw(image, "RGBA")
    draw.font = ImageFont.load_default(15)
    _draw_heading(draw, piece)
    for strip in range(strips):
        _draw_keys(draw, sheet, strip)
    _draw_bars(draw, sheet, piece)
    _draw_notes(draw, sheet, piece)
    file = io.BytesIO()
    image.save(file, "PNG")
    return file.getvalue()


def _draw_heading(draw: ImageDraw.ImageDraw, piece: Piece) -> None:
    draw.text((_LEFT, 16), _lettering(piece.title), _INK, ImageFont.load_default(24))
    summary = ", ".join(facts(piece))
    draw.text((_LEFT, 52), summary, _INK)
    x = _LEFT + draw.textlength(summary) + 40
    for index, part in enumerate(piece.parts):
        name = _lettering(part.name)[:24]
        draw.rectangle((x, 56, x + 12, 67), part_colour(piece, index))
        draw.text((x + 18, 52), name, _INK)
        x += draw.textlength(name) + 40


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
    for step, chord in piece.chords:
        strip, symbol = step // sheet.strip_steps, chord.symbol(piece.key)
        if (strip, x := sheet.x(strip, step)) >= free:
            draw.text((x + 3, sheet.top(strip) - 38), symbol, _INK)
            free = (strip, x + draw.textlength(symbol) + 3)


def _draw_notes(draw: ImageDraw.ImageDraw, sheet: _Sheet, piece: Piece) -> None:
    for note in sorted(piece.notes, key=lambda note: -note.part):
        colour = f"{part_colour(piece, note.part)}{min(110 + 3 * note.velocity // 2, 255):02x}"
        first, last = (step // sheet.strip_steps for step in (note.onset_steps, note.end_steps - 1))
        for strip in range(first, last + 1):
            left, right = sheet.x(strip, note.onset_steps), sheet.x(strip, note.end_steps)
            top = sheet.y(strip, note.pitch)
            draw.rectangle((left, top, max(right - 2, left + 1), top + sheet.row - 1), colour)

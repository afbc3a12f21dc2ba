"""A piano roll in a few lines of text."""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence

from musicrnn.parsing.theory import pitch_name
from musicrnn.piece import Note, Piece
from musicrnn.rendering.music import printable

MAX_ROWS = 10
_BLOCKS = " ▄▀█│"  # nothing, the lower half of a cell, the upper half, both, a bar line
_HEIGHTS = "▁▂▃▄▅▆▇"
_ASCII, _ASCII_HEIGHTS = " _-=|", "_.-'"
_LABEL_WIDTH, _NAME_WIDTH = 5, 13
_BAR_LINE_COLUMNS = 12  # bar lines any closer would hide the tune


def terminal_roll(piece: Piece, width: int, *, ascii_only: bool | None = None) -> str:
    """Draw the whole piece within `width` columns: the first part, and a line for each other.

    By default block characters are used if standard error, where progress goes, can encode them.
    """
    parts: dict[int, list[Note]] = {}
    for note in sorted(piece.notes, key=lambda note: note.part):
        parts.setdefault(note.part, []).append(note)
    if not parts:
        return ""
    if ascii_only is None:
        encoding = getattr(sys.stderr, "encoding", None) or "ascii"
        ascii_only = b"?" in (_BLOCKS + _HEIGHTS).encode(encoding, "replace")
    signs, heights = (_ASCII, _ASCII_HEIGHTS) if ascii_only else (_BLOCKS, _HEIGHTS)
    lead = parts.pop(min(parts))
    margin = _NAME_WIDTH if parts else _LABEL_WIDTH
    columns = max(1, min(width - margin, piece.end_steps // 3))
    cells = _cells(lead, piece.end_steps, columns)
    pitches = [note.pitch for note in lead]
    ends = {0: min(pitches), len(cells) - 1: max(pitches)}
    rows = [
        (pitch_name(ends[row], piece.key) if row in ends else "", [signs[c] for c in cells[row]])
        for row in reversed(range(len(cells)))
    ]
    for index, notes in parts.items():
        name = printable(piece.parts[index].name) or f"Part {index + 1}"
        rows.append((name[: margin - 1], _outline(notes, piece.end_steps, columns, heights)))
    bar_lines = _bar_lines(piece, columns)
    lines = []
    for label, row in rows:
        drawn = (signs[4] if sign == " " and x in bar_lines else sign for x, sign in enumerate(row))
        lines.append((label.ljust(margin) + "".join(drawn))[:width].rstrip())
    return "\n".join(lines)


def _bar_lines(piece: Piece, columns: int) -> set[int]:
    every = 2 ** max(0, math.ceil(math.log2(_BAR_LINE_COLUMNS * len(piece.measures) / columns)))
    return {on * columns // piece.end_steps for on, _ in piece.measures[piece.has_pickup :: every]}


def _columns_of(note: Note, end_steps: int, columns: int) -> range:
    first = note.onset_steps * columns // end_steps
    return range(first, max(first + 1, note.end_steps * columns // end_steps))


def _cells(notes: Sequence[Note], end_steps: int, columns: int) -> list[list[int]]:
    """Return rows from the bottom up. Bit 0 of a cell is its lower half and bit 1 its upper."""
    low = min(note.pitch for note in notes)
    span = max(note.pitch for note in notes) - low + 1
    halves = min(span, 2 * MAX_ROWS)
    cells = [[0] * columns for _ in range((halves + 1) // 2)]
    for note in notes:
        row, half = divmod((note.pitch - low) * halves // span, 2)
        for x in _columns_of(note, end_steps, columns):
            cells[row][x] |= 1 << half
    return cells


def _outline(notes: Sequence[Note], end_steps: int, columns: int, heights: str) -> list[str]:
    """Return a sign for each column, as tall as the part's highest note there is in its range."""
    low = min(note.pitch for note in notes)
    span = max(note.pitch for note in notes) - low + 1
    row = [" "] * columns
    for note in sorted(notes, key=lambda note: note.pitch):
        for x in _columns_of(note, end_steps, columns):
            row[x] = heights[(note.pitch - low) * len(heights) // span]
    return row

"""A piano roll in a few lines of text."""

from __future__ import annotations

import math
import sys

from musicrnn.parsing.theory import pitch_name
from musicrnn.piece import Note, Piece

MAX_ROWS = 10
_BLOCKS = " ▄▀█│"  # nothing, the lower half of a cell, the upper half, both, a bar line
_ASCII = " _-=|"
_LABEL_WIDTH = 5
_BAR_LINE_COLUMNS = 12  # bar lines any closer would hide the tune


def terminal_roll(piece: Piece, width: int, *, ascii_only: bool | None = None) -> str:
    """Draw the whole piece within `width` columns. Drums are drawn only if they play alone.

    By default block characters are used if standard error, where progress goes, can encode them.
    """
    notes = [n for n in piece.notes if not piece.parts[n.part].is_drum] or list(piece.notes)
    if not notes:
        return ""
    if ascii_only is None:
        encoding = getattr(sys.stderr, "encoding", None) or "ascii"
        ascii_only = b"?" in _BLOCKS.encode(encoding, "replace")
    columns = max(1, min(width - _LABEL_WIDTH, piece.end_steps // 3))
    cells = _cells(notes, piece.end_steps, columns)
    every = 2 ** max(0, math.ceil(math.log2(_BAR_LINE_COLUMNS * len(piece.measures) / columns)))
    bar_lines = {
        on * columns // piece.end_steps for on, _ in piece.measures[piece.has_pickup :: every]
    }
    pitches = [note.pitch for note in notes]
    labels = {0: min(pitches), len(cells) - 1: max(pitches)}
    signs = _ASCII if ascii_only else _BLOCKS
    lines = []
    for row in reversed(range(len(cells))):
        label = pitch_name(labels[row], piece.key) if row in labels else ""
        drawn = (signs[cell or 4 * (x in bar_lines)] for x, cell in enumerate(cells[row]))
        lines.append((label.ljust(_LABEL_WIDTH) + "".join(drawn))[:width].rstrip())
    return "\n".join(lines)


def _cells(notes: list[Note], end_steps: int, columns: int) -> list[list[int]]:
    """Return rows from the bottom up. Bit 0 of a cell is its lower half and bit 1 its upper."""
    low = min(note.pitch for note in notes)
    span = max(note.pitch for note in notes) - low + 1
    halves = min(span, 2 * MAX_ROWS)
    cells = [[0] * columns for _ in range((halves + 1) // 2)]
    for note in notes:
        row, half = divmod((note.pitch - low) * halves // span, 2)
        first = note.onset_steps * columns // end_steps
        for x in range(first, max(first + 1, note.end_steps * columns // end_steps)):
            cells[row][x] |= 1 << half
    return cells

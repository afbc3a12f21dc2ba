"""What a mood or a genre asks of a piece. The rows of moods.csv are model-labelled.

Neither changes the network. Each fills in options, and says which training pieces to take after.
"""

from __future__ import annotations

import csv
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from musicrnn.grooves.genre import load_genre
from musicrnn.parsing.instruments import parse_instrument

_TABLE = Path(__file__).with_name("moods.csv").read_text(encoding="utf-8")
MOODS = {row["mood"]: row for row in csv.DictReader(_TABLE.splitlines())}


@dataclass(frozen=True)
class Character:
    """What is None or empty is left open."""

    tempos: tuple[int, int]
    mode: str | None = None
    notes_a_second: float | None = None  # of the melody
    bass_notes_a_second: float | None = None  # at most
    has_drums: bool | None = None
    bars: int | None = None
    # General MIDI programs to draw from, for the melody, other lines, the chords and the bass.
    sounds: tuple[tuple[int, ...], ...] = ()


@cache
def character(mood: str | None, genre: str | None) -> Character | None:
    """Of both, the mood sets the pace and the mode, and the genre the sound."""
    feeling = _feeling(MOODS[mood]) if mood else None
    if not genre:
        return feeling
    style = load_genre(genre)
    usual = Character(style.grooves[0].tempos, style.mode, style.notes_a_second)
    sound = (style.melodies,)
    return replace(feeling or usual, has_drums=None, sounds=sound)


def _feeling(row: dict[str, str]) -> Character:
    slowest, fastest = map(int, row["tempos"].split("-"))
    lists = (row[role] for role in ("melody", "other lines", "chords", "bass"))
    return Character(
        (slowest, fastest),
        row["mode"],
        float(row["melody pace"]),
        float(row["bass pace"] or 0) or None,
        {"yes": True, "no": False}.get(row["drums"]),
        int(row["bars"] or 0) or None,
        tuple(tuple(map(parse_instrument, names.split(";"))) for names in lists if names),
    )

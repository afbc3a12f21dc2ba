"""What a piece is asked to be, once the options have been read."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from musicrnn.analysis.similarity.fingerprints import WINDOW_NOTES
from musicrnn.composing.biases import Biases
from musicrnn.composing.moods import Character, character
from musicrnn.composing.theme import Theme
from musicrnn.parsing.chords import Progression
from musicrnn.parsing.forms import Form
from musicrnn.piece import Key, Meter, Piece

MAX_BARS = 1024
LIMITS: dict[str, tuple[float, float]] = {
    "bars": (1, MAX_BARS),
    "seconds": (1.0, 7200),
    "tempo": (20.0, 400),
    "pace": (20.0, 400),
    "intro": (0, MAX_BARS),
    "grade": (1, 5),
    "density": (0.1, 4),
    "temperature": (0.0, 5),
    "rhythm_temperature": (0.0, 5),
    "top_p": (0.01, 1),
    "max_copy": (WINDOW_NOTES, 100_000),
    "seed": (0, 2**64),
    "vary": (0.0, 1),
    "extend": (1, MAX_BARS),
}


@dataclass(frozen=True)
class Primer:
    piece: Piece
    end_steps: int
    is_typed: bool  # so that it has no key, meter or tempo of its own


@dataclass(frozen=True)
class Controls:
    """Options that have been read. What is None is left to the style."""

    bars: int | None = None
    seconds: float | None = None
    pickup: bool | None = None
    loop: bool = False
    intro: int = 0
    form: Form = ()
    key: Key | None = None
    mode: str | None = None  # only if it was named: `--key A` leaves it to `--scale`
    scale: str | None = None
    range: tuple[int, int] | None = None
    chords: Progression = ()
    section_chords: Mapping[str, Progression] = field(default_factory=dict)
    meter: Meter | None = None
    tempo: float | None = None
    pace: float | None = None
    density: float = 1.0
    instrument: tuple[int, ...] = ()
    accompany: str | None = None
    primer: Primer | None = None
    drop_primer: bool = False
    like: Piece | None = None
    theme: Theme | None = None
    mood: str | None = None
    genre: str | None = None
    drums: bool | None = None
    max_leap: int | None = None
    note_values: tuple[int, ...] = ()
    ties: bool = True
    grade: int | None = None
    temperature: float = 1.0
    rhythm_temperature: float | None = None
    top_p: float = 1.0
    max_copy: int = 20
    biases: Biases = Biases()

    @property
    def character(self) -> Character | None:
        return character(self.mood, self.genre)

    @property
    def scale_kept(self) -> str:
        """A church mode keeps to its seven notes. Major and minor have their accidentals."""
        return self.scale or ("chromatic" if self.mode in (None, "major", "minor") else "diatonic")

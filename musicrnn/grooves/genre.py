"""The genres. Each is a file in `genres/`, with its grooves and the other names for it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from musicrnn.analysis.style.plan import ChordStyle
from musicrnn.errors import OptionError, cure, quoted
from musicrnn.parsing.choices import choose, squeeze
from musicrnn.parsing.instruments import parse_instrument
from musicrnn.piece import Meter

if TYPE_CHECKING:
    from musicrnn.grooves.groove import Groove

FOLDER, SUFFIX = Path(__file__).with_name("genres"), ".groove"
GENRES = tuple(sorted(path.stem for path in FOLDER.glob(f"*{SUFFIX}")))


@dataclass(frozen=True)
class Genre:
    """What is None or empty is left open."""

    grooves: tuple[Groove, ...]
    other_names: tuple[str, ...]
    nearest_to: tuple[str, ...]  # styles that we lack
    mode: str | None
    melodies: tuple[int, ...]  # programs
    notes_a_second: float  # of the melody
    syncopes: int  # in percent of its notes
    chords: ChordStyle

    def groove(self, meter: Meter | None, seed: int) -> Groove:
        """Seeds take the grooves in turn: those in the meter, or else those in the usual one."""
        usual = [groove for groove in self.grooves if groove.meter == self.grooves[0].meter]
        fitting = [
            groove
            for groove in self.grooves
            if meter and (groove.meter == meter or (meter.is_compound and groove.meter.is_compound))
        ]
        return (fitting or usual)[seed % len(fitting or usual)]


@cache
def load_genre(name: str) -> Genre:
    from musicrnn.grooves.step_grids import read_grooves

    about, grooves = read_grooves((FOLDER / f"{name}{SUFFIX}").read_text(encoding="utf-8"))

    def listed(setting: str) -> tuple[str, ...]:
        return tuple(filter(None, map(str.strip, about.get(setting, "").split(","))))

    def number(setting: str) -> int:
        return int(about.get(setting, "0").rstrip("%"))

    shares = map(number, ("sevenths", "power chords", "off the key", "changes in 8 bars"))
    return Genre(
        tuple(grooves), listed("also"), listed("nearest to"), about.get("mode"),
        tuple(map(parse_instrument, listed("melody"))), float(about["pace"]),
        number("syncopation"), ChordStyle(about["chords from"], *shares),
    )  # fmt: skip


def parse_genre(text: str) -> str:
    """Read any name for a genre. One that we lack is refused with the nearest that we have."""
    wanted = squeeze(text)
    for name in () if wanted in map(squeeze, GENRES) else GENRES:
        genre = load_genre(name)
        if wanted in map(squeeze, genre.other_names):
            return name
        if wanted in (squeeze(style.removesuffix(" music")) for style in genre.nearest_to):
            nearest = cure("the nearest is {}", genre=name)
            raise OptionError("there is no groove for it.", nearest, genre=quoted(text))
    return choose(text, GENRES, "genre", "a genre")


def genre_for_chart(style: str, meter: Meter) -> str:
    """Return the genre that a chart's style names by its longest words, or one for its meter."""
    words = f" {' '.join(map(squeeze, style.replace('-', ' ').split()))} "
    found = {
        phrase: name
        for name in (GENRES if style else ())
        for phrase in (
            name.replace("-", " "),
            *load_genre(name).other_names,
            *load_genre(name).nearest_to,
        )
        if f" {phrase} " in words
    }
    usual = "ballad" if meter.is_compound else "waltz" if meter.numerator == 3 else "pop"
    return found[max(found, key=len)] if found else usual

"""A chart in plain text, ChordPro or OnSong: a grid of bars, or chords with lyrics."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from musicrnn.errors import OptionError, UnreadableError, cure
from musicrnn.formats.charts.grids import ChartBar, Grid, times_in, tokens, with_chords, words_in
from musicrnn.formats.charts.line_kinds import Line, read_lines
from musicrnn.formats.layout import lay_out
from musicrnn.formats.performing import TICKS_PER_STEP
from musicrnn.formats.signs import tempo_in_words
from musicrnn.parsing.choices import squeeze
from musicrnn.parsing.chord_symbols import LETTERS, SOLFEGE, Notation
from musicrnn.parsing.implied import best_key
from musicrnn.parsing.theory import parse_key, parse_meter
from musicrnn.piece import MAX_BPM, MIN_BPM, Key, Meter, Recording

_ALSO_WORDS = ("A", "Am", "E", "Em", "I", "La", "Do", "Si", "Mi")
_FRETS = ("none", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii")
_TELLING_LINES = 500  # from which a chart's notation is told


def read_sheet(text: str, first_line: int, key: Key | None, meter: Meter | None) -> Recording:
    """`key` serves numbers in a chart that names none. `meter` stands in for the chart's own."""
    lines = read_lines(text, first_line)
    sung = (words_in(line.value) for line in lines if line.kind in ("chords", "text"))
    reader = _Reader(Notation.of([*islice(filter(None, sung), _TELLING_LINES)], key), meter)
    for line in lines:
        try:
            reader.read(line)
        except (UnreadableError, OptionError) as error:
            place = f'line {line.number}, "{line.written[:60]}"'
            raise UnreadableError(f"{place}: {error.cause}", *error.cures) from error
    return reader.finish()


class _Reader:
    def __init__(self, notation: Notation, meter: Meter | None) -> None:
        self.grid, self.fixed_meter = Grid(notation, meter), meter
        self.title = self.style = self.flow = ""
        self.capo = self.transposed = 0
        self.key: Key | None = None  # as it is written
        self.sections: dict[str, list[ChartBar]] = {}  # by name, in the order last heard
        self.section, self.start, self.times = "", 0, 1  # the one that is open
        self.skipped: dict[str, list[Line]] = {}  # by the reason
        self.is_under_chords = False

    def read(self, line: Line) -> None:
        is_bare_chords = line.kind == "text" and self._is_chords(line.value)
        if line.kind == "setting":
            self._set(line.name, line.value)
        elif line.kind in ("heading", "end"):
            self._close_section()
            self.section, self.times = line.name, times_in(line.value or "1")
            self.grid.next.section, self.grid.next.endings = line.name, frozenset()
            self.grid.next.signs |= {"coda"} & {line.name.lower()}
        elif line.kind == "chords" or is_bare_chords:
            self._read_chords(line)
        elif line.kind == "text" and not (self.title or self.section or self.grid.bars):
            self.title = line.value
        elif line.kind != "blank" and not (line.kind == "text" and self.is_under_chords):
            reasons = {"text": "taken for words", "tablature": "tablature, which is not played"}
            self.skipped.setdefault(reasons.get(line.kind, "not understood"), []).append(line)
        self.is_under_chords = is_bare_chords

    def _is_chords(self, line: str) -> bool:
        """Tell chords, even with a slip among them, from lyrics."""
        notation = self.grid.notation
        played = _without_remarks(line, notation)
        words = words_in(played)
        chords = [word for word in words if notation.read(word)]
        if not words:
            return bool(tokens(played))
        if len(chords) == len(words):  # but under chords, "La la la" is sung
            is_sung = notation.system == SOLFEGE and any(word.islower() for word in words)
            return not (is_sung and self.is_under_chords)
        telling = [word for word in chords if word.capitalize() not in _ALSO_WORDS]
        has_slip = all(w in chords or re.match(r"[A-H]\w{0,4}[\d#/]", w) for w in words)
        sung = [word for word in words if word not in chords and re.match(r"[^\W\d]{2}", word)]
        is_grid = line.count("|") > 1 and not (self.is_under_chords and len(sung) > 2)
        is_mostly = bool(telling) and 2 * len(chords) >= len(words)
        return is_grid or is_mostly or (has_slip and notation.system == LETTERS)

    def _read_chords(self, line: Line) -> None:
        grid = self.grid
        if grid.notation.lacks_key:
            cures = 'add a line such as "Key: G"', cure("give {}", key=True)
            raise UnreadableError("numbers count from a tonic.", *cures)
        if (chords := _without_remarks(line.value, grid.notation)) != line.value:
            self.skipped.setdefault("a remark in brackets is not followed", []).append(line)
        first = len(grid.bars)
        grid.shift = self.capo + self.transposed
        grid.read_line(chords)
        for bar in grid.bars[first:]:
            bar.meter = self.fixed_meter or bar.meter
            with_chords(bar)  # which refuses too many, while the line is known

    def _set(self, name: str, value: str) -> None:
        grid = self.grid
        if name == "key":
            self.key = _read_key(value)
            grid.notation, grid.key = replace(grid.notation, key=self.key), self.key
        elif name == "meter":
            grid.meter = self.fixed_meter or parse_meter(value)
        elif name == "tempo" and not re.search(r"\d", value):  # "Slow", or "Medium swing"
            grid.next.tempos = [(0, bpm) for bpm in [tempo_in_words(value)] if bpm]
            self.style = self.style or value
        elif name == "tempo":
            number = re.search(r"\d{1,9}([.,]\d{1,9})?", value)
            bpm = float(number[0].replace(",", ".")) if number else 0
            if not MIN_BPM <= bpm <= MAX_BPM:
                raise UnreadableError(f"give a tempo from {MIN_BPM} to {MAX_BPM}.")
            grid.next.tempos = [(0, bpm)]
        elif name == "capo":
            self.capo = _read_fret(value)
        elif name == "transpose":
            if not re.fullmatch(r"[+-]?\d{0,2}[sf]?", value):
                raise UnreadableError("give semitones, such as 2 or -3.")
            self.transposed = int(value.rstrip("+-sf") or 0)
        elif name:
            setattr(self, name, value)

    def _close_section(self) -> None:
        """A heading with no chords under it plays that section again."""
        grid, name = self.grid, self.section
        if name and len(grid.bars) == self.start and (earlier := self._recall(name)):
            grid.add(_named(earlier, name))
            grid.next.section = ""
        if name and (bars := grid.bars[self.start :]):
            self.sections.pop(squeeze(name), None)
            self.sections[squeeze(name)] = bars
            grid.add(_named(bars, name) * (self.times - 1))
        elif name:
            self.skipped.setdefault(f'the section "{name[:30]}" has no chords', [])
        self.section, self.start = "", len(grid.bars)

    def _recall(self, name: str) -> list[ChartBar]:
        """Find a section by its name, or the last of its kind: "Verse 2" is as "Verse 1"."""
        kind = squeeze(name).rstrip("0123456789")
        alike = [bars for n, bars in self.sections.items() if n.rstrip("0123456789") == kind]
        return self.sections.get(squeeze(name)) or (alike[-1] if alike else [])

    def _in_flow(self) -> list[ChartBar]:
        """Put the sections in the order of OnSong's `Flow: V1 C V2 C`."""
        initials = {
            "".join(re.findall(r"\b[a-z]|\d+", bars[0].section.lower())): bars
            for bars in self.sections.values()
        }
        ordered = Grid(self.grid.notation)
        for name in filter(None, map(str.strip, self.flow.split("," if "," in self.flow else " "))):
            if not (bars := initials.get(squeeze(name)) or self._recall(name)):
                raise UnreadableError(f'its Flow line has "{name[:30]}", which is no section.')
            ordered.add([replace(bar) for bar in bars])
        if ordered.bars:
            ordered.bars[0].tempos = self.grid.bars[0].tempos
        return ordered.bars

    def finish(self) -> Recording:
        self._close_section()
        bars = self._in_flow() or self.grid.bars
        if not any(cell and cell.pitch_classes for bar in bars for cell in bar.cells):
            raise UnreadableError("has no chords. Write them as in | C | Am | F G7 | C |.")
        warnings = ["without bar lines, each chord lasts one bar"] * self.grid.has_bare_line
        for reason, lines in self.skipped.items():
            shown = [f'line {line.number}, "{line.written[:40]}"' for line in lines[:1]]
            more = f" and {len(lines) - 1} more" * (len(lines) > 1)
            warnings.append(f"{shown[0]}{more}: {reason}" if shown else reason)
        recording = lay_out(self._sounding(bars), [], self.title, warnings)
        return replace(recording, style=self.style, meters=recording.meters * bool(self.grid.meter))

    def _sounding(self, bars: Sequence[ChartBar]) -> list[ChartBar]:
        """With a capo, some charts name the key of the shapes and others the one that sounds."""
        first = next((bar.key for bar in bars if bar.key), self.key)
        shift = self.grid.shift
        if first and self.capo:
            chords = (cell for bar in bars if bar.key in (None, first) for cell in bar.cells)
            shifts = {first.moved(up): up for up in (shift, self.transposed)}
            shift = shifts[best_key(filter(None, chords), list(shifts))]
        placed = []
        for bar in bars:
            meter, key = bar.meter or Meter(), bar.key or first
            ticks = meter.bar_steps * TICKS_PER_STEP
            placed.append(replace(with_chords(bar), key=key and key.moved(shift), ticks=ticks))
        return placed


def _named(bars: Sequence[ChartBar], name: str) -> list[ChartBar]:
    return [replace(bars[0], section=name, tempos=[]), *map(replace, bars[1:])]


def _without_remarks(line: str, notation: Notation) -> str:
    """Leave out words in brackets, such as `(hold)`, that are no chords and no signs."""

    def kept(match: re.Match[str]) -> str:
        return match[0] if all(map(notation.read, words_in(match[0]))) else ""

    return re.sub(r"(?<![^ |])\([^()|]*\)", kept, line)


def _read_key(text: str) -> Key:
    """Read `G`, `[Em]`, `Sol`, `Hm` or `Bb (capo 3)`."""
    name = re.sub(r" ?\(.*", "", text).strip("[] ")
    try:
        return parse_key(name)
    except OptionError:
        if chord := Notation(SOLFEGE).read(name) or Notation().read(name):
            return Key(chord.root, "minor" if chord.quality == "m" else "major")
        raise


def _read_fret(text: str) -> int:
    for word in re.findall(r"\d{1,9}|[a-z]+", text.lower().replace("no ", "none ")) or ["0"]:
        fret = int(word) if word.isdigit() else _FRETS.index(word) if word in _FRETS else -1
        if 0 <= fret < len(_FRETS):
            return fret
    if text.lower() in ("no", "off"):
        return 0
    raise UnreadableError("give the capo's fret, from 0 to 12.")

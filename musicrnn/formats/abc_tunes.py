"""One ABC tune as bars, by the ABC standard 2.1."""

from __future__ import annotations

import contextlib
import copy
import functools
import re
from dataclasses import dataclass, field, replace
from fractions import Fraction

from musicrnn.errors import OptionError, UnreadableError
from musicrnn.formats import abc_fields
from musicrnn.formats.abc_text import NOTE, BarText, Tune, Voice, simplify
from musicrnn.formats.layout import lay_out
from musicrnn.formats.limits import check_length
from musicrnn.formats.performing import TICKS_PER_STEP
from musicrnn.formats.repeats import Bar, WrittenNote
from musicrnn.formats.signs import ticks_of
from musicrnn.parsing.chord_symbols import parse_chord
from musicrnn.piece import Chord, Meter, Part, Recording

_PITCHES = dict(
    zip("CDEFGABcdefgab", (60, 62, 64, 65, 67, 69, 71, 72, 74, 76, 77, 79, 81, 83), strict=True)
)
_TUPLET_TIMES = {2: 3, 3: 2, 4: 3, 6: 2, 8: 3}  # any other is in the time of 2, or 3 if compound


def read_abc(text: str) -> Recording:
    tune = simplify(text)
    if not tune.voices:
        raise UnreadableError("no ABC notes after a K: line. Add the key, such as K:G.")
    voices = list(tune.voices.values())
    start = _after_header(tune)
    readers = (
        replace(start, track=i, pitching=copy.copy(start.pitching)) for i in range(len(voices))
    )
    lines = list(map(_read_voice, readers, voices))
    bars = max(lines, key=len)
    for line in lines:
        for bar, other in zip(bars, line if line is not bars else (), strict=False):
            bar.notes += other.notes
            bar.chords += other.chords
            bar.tempos = bar.tempos or other.tempos
            bar.signs |= other.signs
            bar.ticks = max(bar.ticks, other.ticks)
    signs = {sign for bar in bars for sign in bar.signs}
    if signs & {"da capo", "dal segno"} and not signs & {"fine", "coda"}:
        # In a dance tune, that only says to go round again.
        tune.warnings.append("a D.C. or D.S. with no Fine or coda is not followed")
        for bar in bars:
            bar.signs.clear()
    parts = [Part(voice.name, voice.program, voice.is_drum) for voice in voices]
    return lay_out(bars, parts, tune.title, tune.warnings)


@dataclass
class _Sound:
    """A note, chord or rest. `pitches` gives the sounding pitch of each written natural."""

    quarters: Fraction
    pitches: dict[int, int]
    tied: set[int]
    syllables: tuple[str, ...] = ()
    graces: tuple[int, ...] = ()


@dataclass
class _Reader:
    """What holds at this point of one voice."""

    track: int
    warnings: list[str]
    unit: Fraction  # in quarter notes
    meter: Meter | None = None
    pitching: abc_fields.Pitching = field(default_factory=abc_fields.Pitching)
    accidentals: dict[str, int] = field(default_factory=dict)
    last: _Sound | None = None
    tuplet: tuple[Fraction, int] = (Fraction(1), 0)  # its ratio, and how many notes are to come
    broken: Fraction = Fraction(1)  # what a `>` has left for the next note
    tempos: list[float] = field(default_factory=list)  # stated since the last note
    has_segno: bool = False
    graces: tuple[int, ...] = ()  # that await their note

    def read_bar(self, text: BarText) -> Bar:
        bar, self.accidentals = Bar(), {}
        sounds: list[tuple[_Sound, list[Chord], list[float]]] = []
        chords: list[Chord] = []
        for place, symbol in enumerate(text.symbols):
            if symbol[0] == '"':
                chord = _chord(symbol[1:-1])
                chords += [chord.moved(self.pitching.transpose)] if chord else []
                if not chord and re.fullmatch(r'"[A-H]\S{0,9}\d\S{0,9}"', symbol):
                    self.warnings.append(f"{symbol} is not a chord, and is left out")
            elif symbol[0] == "{":
                self.graces = tuple(
                    self._grace(*note[:3]) for note in NOTE.findall(symbol) if note[1] in _PITCHES
                )
            elif symbol[1:2] == ":":
                self.read_field(symbol[0], symbol[2:])
            elif sound := self._read_symbol(symbol):
                if not sounds:
                    self._stamp(bar)
                bar.signs |= {"segno"} if self.has_segno else set()
                sound.syllables = text.syllables.get(place, ())
                sound.graces, self.graces = self.graces, ()
                sounds.append((sound, chords, self.tempos))
                self.last, chords, self.tempos, self.has_segno = sound, [], [], False
        if not sounds:
            self._stamp(bar)
        at = Fraction(0)
        for sound, its_chords, tempos in sounds:
            start, bar.ticks = bar.ticks, ticks_of(at := at + sound.quarters)
            bar.chords += [(start, chord) for chord in its_chords[:1]]
            bar.tempos += [(start, bpm) for bpm in tempos[-1:]]
            notes = [
                WrittenNote(start, bar.ticks, pitch, self.track, written in sound.tied)
                for written, pitch in sound.pitches.items()
            ]
            if notes and (sound.syllables or sound.graces):
                notes[0] = notes[0]._replace(syllables=sound.syllables, graces=sound.graces)
            bar.notes += notes
        return bar

    def _grace(self, sign: str, letter: str, octaves: str) -> int:
        """Its accidental holds for it alone."""
        name = letter.upper()
        usual = self.accidentals.get(name, self.pitching.signature.get(name, 0))
        alteration = abc_fields.ALTERATIONS[sign] if sign else usual
        return _written(letter, octaves) + alteration + self.pitching.semitones

    def _stamp(self, bar: Bar) -> None:
        key = self.pitching.key
        bar.meter, bar.key = self.meter, key and key.moved(self.pitching.transpose)

    def read_field(self, letter: str, value: str) -> None:
        is_clear = True
        if letter == "M":
            self.meter = abc_fields.read_meter(value)
            is_clear = bool(self.meter) or value.lower() in ("", "none")
        elif letter == "L":
            unit = abc_fields.read_unit(value)
            self.unit, is_clear = unit or self.unit, bool(unit)
        elif letter == "Q":
            bpm = abc_fields.read_tempo(value, self.unit)
            self.tempos, is_clear = [bpm] if bpm else self.tempos, bool(bpm) or not value
        elif letter == "K":
            is_clear, self.accidentals = self.pitching.read_key(value), {}
        else:
            self.pitching.read_clef(value)
        if not is_clear:
            self.warnings.append(f'not understood, wholly or in part: "{letter}:{value[:30]}"')

    def _read_symbol(self, symbol: str) -> _Sound | None:
        if symbol == "S":
            self.has_segno = True
        elif symbol == "-" and self.last:
            self.last.tied |= set(self.last.pitches)
        elif symbol[0] in "<>" and self.last:
            short = Fraction(1, 2 ** len(symbol))
            first, self.broken = (2 - short, short) if symbol[0] == ">" else (short, 2 - short)
            self.last.quarters *= first
        elif symbol[0] == "(":
            notes, time, count = (int(n or 0) for n in (symbol[1:] + ";;").split(";")[:3])
            is_compound = self.meter is not None and self.meter.numerator in (6, 9, 12)
            time = time or _TUPLET_TIMES.get(notes, 2 + is_compound)
            self.tuplet = (Fraction(time, notes), count or notes) if notes > 1 else self.tuplet
        elif notes_written := NOTE.findall(symbol):
            return self._read_sound(notes_written, symbol.partition("]")[2])
        return None

    def _read_sound(self, notes: list[tuple[str, ...]], outer_length: str) -> _Sound:
        """A chord is as long as its first note. An accidental holds in every octave of its bar."""
        ratio, left = self.tuplet
        length = _length(notes[0][3]) * _length(outer_length) * (ratio if left else 1)
        sound = _Sound(self.unit * length * self.broken, {}, set())
        self.tuplet, self.broken = (ratio, max(left - 1, 0)), Fraction(1)
        for sign, letter, octaves, _, tie in notes:
            if letter not in _PITCHES:
                continue
            written = _written(letter, octaves)
            name = letter.upper()
            if sign:
                self.accidentals[name] = abc_fields.ALTERATIONS[sign]
            alteration = self.accidentals.get(name, self.pitching.signature.get(name, 0))
            sound.pitches[written] = written + alteration + self.pitching.semitones
            if self.last and written in self.last.tied and not sign:  # even over a bar line
                sound.pitches[written] = self.last.pitches[written]
            sound.tied |= {written} if tie else set()
        return sound


def _written(letter: str, octaves: str) -> int:
    return _PITCHES[letter] + 12 * (octaves.count("'") - octaves.count(","))


@functools.lru_cache(maxsize=1024)
def _length(text: str) -> Fraction:
    """Read `3`, `/`, `//`, `3/2` or `/4`."""
    above, slashes, below = re.match(r"(\d*)(/*)(\d*)", text).groups()  # type: ignore[union-attr]
    return Fraction(
        int(above or 1), (int(below or 2) or 2) * 2 ** (len(slashes) - 1) if slashes else 1
    )


@functools.lru_cache(maxsize=1024)
def _chord(text: str) -> Chord | None:
    """Read `Am`, `(G7)` or `G(Em)`, whose second chord is an alternative. Other words give None."""
    name = re.sub(r"(?<=.)\([A-G].*|;.*", "", text.strip()[:40]).strip()
    with contextlib.suppress(OptionError):
        if match := re.fullmatch(r"\(([A-HN].*)\)|([A-HN].*)", name):
            return parse_chord(match[1] or match[2])
    return None


def _after_header(tune: Tune) -> _Reader:
    """Return a reader that has read the header. The meter sets the unit length, if L: does not."""
    meters = [abc_fields.read_meter(text[2:]) for text in tune.header if text[0] == "M"]
    is_short = bool(meters and meters[-1] and meters[-1].bar_steps < 72)
    reader = _Reader(0, tune.warnings, Fraction(1, 4 if is_short else 2))
    for text in sorted(tune.header, key=lambda text: text[0] == "Q"):  # a tempo may need the unit
        reader.read_field(text[0], text[2:])
    return reader


def _read_voice(reader: _Reader, voice: Voice) -> list[Bar]:
    bars: list[Bar] = []
    upcoming, line, is_open = Bar(), "|", False  # what the bar lines so far say of the next bar
    for text in voice.bars:
        bar = reader.read_bar(text)
        if line == "&" and bars:  # a second line in the same bar
            bars[-1].notes += bar.notes
        elif bar.ticks or text.rests:
            bar.ticks = bar.ticks or (bar.meter or Meter()).bar_steps * TICKS_PER_STEP
            bar.opens_repeat, bar.endings = upcoming.opens_repeat, upcoming.endings
            bars += [bar] + [Bar(ticks=bar.ticks, meter=bar.meter) for _ in range(text.rests - 1)]
            check_length(len(bars))
            upcoming = Bar(endings=bar.endings)
        if bars:
            bars[-1].signs |= text.signs
        line = text.line
        is_open = _read_bar_line(line, bars[-1] if bars else Bar(), upcoming, is_open)
    return bars


def _read_bar_line(line: str, before: Bar, after: Bar, is_open: bool) -> bool:
    """Mark the bars on both sides of a bar line, and say whether a `|:` awaits its `:|`."""
    shape, turns = re.fullmatch(r"(\D*)(.*)", line, re.DOTALL).groups()  # type: ignore[union-attr]
    shape = shape.rstrip("[ \t")
    closes, opens = shape.startswith(":") or ":|" in shape, shape.endswith(":")
    is_double = shape != "[|]" and any(double in shape for double in ("||", "|]", "[|"))
    is_open = opens or (is_open and not closes)
    before.times = 2 if closes else before.times
    before.ends_section |= is_double
    if closes or opens or is_double:
        after.endings = frozenset()
    after.opens_repeat |= opens or (is_double and not is_open)
    if turns:
        spans = re.findall(r"(\d)\d*(?:-(\d))?", turns)
        after.endings = frozenset(n for a, b in spans for n in range(int(a), int(b or a) + 1))
        after.opens_repeat = False
    return is_open

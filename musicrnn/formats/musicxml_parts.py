"""The measures of one MusicXML part, read into the bars that all parts share."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass, field
from fractions import Fraction
from xml.etree.ElementTree import Element

from musicrnn.formats import musicxml_signs as signs
from musicrnn.formats.musicxml_signs import SEMITONES, number
from musicrnn.formats.repeats import Bar, WrittenNote
from musicrnn.formats.signs import (
    key_of,
    ticks_of,
)
from musicrnn.piece import Key

# The usual drum at each place on the staff, with a round head and with a cross.
_KIT = {
    "D4": (44, 44), "E4": (35, 44), "F4": (36, 44), "G4": (41, 41), "A4": (43, 43), "B4": (45, 37),
    "C5": (38, 37), "D5": (47, 47), "E5": (48, 46), "F5": (50, 51), "G5": (42, 42), "A5": (49, 49),
}  # fmt: skip
_SNARE = 38
SLASHES = "rhythm slashes are left out"


@dataclass(frozen=True)
class Head:
    """A note of a part, before its staves and voices have become tracks."""

    bar: int
    staff: int
    voice: str
    note: WrittenNote
    is_drum: bool


@dataclass
class PartReader:
    """What has been read of a part, and what holds at this point of it."""

    drums: dict[str, int]  # the key of each unpitched instrument, by its id
    warnings: list[str]
    heads: list[Head] = field(default_factory=list)
    dynamics: list[tuple[int, int, int]] = field(default_factory=list)  # bar, tick and velocity
    keys: dict[int, tuple[bool, Key]] = field(default_factory=dict)  # by bar; True if transposed
    rests: dict[int, int] = field(default_factory=dict)  # the ticks of a whole-bar rest, by bar
    echoes: dict[int, int] = field(default_factory=dict)  # by bar, how far back a % sign points
    is_sung: bool = False
    has_melody: bool = False  # its notes do more than hold the places of chord symbols
    _echo: int = 0
    _times: int = 0  # that words have asked of the next repeat sign
    _divisions: Fraction = Fraction(1)
    _semitones: dict[int, int] = field(default_factory=lambda: defaultdict(int))  # 0: all staves
    _slashed: set[int] = field(default_factory=set)
    _graces: dict[str, list[Element]] = field(default_factory=dict)  # by voice, awaiting a note
    _written_key: Key | None = None
    _turns: frozenset[int] = frozenset()

    def read_measure(self, measure: Element, index: int, bar: Bar) -> None:
        bar.endings = bar.endings or self._turns
        now = onset = Fraction(0)  # in quarter notes; `onset` is of the last note outside a chord
        is_resting = all(note.find("rest") is not None for note in measure.iterfind("note"))
        elements = list(measure)
        in_chords = _in_chords(elements)
        for element, is_in_chord in zip(elements, in_chords, strict=True):
            length = self._quarters(element.findtext("duration"))
            if element.tag == "note" and element.find("grace") is not None:
                if element.find("pitch") is not None and element.find("chord") is None:
                    self._graces.setdefault(element.findtext("voice", "1"), []).append(element)
            elif element.tag == "note":
                if not is_in_chord:
                    onset, now = now, now + length
                if element.find("rest[@measure='yes']") is not None or (is_resting and not onset):
                    self.rests[index] = ticks_of(now)  # it may be a full bar's, even in a pickup
                else:
                    bar.ticks = max(bar.ticks, ticks_of(now))
                    self._read_note(element, index, ticks_of(onset), ticks_of(onset + length))
            elif element.tag == "backup":
                now = max(now - length, Fraction(0))
            elif element.tag == "forward":
                bar.ticks = max(bar.ticks, ticks_of(now := now + length))
            else:
                place = (onset if is_in_chord else now) + self._offset(element)
                self._read_sign(element, index, bar, max(ticks_of(place), 0))
        if self._echo and is_resting:
            self.echoes[index] = self._echo
        if bar.times > 1:
            bar.times, self._times = max(bar.times, self._times), 0
        if self._written_key:
            semitones = self._transposition(1)
            self.keys[index] = (semitones % 12 > 0, self._written_key.moved(semitones))

    def _quarters(self, text: str | None) -> Fraction:
        return Fraction(max(number(text), 0)) / self._divisions if text else Fraction(0)

    def _offset(self, element: Element) -> Fraction:
        """A direction's offset only moves it on the page, unless it says otherwise."""
        path = "offset" if element.tag == "harmony" else "offset[@sound='yes']"
        return Fraction(number(element.findtext(path))) / self._divisions

    def _transposition(self, staff: int) -> int:
        return self._semitones.get(staff, self._semitones[0])

    def _read_sign(self, element: Element, index: int, bar: Bar, tick: int) -> None:
        if element.tag == "attributes":
            self._read_attributes(element, bar)
        elif element.tag == "harmony":
            self._read_chord(element, bar, tick)
        elif element.tag == "barline":
            self._turns = signs.read_bar_line(element, bar, self._turns)
            bar.signs |= signs.read_jumps(element)
        elif element.tag in ("direction", "sound"):
            bar.signs |= signs.read_jumps(element)
            bar.section = bar.section or element.findtext(".//rehearsal", "").strip()
            self._times = signs.read_times(element) or self._times
            if bpm := signs.read_tempo(element):
                bar.tempos.append((tick, bpm))
            if velocity := signs.read_velocity(element):
                self.dynamics.append((index, tick, velocity))

    def _read_chord(self, harmony: Element, bar: Bar, tick: int) -> None:
        """Of two symbols at one place, the second is an alternative."""
        if not (chord := signs.read_chord(harmony)):
            self.warnings.append("chord symbols with no root or of a rare kind are left out")
        elif harmony.get("type") != "alternate" and tick not in dict(bar.chords):
            bar.chords.append((tick, chord.moved(self._transposition(1))))

    def _read_attributes(self, attributes: Element, bar: Bar) -> None:
        if (divisions := number(attributes.findtext("divisions"))) > 0:
            self._divisions = Fraction(divisions)
        if (time := attributes.find("time")) is not None:
            bar.meter = bar.meter or signs.read_meter(time)
        if fifths := attributes.findtext("key/fifths"):
            self._written_key = key_of(int(number(fifths)), attributes.findtext("key/mode"))
        for change in attributes.iterfind("transpose"):
            staff = int(number(change.get("number")))
            if not staff:
                self._semitones.clear()
            octaves, steps = (number(change.findtext(n)) for n in ("octave-change", "chromatic"))
            self._semitones[staff] = round(12 * octaves + steps)
        for style in attributes.iterfind("measure-style"):
            staff = int(number(style.get("number")))
            if (repeat := style.find("measure-repeat")) is not None:
                self._echo = int(number(repeat.text, 1)) * (repeat.get("type") == "start")
            if (slash := style.find("slash")) is not None and slash.find("except-voice") is None:
                (self._slashed.add if slash.get("type") == "start" else self._slashed.discard)(
                    staff
                )

    def _read_note(self, note: Element, index: int, start: int, end: int) -> None:
        if note.find("rest") is not None or end <= start:
            return
        staff = int(number(note.findtext("staff"), 1))
        if note.find("cue") is not None:
            self.warnings.append("cue notes are left out")
        elif note.findtext("notehead") == "slash" or self._slashed & {0, staff}:
            self.warnings.append(SLASHES)
        else:
            self.has_melody |= note.findtext("notehead", "").strip() != "diamond"
            self.is_sung |= note.find("lyric") is not None
            graces = self._graces.pop(note.findtext("voice", "1"), [])
            drum = self._drum(note)
            pitch = _pitch(note) + self._transposition(staff) if drum is None else drum
            ties = (*note.iterfind("tie"), *note.iterfind("notations/tied"))
            is_tied = any(tie.get("type") in ("start", "continue") for tie in ties)
            before = tuple(_pitch(grace) + self._transposition(staff) for grace in graces)
            sung = next(filter(None, map(_syllables, (note, *graces))), ())
            written = WrittenNote(start, end, pitch, 0, is_tied, syllables=sung, graces=before)
            self.heads.append(
                Head(index, staff, note.findtext("voice", "1"), written, drum is not None)
            )

    def _drum(self, note: Element) -> int | None:
        player, place = note.find("instrument"), note.find("unpitched")
        if player is not None and player.get("id") in self.drums:
            return self.drums[player.get("id", "")]
        if place is None:
            return None
        if len(self.drums) == 1:
            return next(iter(self.drums.values()))
        self.warnings.append("drums are guessed from their places on the staff")
        name = place.findtext("display-step", "") + place.findtext("display-octave", "")
        return _KIT.get(name, (_SNARE, _SNARE))["x" in note.findtext("notehead", "")]


def _in_chords(elements: list[Element]) -> list[bool]:
    """Say for each element whether it, or else the next note, belongs to the note before."""
    within, is_in_chord = [], False
    for element in reversed(elements):
        if element.tag == "note":
            is_in_chord = element.find("chord") is not None
        within.append(is_in_chord)
    return within[::-1]


def _syllables(note: Element) -> tuple[str, ...]:
    verses = {}
    for place, lyric in enumerate(note.iterfind("lyric"), 1):
        text = "\u203f".join("".join(part.itertext()).strip() for part in lyric.iterfind("text"))
        goes_on = lyric.findtext("syllabic") in ("begin", "middle")
        verse = re.search(r"[1-9][0-9]?$", lyric.get("number", ""))
        verses[int(verse[0]) if verse else place] = text + "-" * (goes_on and bool(text))
    return tuple(verses.get(verse + 1, "") for verse in range(max(verses, default=0)))


def _pitch(note: Element) -> int:
    step = SEMITONES[note.findtext("pitch/step", "").strip().upper()]
    octave, alter = (number(note.findtext(f"pitch/{name}")) for name in ("octave", "alter"))
    return round(12 * (octave + 1) + step + alter)

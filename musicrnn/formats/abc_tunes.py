"""One ABC tune as bars. music21 works out the pitch and length of each note."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from music21 import abcFormat, common, exceptions21, harmony, pitch

from musicrnn.errors import UnreadableError
from musicrnn.formats.abc_text import BarText, Voice, simplify
from musicrnn.formats.layout import lay_out
from musicrnn.formats.limits import check_length
from musicrnn.formats.performing import TICKS_PER_STEP
from musicrnn.formats.repeats import Bar, WrittenNote
from musicrnn.formats.symbols import chord_of, key_of, meter_of, ticks_of
from musicrnn.piece import Chord, Meter, Part, Recording

_ALTERATIONS = {"^": 1, "_": -1, "=": 0}


def read_abc(text: str) -> Recording:
    tune = simplify(text)
    if not tune.voices:
        raise UnreadableError("no ABC notes after a K: line. Add the key, and save it as UTF-8.")
    voices = list(tune.voices.values())
    lines = [_read_voice(tune.header, voice, track) for track, voice in enumerate(voices)]
    bars = max(lines, key=len)
    for line in lines:
        for bar, other in zip(bars, line if line is not bars else (), strict=False):
            bar.notes += other.notes
            bar.chords += other.chords
            bar.ticks = max(bar.ticks, other.ticks)
    if not any(bar.signs & {"fine", "coda"} for bar in bars):
        for bar in bars:
            bar.signs.clear()  # in a dance tune, a bare D.C. only says to go round again
    return lay_out(bars, [Part(voice.name, voice.program) for voice in voices], tune.title)


@dataclass
class _Reader:
    """What holds at this point of one voice."""

    track: int
    semitones: int
    state: Bar = field(default_factory=Bar)  # its meter, key and tempo
    signature: dict[str, int] = field(default_factory=dict)  # as in K:D ^g
    tied: dict[str, int] = field(default_factory=dict)

    def read_bar(self, tokens: list[Any]) -> Bar:
        bar, at = Bar(), 0.0
        accidentals: dict[str, int] = {}
        for token in tokens:
            if isinstance(token, abcFormat.ABCMetadata):
                self._read_field(token)
            elif isinstance(token, abcFormat.ABCNote):
                ratio = token.activeTuplet.tupletMultiplier() if token.activeTuplet else 1
                start, at = ticks_of(at), at + float(token.quarterLength * ratio)
                chords = filter(None, map(_chord, token.chordSymbols[:1]))
                bar.chords += [(start, chord) for chord in chords]
                is_tied = token.tie == "start"
                pitches = self._pitches(token, accidentals)
                self.tied = pitches if is_tied else {}
                bar.notes += [
                    WrittenNote(start, ticks_of(at), number + self.semitones, self.track, is_tied)
                    for number in pitches.values()
                ]
        state = self.state
        return replace(
            bar, ticks=ticks_of(at), meter=state.meter, key=state.key, tempo_bpm=state.tempo_bpm
        )

    def _read_field(self, token: Any) -> None:
        if token.isMeter():
            self.state.meter = _meter(token.data)
        elif token.isKey():
            self.state.key = key_of(*token.getKeySignatureParameters())
            extra = re.findall(r"(?<![a-z]{4})([_^=])([a-gA-G])(?![a-z])", token.data)
            self.signature = {letter.upper(): _ALTERATIONS[sign] for sign, letter in extra}
            self.semitones = _transposition(token.data) or self.semitones
        elif token.isTempo() and (mark := token.getMetronomeMarkObject()):
            self.state.tempo_bpm = mark.getQuarterBPM()

    def _pitches(self, token: Any, accidentals: dict[str, int]) -> dict[str, int]:
        """By letter and octave. An accidental holds to the bar line, and over it if tied."""
        pitches = {}
        for note in getattr(token, "subTokens", [token]):
            if getattr(note, "pitchName", None):
                place, natural, alteration = _spelling(note.pitchName)
                if note.accidentalDisplayStatus:
                    accidentals[place[0]] = alteration
                alteration = accidentals.get(place[0], self.signature.get(place[0], alteration))
                is_held = place in self.tied and not note.accidentalDisplayStatus
                pitches[place] = self.tied[place] if is_held else natural + alteration
        return pitches


def _read_voice(header: list[str], voice: Voice, track: int) -> list[Bar]:
    reader = _Reader(track, _transposition(voice.settings))
    bars: list[Bar] = []
    upcoming, line, is_open = Bar(), "|", False  # what the bar lines so far say of the next bar
    for text, tokens in zip(voice.bars, _tokens(header, voice.bars), strict=True):
        bar = reader.read_bar(tokens)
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
    closes, opens = shape.startswith(":") or ":|" in shape, shape.endswith(":")
    is_double = any(double in shape for double in ("||", "|]", "[|"))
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


def _tokens(header: list[str], bars: list[BarText]) -> Iterator[list[Any]]:
    """Yield music21's tokens for each bar."""
    if not any(line.startswith("\nL:") for line in header):
        meter = next((_meter(line[3:].strip()) for line in header if line[1] == "M"), None)
        header = [f"L:1/{16 if meter and meter.bar_steps < 72 else 8}\n", *header]
    body = " | ".join(" ".join(bar.sounds) for bar in bars)
    text = re.sub(r"(?m)^K:(?![A-H]).*", "", "K:C\n" + "".join(header) + body + " | \n")
    handler = abcFormat.ABCHandler()
    handler.tokenize(text)
    # music21 ignores a broken rhythm that a tie stands next to, so the ties are applied here.
    latest = None
    for token in handler.tokens:
        if isinstance(token, abcFormat.ABCNote):
            latest = token
        elif isinstance(token, abcFormat.ABCTie) and latest:
            latest.tie = "start"
    handler.tokens = [token for token in handler.tokens if not isinstance(token, abcFormat.ABCTie)]
    handler.tokenProcess()
    tokens: list[Any] = []
    for token in handler.tokens:
        if isinstance(token, abcFormat.ABCBar):
            yield tokens
            tokens = []
        else:
            tokens.append(token)


def _transposition(settings: str) -> int:
    """Return the semitones between written and sounding pitch that a V: or K: field sets."""
    octaves = re.search(r"octave=([+-]?\d)|[a-z]([+-])8\b", settings)
    semitones = re.search(r"transpose=([+-]?\d{1,2})", settings)
    shift = 12 * int(octaves[1] or f"{octaves[2]}1") if octaves else 0
    return shift + (int(semitones[1]) if semitones else 0)


@functools.lru_cache(maxsize=1024)
def _spelling(name: str) -> tuple[str, int, int]:
    spelled = pitch.Pitch(name)
    alteration = int(spelled.alter)
    return f"{spelled.step}{spelled.octave}", int(spelled.ps) - alteration, alteration


@functools.lru_cache(maxsize=1024)
def _meter(text: str) -> Meter | None:
    token = abcFormat.ABCMetadata(f"M:{text}")
    token.preParse()
    return meter_of(token.getTimeSignatureObject())


@functools.lru_cache(maxsize=1024)
def _chord(quoted: str) -> Chord | None:
    name, slash, bass = quoted.strip('"').partition("/")
    try:
        symbol = common.cleanedFlatNotation(name + slash + bass.capitalize())
        return chord_of(harmony.ChordSymbol(symbol))
    except (ValueError, exceptions21.Music21Exception):
        return None  # words that only look like a chord

"""A Piece as MusicXML, through music21."""

# mypy: allow-untyped-calls

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import replace
from xml.etree import ElementTree

from music21 import bar as barlines
from music21 import clef, harmony, instrument, layout, metadata, stream, tempo
from music21.key import KeySignature
from music21.meter.base import TimeSignature
from music21.musicxml.m21ToXml import ScoreExporter

from musicrnn.errors import UnreadableError
from musicrnn.piece import STEPS_PER_QUARTER, Chord, Key, Piece
from musicrnn.rendering.music import printable
from musicrnn.rendering.notation.bars import Bar, Names, fill_measure, quarters, stems_in
from musicrnn.rendering.notation.spelling import spell
from musicrnn.rendering.notation.staves import (
    Player,
    Staff,
    clef_for_bar,
    lay_out,
    without_accompaniment,
)

MAX_NOTES = 20_000
MAX_BARS = 2_000
_MAX_NAME = 24  # characters of a part's name, which takes its room from the first line
_KINDS = {
    "": "major", "m": "minor", "dim": "diminished", "aug": "augmented",
    "sus2": "suspended-second", "sus4": "suspended-fourth", "7": "dominant-seventh",
    "maj7": "major-seventh", "m7": "minor-seventh", "m7b5": "half-diminished-seventh",
    "dim7": "diminished-seventh", "6": "major-sixth", "m6": "minor-sixth",
    "7sus4": "suspended-fourth-seventh",
}  # fmt: skip


def musicxml(piece: Piece) -> str:
    """Return the score. A note's id is `note-ONSET-END-N`, in steps."""
    shown = without_accompaniment(piece)
    if len(shown.notes) > MAX_NOTES or len(piece.measures) > MAX_BARS:
        raise UnreadableError(
            f"too long for a score: {len(shown.notes):,} notes in {piece.bars:,} bars, and the"
            f" limits are {MAX_NOTES:,} and {MAX_BARS:,}. Split the piece, or write .png."
        )
    root = ScoreExporter(_score(piece, shown), makeNotation=False).parse()
    # music21 names itself as the composer, and the date would make each run's file differ.
    for parent in root.findall("identification"):
        root.remove(parent)
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="utf-8"?>\n' + ElementTree.tostring(root, "unicode")


def _score(piece: Piece, shown: Piece) -> stream.Score:
    players = lay_out(shown)
    bars = _bars(piece, players)
    names = Names(piece.key, spell(shown), itertools.count())
    score = stream.Score()
    score.metadata = metadata.Metadata(title=printable(piece.title) or "Untitled")
    for number, player in enumerate(players, start=1):
        parts = [_staff(piece, staff, bars, names, len(player.staves)) for staff in player.staves]
        for part in parts:
            part.insert(0, _instrument(player, number))
            score.insert(0, part)
        if len(parts) > 1:
            score.insert(0, layout.StaffGroup(parts, symbol="brace", barTogether=True))
        if number == 1:
            measures = list(parts[0].getElementsByClass(stream.Measure))
            measures[0].insert(0, _tempo_mark(piece))
            _add_chords(piece, measures, bars)
    return score


def _bars(piece: Piece, players: list[Player]) -> list[Bar]:
    """A pickup is written without its silence, and the last bar gives up as much if it can."""
    signatures = {meter: TimeSignature(str(meter)) for meter in {m for _, m in piece.measures}}
    bars = [Bar(on, meter, 0, meter.bar_steps, signatures[meter]) for on, meter in piece.measures]
    first = piece.notes[0].onset_steps
    start = first - first % (3 if first % 3 == 0 else 24 if first % 8 == 0 else 12)
    if piece.has_pickup and min(piece.meter.beat_steps, bars[0].end / 2) <= start < bars[0].end:
        bars[0] = replace(bars[0], start=start)
        voices = (voice for player in players for staff in player.staves for voice in staff.voices)
        last = max(voice[-1].end_steps for voice in voices if voice) - bars[-1].onset_steps
        if last <= start and bars[-1].meter == piece.meter and not piece.loop:
            bars[-1] = replace(bars[-1], end=start)
    return bars


def _staff(piece: Piece, staff: Staff, bars: list[Bar], names: Names, staves: int) -> stream.Part:
    part = stream.PartStaff() if staves > 1 else stream.Part()
    measures, current = [], staff.clef
    for index, bar in enumerate(bars):
        measure = stream.Measure(number=index + 1 - piece.has_pickup)
        if bar.end - bar.start < bar.meter.bar_steps:
            measure.paddingLeft = quarters(bar.start)
            measure.paddingRight = quarters(bar.meter.bar_steps - bar.end)
            measure.showNumber = stream.enums.ShowNumber.NEVER
        pitches = [n.pitch for v in staff.voices for stem in stems_in(v, bar) for n in stem.notes]
        wanted = (
            clef_for_bar(pitches, current, staff.clef)
            if staves > 1 and not staff.singers
            else current
        )
        if not index or wanted != current:
            measure.insert(0, clef.clefFromString(current := wanted))
        if not index and staff.clef != "percussion":
            measure.insert(0, _key_signature(piece.key))
        if not index or bar.meter != bars[index - 1].meter:
            measure.insert(0, TimeSignature(str(bar.meter)))
        fill_measure(measure, staff, bar, names)
        measures.append(measure)
    measures[-1].rightBarline = barlines.Repeat("end") if piece.loop else barlines.Barline("final")
    part.append(measures)
    return part


def _key_signature(key: Key) -> KeySignature:
    with_mode: KeySignature = KeySignature(key.sharps).asKey(key.mode)
    return with_mode


def _instrument(player: Player, number: int) -> instrument.Instrument:
    result = instrument.UnpitchedPercussion() if player.part.is_drum else instrument.Instrument()
    result.partId, result.instrumentId = f"P{number}", f"P{number}-I"
    result.partName = result.instrumentName = (
        printable(player.part.name)[:_MAX_NAME] or f"Part {number}"
    )
    result.partAbbreviation = result.instrumentAbbreviation = None
    result.midiProgram = player.part.program
    return result


def _tempo_mark(piece: Piece) -> tempo.MetronomeMark:
    """Count in the felt beat, such as a dotted quarter in 6/8."""
    beat = max(piece.meter.beat_steps, STEPS_PER_QUARTER) / STEPS_PER_QUARTER
    mark = tempo.MetronomeMark(number=max(round(piece.tempo_bpm / beat), 1), referent=beat)
    mark.placement = "above"  # type: ignore[assignment]
    return mark


def _add_chords(piece: Piece, measures: Sequence[stream.Measure], bars: list[Bar]) -> None:
    index, last = 0, None
    for step, chord in piece.chords:
        while index + 1 < len(bars) and bars[index + 1].onset_steps <= step:
            index += 1
        bar = bars[index]
        if chord != last and step < bar.onset_steps + bar.end:
            offset = quarters(max(step - bar.onset_steps - bar.start, 0))
            measures[index].voices[0].insert(offset, _chord_symbol(chord, piece.key))
        last = chord


def _chord_symbol(chord: Chord, key: Key) -> harmony.ChordSymbol:
    root, bass = (key.spell(p).replace("b", "-") for p in (chord.root, chord.bass or 0))
    symbol = harmony.ChordSymbol(
        root=root, bass=root if chord.bass is None else bass, kind=_KINDS[chord.quality]
    )
    symbol.chordKindStr = chord.quality
    return symbol

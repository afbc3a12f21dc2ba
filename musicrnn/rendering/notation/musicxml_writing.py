"""A Piece as MusicXML, through music21."""

# mypy: allow-untyped-calls

from __future__ import annotations

import itertools
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from xml.etree import ElementTree

from music21 import bar as barlines
from music21 import clef, expressions, harmony, instrument, layout, metadata, stream, tempo
from music21.dynamics import Dynamic
from music21.key import KeySignature
from music21.meter.base import TimeSignature
from music21.musicxml.m21ToXml import ScoreExporter

from musicrnn.analysis.style.profile import HANDS
from musicrnn.errors import UnreadableError
from musicrnn.formats.performing import channels
from musicrnn.parsing.instruments import instrument_name
from musicrnn.piece import STEPS_PER_QUARTER, Chord, Key, Meter, Note, Part, Piece, without_repeats
from musicrnn.rendering.music import printable
from musicrnn.rendering.notation.expression import dynamics, tempo_word
from musicrnn.rendering.notation.measures import Bar, Names, fill_measure, quarters, stems_in
from musicrnn.rendering.notation.rhythm import readable
from musicrnn.rendering.notation.sounds import instrument_sound, short_name
from musicrnn.rendering.notation.spelling import Spelled, spell
from musicrnn.rendering.notation.staves import (
    Player,
    Staff,
    clef_for_bar,
    lay_out,
    without_accompaniment,
)
from musicrnn.rendering.notation.xml_extras import (
    add_graces,
    add_syllable,
    join_tempo_words,
    set_chord_kind,
    set_kit,
    set_slashes,
    set_sound,
)

MAX_NOTES = 150_000  # which is 250 a second for ten minutes
MAX_BARS = 4_000
_MAX_NAME = 32  # characters of a part's name, which takes its room from the first line
_FEW_PLAYERS = 4
_MIDDLE_LINE = 71  # of the treble staff
_TEMPO_STEP = 0.03  # the least change of tempo that is marked


def musicxml(piece: Piece) -> str:
    """Return the score. A note's id is `note-ONSET-END-N`, in steps. A chart has slashes."""
    is_chart = not piece.notes
    piece = _with_slashes(piece) if is_chart else piece
    shown = without_accompaniment(piece)
    if len(shown.notes) > MAX_NOTES or len(piece.measures) > MAX_BARS:
        raise UnreadableError(
            f"too long for a score: {len(shown.notes):,} notes in {piece.bars:,} bars, and the"
            f" limits are {MAX_NOTES:,} and {MAX_BARS:,}. Split the piece, or write .png."
        )
    shown = readable(piece.with_notes(shown.notes))
    players = lay_out(shown)
    names = Names(_spellings(shown), itertools.count(), {})
    score = _score(shown, players, names)
    root = ScoreExporter(score, makeNotation=False).parse()
    for symbol in root.iter("harmony"):
        set_chord_kind(symbol)
    for player, entry, part in zip(
        players, root.iter("score-part"), root.iter("part"), strict=True
    ):
        if player.part.is_drum:
            set_kit(entry, part, names.heads)
        else:
            name = instrument_name(player.part.program)
            set_sound(entry, name, instrument_sound(player.part.program, name))
        join_tempo_words(part)
        if is_chart:
            set_slashes(part)
    _add_lyrics_and_graces(root, shown, names)
    # music21 names itself as the composer, and the date would make each run's file differ.
    for parent in root.findall("identification"):
        root.remove(parent)
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="utf-8"?>\n' + ElementTree.tostring(root, "unicode")


def _with_slashes(chart: Piece) -> Piece:
    beats = (
        (line + start, end - start)
        for line, meter in chart.measures
        for start, end in itertools.pairwise([*meter.beats, meter.bar_steps])
    )
    notes = tuple(Note(step, length, _MIDDLE_LINE) for step, length in beats)
    return replace(chart, notes=notes, parts=(Part("Chords"),))


def _add_lyrics_and_graces(root: ElementTree.Element, piece: Piece, names: Names) -> None:
    """Each goes to the last head that began by then, give or take what the rhythm was moved."""
    heads: dict[int, dict[int, tuple[ElementTree.Element, ElementTree.Element]]] = defaultdict(dict)
    for measure in root.iter("measure") if piece.lyrics or piece.graces else ():
        for element in measure.iter("note"):
            if note := names.heads.get(element.get("id", "")):
                heads[note.part].setdefault(note.onset_steps, (measure, element))
    onsets = {part: sorted(its) for part, its in heads.items()}

    def head_at(step: int, part: int) -> tuple[ElementTree.Element, ElementTree.Element]:
        nearest = onsets[part][max(bisect_right(onsets[part], step + 3) - 1, 0)]
        return heads[part].get(step) or heads[part][nearest]

    sung: dict[tuple[int, ElementTree.Element], str] = {}
    for step, part, text in (lyric for lyric in piece.lyrics if lyric[1] in heads):
        place = part, head_at(step, part)[1]
        sung[place] = f"{sung.get(place, '')} {printable(text)}".replace("- ", "").strip()
    last = defaultdict[int, str](str)
    for (part, element), text in sung.items():
        add_syllable(element, text, follows_hyphen=last[part].endswith("-"))
        last[part] = text
    for step, part, pitches in (grace for grace in piece.graces if grace[1] in heads):
        add_graces(*head_at(step, part), pitches, piece.key_at(step))


def _spellings(piece: Piece) -> dict[Note, Spelled]:
    """Spell each note in the key of its bar."""
    keys = [piece.key_at(onset) for onset, _ in piece.measures]
    notes: dict[tuple[Key, int], list[Note]] = defaultdict(list)
    for note in piece.notes:
        key = keys[bisect_right(piece.bar_lines, note.onset_steps) - 1]
        notes[key, key.sharps].append(note)
    passages = (replace(piece, notes=tuple(in_key), key=key) for (key, _), in_key in notes.items())
    return {note: name for passage in passages for note, name in spell(passage).items()}


def _score(piece: Piece, players: list[Player], names: Names) -> stream.Score:
    bars = _bars(piece, players)
    channel = channels([player.part for player in players])
    score = stream.Score()
    score.metadata = metadata.Metadata(title=printable(piece.title) or "Untitled")
    for number, player in enumerate(players, start=1):
        parts = [_staff(piece, staff, bars, names, len(player.staves)) for staff in player.staves]
        for part in parts:
            sound = _instrument(player, number, channel[number - 1])
            if len(players) > _FEW_PLAYERS:  # too many to follow from the first line's names
                sound.partAbbreviation = short_name(sound.partName or "")
            part.insert(0, sound)
            score.insert(0, part)
        if len(parts) > 1:
            score.insert(0, layout.StaffGroup(parts, symbol="brace", barTogether=True))
        if number == 1:
            _add_marks(piece, list(parts[0].getElementsByClass(stream.Measure)), bars)
    return score


def _bars(piece: Piece, players: list[Player]) -> list[Bar]:
    """A pickup is written without its silence, and the last bar gives up as much if it can."""
    signatures = {meter: TimeSignature(str(meter)) for meter in {m for _, m in piece.measures}}
    bars = [
        Bar(on, meter, 0, meter.bar_steps, signatures[meter], piece.key_at(on))
        for on, meter in piece.measures
    ]
    first = piece.notes[0].onset_steps
    start = first - first % (3 if first % 3 == 0 else 24 if first % 8 == 0 else 12)
    if piece.has_pickup and min(piece.meter.beat_steps, bars[0].end / 2) <= start < bars[0].end:
        bars[0] = replace(bars[0], start=start)
        voices = (voice for player in players for staff in player.staves for voice in staff.voices)
        last = max(voice[-1].end_steps for voice in voices if voice) - bars[-1].onset_steps
        if 0 < last <= start and bars[-1].meter == piece.meter and not piece.loop:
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
        is_new_key = not index or bar.key.sharps != bars[index - 1].key.sharps
        if is_new_key and staff.clef != "percussion":
            measure.insert(0, _key_signature(bar.key))
        if not index or bar.meter != bars[index - 1].meter:
            measure.insert(0, TimeSignature(str(bar.meter)))
        if piece.loop and 0 < bar.onset_steps == piece.loop_start_steps:
            measure.leftBarline = barlines.Repeat("start")
        fill_measure(measure, staff, bar, names)
        measures.append(measure)
    measures[-1].rightBarline = barlines.Repeat("end") if piece.loop else barlines.Barline("final")
    part.append(measures)
    return part


def _key_signature(key: Key) -> KeySignature:
    with_mode: KeySignature = KeySignature(key.sharps).asKey(key.mode)
    return with_mode


def _instrument(player: Player, number: int, channel: int) -> instrument.Instrument:
    result = instrument.UnpitchedPercussion() if player.part.is_drum else instrument.Instrument()
    result.partId, result.instrumentId = f"P{number}", f"P{number}-I"
    result.partName = result.instrumentName = (
        printable(player.part.name)[:_MAX_NAME] or f"Part {number}"
    )
    result.partAbbreviation = result.instrumentAbbreviation = None
    result.midiProgram, result.midiChannel = player.part.program, channel
    return result


def _tempo_mark(tempo_bpm: float, meter: Meter, *, has_word: bool) -> tempo.MetronomeMark:
    """Count in the felt beat, such as a dotted quarter in 6/8."""
    beat = max(meter.beat_steps, STEPS_PER_QUARTER) / STEPS_PER_QUARTER
    number = max(round(tempo_bpm / beat), 1)
    mark = tempo.MetronomeMark(tempo_word(number) if has_word else None, number, beat)
    mark.placement = "above"  # type: ignore[assignment]
    return mark


def _marked_tempos(piece: Piece) -> list[tuple[int, float]]:
    """Return the tempos worth a mark: of several, those that last a bar and differ audibly."""
    changes = sorted(({0: piece.tempo_bpm} | dict(piece.tempo_changes)).items())
    marked: list[tuple[int, float]] = []
    for (step, bpm), (until, _) in itertools.pairwise([*changes, (piece.end_steps, 0.0)]):
        lasts = until - step >= piece.meter.bar_steps
        if lasts and (not marked or abs(bpm / marked[-1][1] - 1) > _TEMPO_STEP):
            marked.append((step, bpm))
    if not marked or marked[0][0] > piece.meter.bar_steps:  # rubato from the start
        return without_repeats([(0, piece.tempo_bpm), *marked])
    return [(0, marked[0][1]), *marked[1:]]


def _add_marks(piece: Piece, measures: Sequence[stream.Measure], bars: list[Bar]) -> None:
    """Put the tempos, the names of sections and the chord symbols over a staff."""

    def place(step: int) -> tuple[stream.Measure, Bar, Fraction]:
        index = max(bisect_right(bars, step, key=lambda bar: bar.onset_steps) - 1, 0)
        bar = bars[index]
        return measures[index], bar, quarters(max(step - bar.onset_steps - bar.start, 0))

    is_for_hands = tuple(part.name for part in piece.parts) == HANDS
    for step, bpm in _marked_tempos(piece):
        measure, bar, offset = place(step)
        measure.insert(offset, _tempo_mark(bpm, bar.meter, has_word=is_for_hands))
    for step, name in dynamics(piece) if is_for_hands else ():
        measure, _, offset = place(step)
        measure.insert(offset, mark := Dynamic(name))
        mark.placement = "below"
    for step, name in piece.sections:
        measure, _, offset = place(step)
        measure.insert(offset, expressions.RehearsalMark(printable(name)[:_MAX_NAME]))
    for step, chord in without_repeats(piece.symbols) if not is_for_hands else ():
        measure, bar, offset = place(step)
        if step < bar.onset_steps + bar.end:
            measure.voices[0].insert(offset, _chord_symbol(chord, bar.key))


def _chord_symbol(chord: Chord, key: Key) -> harmony.ChordSymbol:
    """The kind is set later, from the text."""
    root, bass = (key.spell(p).replace("b", "-") for p in (chord.root, chord.bass or 0))
    symbol = harmony.ChordSymbol(root=root, bass=root if chord.bass is None else bass, kind="major")
    symbol.chordKindStr = chord.quality
    return symbol

"""MusicXML, kern and ABC, read through music21."""

from __future__ import annotations

import bisect
import contextlib
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar
from xml.etree import ElementTree

from music21 import converter, instrument, stream
from music21.musicxml.xmlToM21 import MusicXMLImporter

from musicrnn.errors import UnreadableError
from musicrnn.formats.abc_text import split_tunes
from musicrnn.formats.abc_tunes import read_abc
from musicrnn.formats.layout import lay_out
from musicrnn.formats.limits import MAX_FILE_BYTES, MAX_TEXT_BYTES, check_notes, check_size
from musicrnn.formats.performing import TICKS_PER_STEP
from musicrnn.formats.repeats import Bar, WrittenNote, signs_in
from musicrnn.formats.symbols import chord_of, key_of, meter_of, ticks_of
from musicrnn.piece import Part, Recording

_Source = TypeVar("_Source")
_Loudness = list[tuple[tuple[int, int], int]]  # the bar and tick of each mark, and its velocity
_VELOCITIES = {
    "pppp": 20, "ppp": 26, "pp": 36, "p": 49, "fp": 49, "mp": 64, "mf": 80, "f": 96, "ff": 112,
    "fff": 124, "ffff": 127,
}  # fmt: skip
_CHOIR = 52


def read_scores(data: bytes, suffix: str) -> list[Recording | UnreadableError]:
    """Return each tune of a score file, or why it cannot be read."""
    if suffix in (".musicxml", ".mxl", ".xml"):
        return [_attempt(_read_musicxml, data, "MusicXML")]
    check_size(len(data), MAX_TEXT_BYTES)
    text = "\n".join(data.decode("utf-8-sig", "replace").splitlines())
    if suffix == ".abc":
        return [_attempt(read_abc, tune, "ABC") for tune in split_tunes(text)]
    return [_attempt(_read_kern, tune, "kern") for tune in _split_kern(text)]


def _attempt(
    read: Callable[[_Source], Recording], source: _Source, kind: str
) -> Recording | UnreadableError:
    try:
        with warnings.catch_warnings(), contextlib.redirect_stderr(io.StringIO()):
            warnings.simplefilter("ignore")  # music21's remarks are about engraving
            return read(source)
    except UnreadableError as error:
        return error
    except Exception as error:  # music21 raises every kind of error on a damaged score
        cause = " ".join(str(error).split())[:80] or type(error).__name__
        return UnreadableError(f"not readable as {kind} ({cause}). Correct or export it again.")


def _read_musicxml(data: bytes) -> Recording:
    if data.startswith(b"PK"):
        data = _unpack(data)
    check_notes(data.count(b"</note>"))
    root = ElementTree.fromstring(data.lstrip())
    if root.tag != "score-partwise":
        raise UnreadableError("not a MusicXML score in parts. Export it again as MusicXML.")
    _check_counts(beats.text or "" for beats in root.iter("beats"))
    _check_counts(ending.get("number", "") for ending in root.iter("ending"))
    importer: Any = MusicXMLImporter()  # type: ignore[no-untyped-call]
    importer.xmlRootToScore(root, importer.stream)
    return _recording(importer.stream)


def _check_counts(texts: Iterable[str]) -> None:
    """music21 builds an object for each beat of a meter and each turn of an ending."""
    for text in texts:
        if re.search(r"\d{3}", text):
            raise UnreadableError(f'"{text[:20]}" is too many beats or repeats. Correct it.')


def _unpack(data: bytes) -> bytes:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_size(sum(item.file_size for item in archive.infolist()), MAX_FILE_BYTES, "unpacks to")
        names = [n for n in archive.namelist() if n.lower().endswith("xml") and "META-INF" not in n]
        if "META-INF/container.xml" in archive.namelist():
            with archive.open("META-INF/container.xml") as container:
                listing = ElementTree.fromstring(container.read(MAX_FILE_BYTES))
            listed = (item.get("full-path") for item in listing.iter())
            names = [name for name in listed if name in archive.namelist() and name] + names
        if not names:
            raise UnreadableError("an archive with no score in it. Export it again as MusicXML.")
        with archive.open(names[0]) as score:
            return score.read(MAX_FILE_BYTES)  # the size that an archive states may be false


def _split_kern(text: str) -> list[str]:
    """Cut before each line that opens spines, but for the first."""
    starts = [match.start() for match in re.finditer(r"(?m)^\*\*", text)][1:]
    return [text[a:b] for a, b in zip([0, *starts], [*starts, len(text)], strict=True)]


def _read_kern(text: str) -> Recording:
    if "**kern" not in text:
        raise UnreadableError("has no **kern spine. Save it as Humdrum kern, in UTF-8.")
    check_notes(len(re.findall(r"\d\.*[a-gA-G]", text)))
    _check_counts(re.findall(r"\*M(\d[\d+]*)", text))
    lines = (line.rstrip() for line in text.split("\n"))
    return _recording(converter.parseData("\n".join(filter(None, lines)), format="humdrum"))


def _recording(score: Any) -> Recording:
    staves = list(score.parts)
    measures = [list(staff.getElementsByClass(stream.Measure)) or [staff] for staff in staves]
    bars = [Bar() for _ in range(max(map(len, measures), default=0))]
    loudness = _loudness(staves, measures)
    parts: list[Part] = []
    for staff, line, marks in zip(staves, measures, loudness, strict=True):
        part, semitones = _part(staff, staves)
        is_divided = _is_divided(line)
        for number, (bar, measure) in enumerate(zip(bars, line, strict=False)):
            _read_marks(bar, measure)
            for voice, source in enumerate([measure, *measure.voices]):
                track = len(parts) + (is_divided and voice > 1)
                for element in source.notes:
                    start = ticks_of(source.elementOffset(element) + (voice and source.offset))
                    place = bisect.bisect_right(marks, ((number, start), 128))
                    velocity = marks[place - 1][1] if place else 80
                    _read_note(
                        bar, element, WrittenNote(start, 0, semitones, track, False, velocity)
                    )
        parts += [part] * (1 + is_divided)
        _read_endings(bars, line, score)
    _carry(bars)
    for bar in bars:  # a hidden rest or a misplaced word does not lengthen a bar
        full = bar.meter.bar_steps * TICKS_PER_STEP if bar.meter else bar.ticks
        bar.ticks = min(bar.ticks, max([full, *(note.end_tick for note in bar.notes)]))
    return lay_out(bars, parts, _title(score.metadata))


def _title(metadata: Any) -> str:
    """Prefer a song's title to its cycle's. music21 writes a file's name where it had none."""
    titles = (metadata.movementName, metadata.bestTitle) if metadata else ()
    return next(
        (str(title) for title in titles if title and not re.search(r"\.\w*xml?$|\.mxl$", title)), ""
    )


def _part(staff: Any, staves: Sequence[Any]) -> tuple[Part, int]:
    """Return who plays a staff, and how far above the written pitch it sounds."""
    player = staff.getInstrument(returnDefault=True)
    name = " ".join((staff.partName or player.instrumentName or "").split())
    siblings = [other for other in staves if _player_id(other) == _player_id(staff)]
    is_sung = any(note.lyrics for note in staff.recurse().notes)
    if is_sung and len(siblings) == 1 and "voice" not in name.lower():
        name = f"{name} (voice)" if name else "Voice"
    elif len(siblings) > 1:
        name = f"{name} {'upper' if siblings[0] is staff else 'lower'}".strip()
    is_written = player.transposition is not None and staff.atSoundingPitch is False
    is_drum = isinstance(player, instrument.UnpitchedPercussion)
    program = _CHOIR * is_sung if player.midiProgram is None else player.midiProgram
    part = Part(name, 0 if is_drum else program % 128, is_drum)
    return part, int(player.transposition.semitones) if is_written else 0


def _player_id(staff: Any) -> str:
    return (
        str(staff.id).split("-Staff")[0] if isinstance(staff, stream.PartStaff) else str(id(staff))
    )


def _is_divided(measures: Sequence[Any]) -> bool:
    """Say whether two singers share a staff, as in a hymn book."""
    sounding = [measure for measure in measures if measure.recurse().notes.first() is not None]
    shared = sum(
        len(measure.voices) == 2 and not any(n.isChord for v in measure.voices for n in v.notes)
        for measure in sounding
    )
    return shared > 0.8 * len(sounding)


def _loudness(staves: Sequence[Any], measures: Sequence[Sequence[Any]]) -> list[_Loudness]:
    """Return each staff's dynamics: its player's, or the others' if that has none."""
    marks: dict[str, _Loudness] = {}
    for staff, line in zip(staves, measures, strict=True):
        marks.setdefault(_player_id(staff), []).extend(
            ((number, ticks_of(mark.offset)), _VELOCITIES[mark.value])
            for number, measure in enumerate(line)
            for mark in measure.recurse().getElementsByClass("Dynamic")
            if mark.value in _VELOCITIES
        )
    fullest = max(marks.values(), key=len, default=[])
    return [sorted(marks[_player_id(staff)] or fullest) for staff in staves]


def _read_note(bar: Bar, element: Any, blank: WrittenNote) -> None:
    """Add a note, chord or chord symbol. The pitch of `blank` is the part's transposition."""
    if "Harmony" in element.classes:
        if "ChordSymbol" in element.classes and (chord := chord_of(element)):
            bar.chords.append((blank.start_tick, chord))
        return
    end = blank.start_tick + ticks_of(element.quarterLength)
    for note in getattr(element, "notes", [element]) if end > blank.start_tick else ():
        if note.isNote:
            pitch = round(note.pitch.ps) + blank.pitch
        else:
            pitch = getattr(note.getInstrument(returnDefault=True), "percMapPitch", None) or 38
        is_tied = note.tie is not None and note.tie.type in ("start", "continue")
        bar.notes.append(blank._replace(end_tick=end, pitch=pitch, is_tied=is_tied))


def _read_marks(bar: Bar, measure: Any) -> None:
    bar.ticks = max(bar.ticks, ticks_of(measure.highestTime))
    for mark in measure.recurse().getElementsNotOfClass("GeneralNote"):
        if "Repeat" in mark.classes and mark.direction == "start":
            bar.opens_repeat = True
        elif "Repeat" in mark.classes:
            bar.times = max(mark.times or 2, 2)
        elif "Barline" in mark.classes:
            bar.ends_section |= mark.type != "regular" and mark is not measure.leftBarline
        elif "RepeatExpression" in mark.classes:
            bar.signs |= signs_in(mark.getText() or "")
        elif "TextExpression" in mark.classes:
            bar.signs |= signs_in(mark.content or "")
        elif "TimeSignature" in mark.classes:
            bar.meter = bar.meter or meter_of(mark)
        elif "KeySignature" in mark.classes and mark.sharps is not None:
            bar.key = key_of(mark.sharps, getattr(mark, "mode", None))
        elif "MetronomeMark" in mark.classes and (mark.number or mark.numberSounding):
            bar.tempo_bpm = bar.tempo_bpm or mark.getQuarterBPM()


def _read_endings(bars: Sequence[Bar], measures: Sequence[Any], score: Any) -> None:
    numbers = {id(measure): number for number, measure in enumerate(measures)}
    for bracket in score.spannerBundle.getByClass("RepeatBracket"):
        spanned = [numbers[id(m)] for m in bracket.getSpannedElements() if id(m) in numbers]
        for bar in bars[min(spanned) : max(spanned) + 1] if spanned else ():
            bar.endings = frozenset(filter(None, bracket.numberRange))


def _carry(bars: Sequence[Bar]) -> None:
    """Let a meter, key or tempo hold until the next, so that it is right after any jump."""
    for before, bar in zip(bars, bars[1:], strict=False):
        bar.meter = bar.meter or before.meter
        bar.key = bar.key or before.key
        bar.tempo_bpm = bar.tempo_bpm or before.tempo_bpm

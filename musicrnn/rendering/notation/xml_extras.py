"""What music21 does not write validly or at all: chord kinds, sounds, lyrics, grace notes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from copy import deepcopy
from itertools import pairwise
from xml.etree.ElementTree import Element, SubElement

from musicrnn.formats.musicxml_signs import QUALITIES
from musicrnn.piece import DRUM_CHANNEL, NO_CHORD, Key, Note
from musicrnn.qualities import intervals
from musicrnn.rendering.notation.sounds import DRUM_NAMES, KIT_SOUND
from musicrnn.rendering.notation.spelling import signature_sharps

# The kinds that the standard has, by their notes.
_KINDS = {
    frozenset(intervals(quality)): kind
    for kind, quality in reversed(QUALITIES.items())
    if kind not in ("suspended-fourth-seventh", "augmented-ninth", "dominant-11th")
}
_DEGREES = {
    1: (9, -1), 2: (9, 0), 3: (9, 1), 4: (3, 0), 5: (11, 0), 6: (11, 1), 7: (5, 0), 8: (13, -1),
    9: (13, 0), 10: (7, 0), 11: (7, 1),
}  # fmt: skip
_ACCIDENTALS = {-2: "flat-flat", -1: "flat", 0: "natural", 1: "sharp", 2: "double-sharp"}


def _add(parent: Element, **children: object) -> None:
    for name, text in children.items():
        SubElement(parent, name.replace("_", "-")).text = str(text)


def set_chord_kind(harmony: Element) -> None:
    """Give a chord symbol the kind and degrees of the quality that its text names."""
    place, kind = next((i, child) for i, child in enumerate(harmony) if child.tag == "kind")
    if kind.get("text") == NO_CHORD.quality:
        kind.text = "none"
        for step in harmony.iter("root-step"):
            step.set("text", "")
        return
    tones = set(intervals(kind.get("text", "")))
    changed = next((tone for tone in (6, 8) if tone in tones and 7 not in tones), None)
    plain = tones if frozenset(tones) in _KINDS else tones - {changed} | {7}
    simpler = max(_KINDS, key=lambda known: (known <= plain, len(known), bool(known & {3, 4})))
    kind.text = _KINDS[simpler]
    degrees = [(*_DEGREES[tone], "add") for tone in sorted(tones - simpler) if tone != changed]
    if 7 in simpler - tones:
        degrees.append((5, changed - 7, "alter") if changed else (5, 0, "subtract"))
    place += 1 + sum(child.tag in ("inversion", "bass") for child in harmony)
    for value, alter, action in reversed(degrees):
        degree = Element("degree", {"print-object": "no"})  # the kind's text shows it
        _add(degree, degree_value=value, degree_alter=alter, degree_type=action)
        harmony.insert(place, degree)


def set_kit(entry: Element, part: Element, heads: Mapping[str, Note]) -> None:
    """Make an instrument of each drum that a part plays. `heads` are by the id of the note."""
    played = {
        note: heads[note.get("id", "")].pitch
        for note in part.iter("note")
        if note.get("id") in heads
    }
    ids = {key: f"{entry.get('id')}-D{key}" for key in sorted(set(played.values()))}
    for old in [child for child in entry if child.tag.endswith("-instrument")]:
        entry.remove(old)
    for key, name in ids.items():
        _add(
            SubElement(entry, "score-instrument", id=name),
            instrument_name=DRUM_NAMES.get(key, "Percussion"),
            instrument_sound=KIT_SOUND,
        )
    for key, name in ids.items():
        sound = SubElement(entry, "midi-instrument", id=name)
        _add(sound, midi_channel=DRUM_CHANNEL + 1, midi_program=1, midi_unpitched=key + 1)
    for note, key in played.items():
        place = next(i for i, child in enumerate(note) if child.tag == "duration")
        note.insert(place + 1, Element("instrument", id=ids[key]))


def set_sound(entry: Element, name: str, sound: str) -> None:
    for player in entry.iter("score-instrument"):
        player[:] = []
        _add(player, instrument_name=name, instrument_sound=sound)


def join_tempo_words(part: Element) -> None:
    """music21 writes a tempo's word apart from its number, and it would be set under the staff."""
    for measure in part.iter("measure"):
        for first, second in pairwise(measure.findall("direction")):
            if first.find(".//metronome") is not None and second.find(".//words") is not None:
                for words in second.iter("words"):
                    words.text, words.attrib = f"{words.text} ", {"font-weight": "bold"}
                first[:0] = second.findall("direction-type")
                measure.remove(second)


def set_slashes(part: Element) -> None:
    for note in part.iter("note"):
        for old in [*note.iterfind("stem"), *note.iterfind("beam"), *note.iterfind("accidental")]:
            note.remove(old)
        _add(note, stem="none", notehead="slash")


def add_syllable(note: Element, text: str, *, follows_hyphen: bool) -> None:
    kinds = ("single", "begin", "end", "middle")
    syllabic = kinds[2 * follows_hyphen + text.endswith("-")]
    _add(SubElement(note, "lyric", number="1"), syllabic=syllabic, text=text.removesuffix("-"))


def add_graces(measure: Element, note: Element, pitches: Sequence[int], key: Key) -> None:
    """Put small notes before a note, or before the chord that it is in."""
    place = list(measure).index(note)
    while measure[place].find("chord") is not None:
        place -= 1
    for pitch in reversed(pitches):
        letter, signs = key.spell(pitch)[0], key.spell(pitch)[1:]
        sharps = signs.count("#") - signs.count("b")
        grace = Element("note")
        SubElement(grace, "grace", slash="yes" if len(pitches) == 1 else "no")
        _add(
            SubElement(grace, "pitch"), step=letter, alter=sharps, octave=(pitch - sharps) // 12 - 1
        )
        grace.extend(map(deepcopy, note.iterfind("voice")))
        _add(grace, type="eighth" if len(pitches) == 1 else "16th")
        if sharps != signature_sharps(key, letter):
            _add(grace, accidental=_ACCIDENTALS[sharps])
        grace.extend(map(deepcopy, note.iterfind("staff")))
        measure.insert(place, grace)

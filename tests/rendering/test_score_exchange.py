"""Our MusicXML as others read it: MuseScore, the schema's list of chord kinds, and ourselves."""

import json
import os
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import music21
import pytest
from known_tunes import WASHERWOMAN, tune

import musicrnn
from musicrnn.analysis.tidy import tidy
from musicrnn.formats.midi import read_midi
from musicrnn.formats.musicxml import read_musicxml
from musicrnn.piece import Chord, Key, Meter, Note, Part, Piece
from musicrnn.qualities import CHORD_QUALITIES
from musicrnn.rendering.notation.engraving import score_svg
from musicrnn.rendering.notation.musicxml_writing import musicxml

MUSESCORE = shutil.which("musescore3") or shutil.which("mscore3")


def part(number, pitches, lengths, times=4):
    notes, step = [], 0
    for chord, length in list(zip(pitches, lengths, strict=True)) * times:
        tones = chord if isinstance(chord, tuple) else (chord,)
        notes += [Note(step, length, pitch, number) for pitch in tones]
        step += length
    return notes


MELODY = Piece(tuple(tune(WASHERWOMAN, 60)), Key(7), Meter(6, 8), chords=((72, Chord(7, "7sus4")),))
VOICES = [(70, 72, 74), (65, 69, 65), (62, 60, 58), (46, 53, 47)]
HYMN = Piece(
    tuple(note for i, line in enumerate(VOICES) for note in part(i, line, [48, 24, 24])),
    Key(10),
    parts=(Part("", 52),) * 4,
)
RIGHT = part(0, [76, 75, 76, (67, 72), 71], [8, 8, 8, 36, 12])
PIANO = Piece(
    (*RIGHT, *part(1, [36, (52, 55, 58)], [24, 48]), Note(288, 144, 72), Note(288, 144, 48, 1)),
    meter=Meter(3, 4),
    parts=(Part(), Part()),
)
PROGRAMS = (73, 68, 71, 56, 65, 40, 41, 25, 60, 57, 42, 33)
LINES = [part(i, [84 - 4 * i, 86 - 4 * i, 83 - 4 * i], [36, 12, 48]) for i in range(12)]
KIT = part(12, [(36, 42, 49), 42, (38, 40, 46), (45, 54), (36, 51), (37, 44)], [12] * 4 + [24] * 2)
BAND = Piece(
    tuple(note for line in (*LINES, KIT) for note in line),
    parts=(*(Part(f"Player {p}", p) for p in PROGRAMS), Part("Drums", 0, True)),
    chords=tuple((12 * i, Chord(i % 12, name)) for i, name in enumerate(CHORD_QUALITIES)),
    key_changes=((0, Key()), (192, Key(3))),
    tempo_changes=((0, 100.0), (144, 140.0), (288, 80.0)),
    length_steps=96 * 6,
)
PIECES = {"melody": MELODY, "hymn": HYMN, "piano": PIANO, "band": BAND}


def expected(piece):
    """Onsets from the first, lengths and pitches. A drum's stroke has no length."""
    first = piece.notes[0].onset_steps
    return sorted(
        (n.onset_steps - first, 0 if piece.parts[n.part].is_drum else n.length_steps, n.pitch)
        for n in piece.notes
    )


def played(recording):
    notes = [note for track in recording.tracks for note in track.notes]
    first, step = min(notes).start_tick, recording.ticks_per_quarter / 24
    return sorted(
        (
            round((n.start_tick - first) / step),
            0 if n.is_drum else round((n.end_tick - n.start_tick) / step),
            n.pitch,
        )
        for n in notes
    )


@pytest.mark.parametrize("name", PIECES)
def test_our_score_reads_back_note_for_note(name):
    assert played(read_musicxml(musicxml(PIECES[name]).encode())) == expected(PIECES[name])


def test_band_keeps_its_parts_maps_chords_and_closing_rests():
    source = read_musicxml(musicxml(BAND).encode())
    piece = tidy(source, texture="full", keep_silences=True).piece
    assert set(piece.parts) == set(BAND.parts)
    assert [(tick // 20, key) for tick, key in source.keys] == list(BAND.key_changes)
    assert (piece.tempo_changes, piece.chords, piece.bars) == (BAND.tempo_changes, BAND.chords, 6)


def test_band_is_engraved_with_every_player_and_each_chord_as_named():
    chords = ((0, Chord(0, "7sus4")), (96, Chord(7, "add9")), (192, Chord(2, "5")))
    texts = set(ElementTree.fromstring(score_svg(replace(BAND, chords=chords))).itertext())
    assert {each.name for each in BAND.parts} | {"C7sus4", "Gadd9", "D5"} <= texts


def test_chord_kinds_are_in_the_schema():
    schema = ElementTree.parse(Path(music21.__file__).with_name("musicxml") / "musicxml.xsd")
    allowed = {each.get("value") for each in schema.find("*[@name='kind-value']").iter()}
    kinds = [kind.text for kind in ElementTree.fromstring(musicxml(BAND)).iter("kind")]
    assert len(kinds) == len(CHORD_QUALITIES)
    assert set(kinds) <= allowed


def test_rubato_gets_one_tempo_mark():
    rubato = tuple((12 * i, 90.0 + i % 5 * 4) for i in range(30))
    assert musicxml(replace(HYMN, tempo_changes=rubato)).count("<metronome") == 1


@pytest.mark.skipif(not MUSESCORE, reason="needs the program musescore3")
def test_musescore_opens_our_scores_and_exports_the_same_notes(tmp_path):
    jobs = []
    for name, piece in PIECES.items():
        score = tmp_path / f"{name}.musicxml"
        score.write_text(musicxml(piece), encoding="utf-8")
        jobs += [{"in": str(score), "out": f"{score}{suffix}"} for suffix in (".mid", ".xml")]
    (tmp_path / "jobs.json").write_text(json.dumps(jobs), encoding="utf-8")
    settings = {"QT_QPA_PLATFORM": "offscreen", "HOME": str(tmp_path)}
    command = [MUSESCORE, "--no-synthesizer", "--no-midi", "-j", tmp_path / "jobs.json"]
    subprocess.run(command, env=os.environ | settings, check=True, capture_output=True, timeout=300)
    for name, piece in PIECES.items():
        exported = read_musicxml((tmp_path / f"{name}.musicxml.xml").read_bytes())
        assert played(exported) == expected(piece)
        # In MIDI it shortens the notes, as a player would.
        sounded = played(read_midi((tmp_path / f"{name}.musicxml.mid").read_bytes()))
        assert sorted(n[::2] for n in sounded) == sorted(n[::2] for n in expected(piece))


@pytest.mark.skipif(not MUSESCORE, reason="needs MuseScore 3")
def test_musescore_finds_each_instrument_and_the_drums(tmp_path):
    piece = musicrnn.compose(genre="rock", instrument="flute,organ,fretless bass", bars=4, seed=1)
    musicrnn.write(piece, tmp_path / "ours.musicxml")
    offscreen = os.environ | {"QT_QPA_PLATFORM": "offscreen", "HOME": str(tmp_path)}
    command = [MUSESCORE, "--no-synthesizer", "--no-midi", "-o", "theirs.mid", "ours.musicxml"]
    subprocess.run(command, cwd=tmp_path, env=offscreen, capture_output=True, check=True)
    notes = [n for t in read_midi((tmp_path / "theirs.mid").read_bytes()).tracks for n in t.notes]
    programs = {part.program for part in piece.parts if not part.is_drum}
    assert programs <= {note.program for note in notes if not note.is_drum}
    kit = {note.pitch for note in piece.notes if piece.parts[note.part].is_drum}
    assert {note.pitch for note in notes if note.is_drum} == kit

"""Write the sources of the base model that do not come as the MIDI files that it learns.

    python scripts/base_corpus.py DATA OUT

OUT/lieder has the songs of DATA/lieder with every part on the piano, in four folders. OUT/billboard
has the chord charts of DATA/billboard as chord symbols over a held bass note, since only their
chords are wanted. OUT/guitarset lacks the solos over "Autumn Leaves", which might quote that tune.
"""

from __future__ import annotations

import argparse
import re
from dataclasses import replace
from pathlib import Path

from musicrnn import Chord, Key, Note, Part, Piece, files
from musicrnn.errors import MusicError
from musicrnn.formats.finding import find_files
from musicrnn.formats.midi import midi_bytes
from musicrnn.formats.performing import perform
from musicrnn.formats.reading import read_recordings
from musicrnn.parallel import each
from musicrnn.parsing.forms import USUAL_BARS
from musicrnn.parsing.theory import parse_key, parse_meter

PROGRAM_CHANGE = 0xC0
BASS_GUITAR, BASS_OCTAVE = 33, 36
# Harte's shorthand, by the longest opening that matches.
QUALITIES = {
    "min7": "m7", "min9": "m7", "min11": "m7", "min": "m", "maj7": "maj7", "maj9": "maj7",
    "7": "7", "9": "7", "11": "sus4", "13": "7", "sus4": "sus4", "dim": "dim", "hdim": "dim",
    "5": "5", "1": "5", "": "",
}  # fmt: skip


def write_song(path: Path, target: Path) -> str | None:
    """Write one song, or return why it cannot be read."""
    try:
        recording = read_recordings(path)[0]
    except MusicError as error:
        return f"{path}: {error}"
    tracks = tuple(
        replace(
            track,
            notes=tuple(replace(note, program=0) for note in track.notes),
            events=tuple(e for e in track.events if e.data[0] & 0xF0 != PROGRAM_CHANGE),
        )
        for track in recording.tracks
    )
    files.write_bytes(target, midi_bytes(replace(recording, tracks=tracks, chords=())))
    return None


def read_chart(text: str) -> Piece:
    """Read a McGill Billboard annotation, as far as its first change of tonic or meter."""
    fields = dict(re.findall(r"(?m)^# (\w+): *(\S+)", text)[::-1])
    if not (body := re.search(r"(?s)\n[0-9].*?(?=\n# |$)", text)) or "tonic" not in fields:
        raise MusicError("has no tonic")
    meter, tonic = parse_meter(fields.get("metre", "4/4")), parse_key(fields["tonic"]).tonic
    bars, sections = list[list[str]](), []
    for labels, phrase, times in re.findall(r"\t([^|\n]*)\|(.*)\|(?: x(\d+))?", body[0]):
        if labels.strip():
            kinds = (kind for kind in USUAL_BARS if f" {kind}" in labels.replace("-", ""))
            sections.append((len(bars) * meter.bar_steps, next(kinds, "interlude")))
        in_phrase = [re.sub(r"\(\d+/\d+\)", "", bar).split() for bar in phrase.split("|")]
        bars += in_phrase * int(times or 1)
    chords: list[tuple[int, Chord]] = []
    for number, bar in enumerate(bars):
        for place, name in enumerate(bar):
            if symbol := re.match(r"([A-G][#b]?):(.*)", name):
                quality = next(q for start, q in QUALITIES.items() if symbol[2].startswith(start))
                onset = number * meter.bar_steps + place * meter.bar_steps // len(bar)
                chords.append((onset, Chord(parse_key(symbol[1]).tonic, quality)))
    if not chords:
        raise MusicError("has no chords")
    ends = [onset for onset, _ in chords[1:]] + [len(bars) * meter.bar_steps]
    notes = tuple(
        Note(onset, end - onset, BASS_OCTAVE + chord.root)
        for (onset, chord), end in zip(chords, ends, strict=True)
    )
    thirds = [(chord.triad[1] - tonic) % 12 for _, chord in chords if chord.root == tonic]
    key = Key(tonic, "minor" if thirds.count(3) > thirds.count(4) else "major")
    parts = (Part("Bass", BASS_GUITAR),)
    return Piece(notes, key, meter, parts=parts, chords=tuple(chords), sections=tuple(sections))


def write_guitars(folder: Path, target: Path) -> None:
    for path in find_files([folder]):
        recording = read_recordings(path)[0]
        if re.search(r"[a-zA-Z]2-", path.name):
            tracks = tuple(track for track in recording.tracks if track.name != "Lead")
            recording = replace(recording, tracks=tracks)
        if any(track.notes for track in recording.tracks):
            files.write_bytes(target / path.name, midi_bytes(recording))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    for path in sorted((arguments.data / "billboard").glob("[0-9]*.txt")):
        try:
            data = midi_bytes(perform(read_chart(path.read_text(encoding="utf-8"))))
        except MusicError as error:
            print(f"{path}: {error}")
        else:
            files.write_bytes(arguments.out / "billboard" / f"{path.stem}.mid", data)
    write_guitars(arguments.data / "guitarset", arguments.out / "guitarset")
    songs = find_files([arguments.data / "lieder"])
    jobs = [(path, arguments.out / f"lieder/{n % 4}/{n:04}.mid") for n, path in enumerate(songs)]
    for problem in filter(None, each(write_song, jobs, len(jobs))):
        print(problem)


if __name__ == "__main__":
    main()

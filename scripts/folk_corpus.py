"""Write `midi_corpus` and the training folder of the `folk` style, from music21's fiddle tunes.

    python scripts/folk_corpus.py TRAINING_FOLDER [--held-out midi_corpus]

The held-out tunes are 300 distinct ones from Ryan's Mammoth Collection. The training folder has
the rest, and Aird's Airs, less every tune that is a duplicate or another setting of one.
"""

from __future__ import annotations

import argparse
import zlib
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from musicrnn import files
from musicrnn.analysis.similarity.duplicates import passages
from musicrnn.analysis.tidy import tidy
from musicrnn.formats.corpora import collection, convert_all
from musicrnn.formats.midi import midi_bytes, read_midi

COLLECTIONS = ("ryansMammoth", "airdsAirs")  # not oneills1850, which is under the GPL
HELD_OUT = 300
RELATED_SHARE = 0.2  # of the shorter tune's passages; unrelated tunes share a few hundredths
RETITLED = {"NInWoodPileJig.mid": ("UntitledJig.mid", "Jig")}  # its printed title is a slur


@dataclass(frozen=True)
class Tune:
    collection: str
    name: str
    data: bytes
    passages: frozenset[int]
    is_regular: bool  # every bar is in the tune's meter, so its transcription likely has no slip


class TuneSet:
    """Tunes by their passages, to find the settings of one tune among the others."""

    def __init__(self) -> None:
        self.tunes: list[Tune] = []
        self._holders: dict[int, list[int]] = defaultdict(list)

    def add(self, tune: Tune) -> None:
        for passage in tune.passages:
            self._holders[passage].append(len(self.tunes))
        self.tunes.append(tune)

    def has_relative(self, tune: Tune) -> bool:
        shared = Counter(i for passage in tune.passages for i in self._holders.get(passage, ()))
        return any(
            count >= RELATED_SHARE * min(len(tune.passages), len(self.tunes[i].passages))
            for i, count in shared.items()
        )


def read_collection(name: str) -> list[Tune]:
    tunes = []
    for converted in (tune for tunes in convert_all(collection(name)[1]) for tune in tunes):
        if converted.data:
            recording = replace(read_midi(converted.data), chords=())
            piece = tidy(recording).piece
            is_regular = not piece.meter_changes and len(recording.tracks) == 1
            data = midi_bytes(recording)
            tunes.append(Tune(name, converted.name, data, frozenset(passages(piece)), is_regular))
    return tunes


def hold_out(tunes: list[Tune]) -> TuneSet:
    """Take unrelated tunes in the order of a hash of their names, which no version changes."""
    held_out = TuneSet()
    for tune in sorted(tunes, key=lambda tune: (zlib.crc32(tune.name.encode()), tune.name)):
        is_wanted = tune.collection == "ryansMammoth" and tune.is_regular
        if is_wanted and len(held_out.tunes) < HELD_OUT and not held_out.has_relative(tune):
            held_out.add(tune)
    return held_out


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("training", type=Path, help="where to write the training tunes")
    parser.add_argument("--held-out", type=Path, help="where to write the held-out tunes")
    arguments = parser.parse_args()
    for folder in filter(None, (arguments.training, arguments.held_out)):
        if any(folder.rglob("*.mid")):
            parser.error(f"{folder}: holds MIDI files already. Remove them, or name a new folder.")
    tunes = [tune for name in COLLECTIONS for tune in read_collection(name)]
    held_out = hold_out(tunes)
    training = [tune for tune in tunes if not held_out.has_relative(tune)]
    for tune in training:
        files.write_bytes(arguments.training / tune.collection / tune.name, tune.data)
    for tune in held_out.tunes if arguments.held_out else ():
        name, data = tune.name, tune.data
        if name in RETITLED:
            name, title = RETITLED[name]
            data = midi_bytes(replace(read_midi(data), title=title))
        files.write_bytes(arguments.held_out / name, data)
    print(f"{len(tunes)} tunes: {len(held_out.tunes)} held out, {len(training)} for training")


if __name__ == "__main__":
    main()

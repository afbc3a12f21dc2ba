"""Extend, rework and arrange real MIDI files, and count the events that are lost or moved.

python benchmarks/editing.py DATA/band DATA/piano DATA/pop909 DATA/rpg

The files are compared as mido reads them. `rework` may change notes, within the chosen bars.
"""

from __future__ import annotations

import argparse
import tempfile
import warnings
from collections import Counter
from pathlib import Path

import mido

import musicrnn
from musicrnn.analysis.selection import file_bar_lines
from musicrnn.formats.sources import as_recording

NOTE_OFF, NOTE_ON = 0x80, 0x90


def events(path: Path) -> Counter[tuple[int, bytes]]:
    found: Counter[tuple[int, bytes]] = Counter()
    for track in mido.MidiFile(path, clip=True).tracks:
        tick = 0
        for message in track:
            tick += message.time
            found[tick, bytes(message.bytes())] += message.type != "end_of_track"
    return +found


def is_reworked(tick: int, data: bytes, lines: list[int]) -> bool:
    """Say whether an event starts a note in bars 5 to 8, or may end one."""
    kind, slack = data[0] & 0xF0, (lines[5] - lines[4]) // 16
    if kind == NOTE_ON and data[2]:
        return lines[4] - slack <= tick < lines[8] + slack
    return kind in (NOTE_OFF, NOTE_ON) and tick >= lines[4] - slack


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    warnings.simplefilter("ignore", musicrnn.MusicWarning)
    outcomes = Counter[str]()
    with tempfile.TemporaryDirectory() as scratch:
        result = Path(scratch, "result.mid")
        for path in (
            p for folder in parser.parse_args().folders for p in sorted(folder.rglob("*.mid"))
        ):
            before, recording = events(path), as_recording(path)
            lines = file_bar_lines(recording)
            edits = {
                "extend": (musicrnn.rework, {"extend": 2}),
                "rework": (musicrnn.rework, {"bars": "5-8"}),
                "arrange": (musicrnn.arrange, {"add": "bass", "bars": "5-8"}),
            }
            for name, (edit, options) in edits.items():
                try:
                    musicrnn.write(edit(recording, seed=0, **options), result)
                except musicrnn.MusicError as error:
                    outcomes[f"{name}: refused, {str(error)[:50]}"] += 1
                    continue
                gone = before - events(result)
                lost = [e for e in gone if name != "rework" or not is_reworked(*e, lines)]
                outcomes[f"{name}: {'LOST events' if lost else 'kept every event'}"] += 1
                if lost:
                    print(path, name, lost[:3], flush=True)
    for outcome, count in sorted(outcomes.items()):
        print(f"{count:5}  {outcome}")
    raise SystemExit(any("LOST" in outcome for outcome in outcomes))


if __name__ == "__main__":
    main()

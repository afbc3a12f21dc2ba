"""Fit the weights with which musicrnn finds keys and bar lines.

    python scripts/fit_analysis.py ryansMammoth airdsAirs lieder hymns

The folders are two books of fiddle tunes as `musicrnn corpus` writes them, the OpenScore Lieder
and the Open Hymnal. Both models are softmax regressions. A piece may have several right answers,
as a key signature allows several keys.
"""

from __future__ import annotations

import argparse
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from musicrnn.analysis import weights
from musicrnn.analysis.timing import meter_fit
from musicrnn.analysis.timing.barlines import COMMON_METERS
from musicrnn.analysis.timing.grid import fit_grid
from musicrnn.analysis.timing.quantising import Floats
from musicrnn.analysis.tonality import key
from musicrnn.errors import UnreadableError
from musicrnn.formats.finding import find_files
from musicrnn.formats.reading import read_recordings
from musicrnn.piece import Key, Meter, Note, Recording

METERS = (*COMMON_METERS, Meter(2, 4), Meter(3, 8))
_DOUBLED = {Meter(2, 4): Meter(4, 4), Meter(3, 8): Meter(3, 4)}
_EVERY_MAJOR = 25
KEYS = [Key(tonic, mode) for tonic in range(12) for mode in key.FITTED_MODES]


@dataclass(frozen=True)
class Example:
    notes: list[Note]
    keys: list[Key]  # any of which is right; none if unknown
    meter: Meter | None
    lines: range  # the steps at which the first bar line may be


def notes_of(recording: Recording) -> list[Note]:
    tracks = [[n for n in track.notes if not n.is_drum] for track in recording.tracks]
    spans = [[(n.start_tick, n.end_tick) for n in track] for track in tracks if track]
    grid = fit_grid(recording, [span for part in spans for span in part])
    return sorted(
        Note(onset, length, note.pitch, part)
        for part, track in enumerate(filter(None, tracks))
        for note, (onset, length) in zip(track, grid.snap(spans[part]), strict=True)
    )


def written_bars(recording: Recording) -> tuple[Meter | None, range]:
    """A score's bar lines are known. A hymn's file starts with its pickup, if it has one."""
    if len(recording.meters) != 1:
        return None, range(0)
    meter = recording.meters[0][1]
    longest_pickup = 0 if recording.from_score else meter.bar_steps // 2
    return Meter(4, 4) if meter == Meter(2, 2) else meter, range(0, longest_pickup + 1, 12)


def written_keys(recording: Recording, notes: list[Note], *, has_bass: bool) -> list[Key]:
    """Any signature may be given as a major key's, so the last note helps to say which is meant."""
    if not recording.keys or recording.keys[0][1] != recording.keys[-1][1]:
        return []
    written = recording.keys[0][1]
    if written.mode != "major":
        return [written] if written in KEYS else []
    final = min(note.pitch for note in notes if note.end_steps > notes[-1].onset_steps) % 12
    closing = [k for k in KEYS if k.tonic == final and (k.sharps - written.sharps) % 12 == 0]
    if has_bass:
        return [k for k in closing if k.mode != "mixolydian"]  # that one is a half close
    # A dance tune may end so as to lead back to its start, unless it dwells on that last note.
    time = np.bincount([n.pitch % 12 for n in notes], [n.length_steps for n in notes], 12)
    return closing if closing and time[final] > 1.5 * time[written.tonic] else [written, *closing]


def examples_of(recording: Recording) -> Iterator[Example]:
    """The piece; its first part alone; and, if it is in short values, the same in longer ones."""
    notes = notes_of(recording)
    if len(notes) < 16:
        return
    tune = [note for note in notes if note.part == 0]
    has_bass = len(tune) < len(notes)
    keys = written_keys(recording, notes, has_bass=has_bass)
    meter, lines = written_bars(recording)
    for version in [notes, tune] if has_bass and len(tune) >= 16 else [notes]:
        yield Example(version, keys, meter, lines)
        if meter in _DOUBLED and recording.from_score:
            slow = [Note(2 * n.onset_steps, 2 * n.length_steps, n.pitch) for n in version]
            yield Example(slow, [], _DOUBLED[meter], lines)


def fit(
    forward: Callable[[Floats], Floats],
    backward: Callable[[Floats], Floats],
    is_right: NDArray[np.float32],
    shape: tuple[int, ...],
    decay: float,
) -> Floats:
    """Raise the probability of each row's right answers, by Adam on the whole set."""
    table, mean, square = np.zeros((3, *shape), np.float32)
    for step in range(1, 301):
        scores = forward(table)
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        right = (odds + 1e-30) * is_right
        dscores = odds / odds.sum(axis=1, keepdims=True) - right / right.sum(axis=1, keepdims=True)
        gradient = backward(dscores / len(scores)) + decay * table
        mean += 0.1 * (gradient - mean)
        square += 0.01 * (gradient**2 - square)
        table -= 0.05 * (1 - step / 301) * mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
    print(
        f"{len(scores)} examples, {is_right[range(len(scores)), scores.argmax(1)].mean():.1%} right"
    )
    return np.asarray(table)


def in_mixolydian(examples: Sequence[Example]) -> Iterator[Example]:
    """The books have few tunes in that mode, so lower the seventh of some major ones."""
    majors = [example for example in examples if [k.mode for k in example.keys] == ["major"]]
    for example in [example for example in majors if not any(n.part for n in example.notes)][
        ::_EVERY_MAJOR
    ]:
        tonic = example.keys[0].tonic
        notes = [replace(n, pitch=n.pitch - ((n.pitch - tonic) % 12 == 11)) for n in example.notes]
        yield replace(example, notes=notes, keys=[Key(tonic, "mixolydian")])


def fit_key(examples: Sequence[Example]) -> Floats:
    examples = [example for example in (*examples, *in_mixolydian(examples)) if example.keys]
    votes = np.array([key.profiles(example.notes) for example in examples], np.float32)
    by_tonic = votes[:, :, key.DEGREES].transpose(0, 2, 1, 3).reshape(len(votes) * 12, -1)
    is_right = np.array([[k in example.keys for k in KEYS] for example in examples], np.float32)
    # The rare modes borrow from the common ones: all, each third, then each mode has a share.
    sharing = np.vstack([np.ones(4), [[1, 1, 0, 0], [0, 0, 1, 1]], np.eye(4)]).astype(np.float32)
    table = fit(
        lambda table: (by_tonic @ (table @ sharing)).reshape(len(votes), -1),
        lambda dscores: by_tonic.T @ dscores.reshape(-1, 4) @ sharing.T,
        is_right,
        (by_tonic.shape[1], len(sharing)),
        decay=5e-3,
    )
    return (table @ sharing).T.reshape(4, -1, 12)


def fit_bars(examples: Sequence[Example]) -> Floats:
    """Common meters compete with each other as well as for the place of their bar line."""
    examples = [example for example in examples if example.meter in METERS]
    choices = [
        (m, place) for m in METERS for place in range(m.bar_steps // meter_fit.SIXTEENTH_STEPS)
    ]
    role_at = np.zeros((len(choices), meter_fit.ROLES, len(choices)), np.float32)
    for choice, (meter, line) in enumerate(choices):
        for (after,), role in np.ndenumerate(np.asarray(meter_fit.roles(meter))):
            place = (line + after) % (meter.bar_steps // meter_fit.SIXTEENTH_STEPS)
            role_at[choices.index((meter, place)), role, choice] = 1
    summing = role_at.reshape(-1, len(choices))

    folded, is_right, is_rival = [], [], []
    for example in examples:
        found = meter_fit.find_accents(example.notes)
        if found.origin_steps == 0:
            folded.append(np.vstack([found.folded(meter) for meter in METERS]).astype(np.float32))
            right = [(example.meter, line // meter_fit.SIXTEENTH_STEPS) for line in example.lines]
            is_right.append([choice in right for choice in choices])
            rivals = COMMON_METERS if example.meter in COMMON_METERS else [example.meter]
            is_rival.append([meter in rivals for meter, _ in choices])
    cues, barred = np.vstack(folded), np.where(is_rival, 0, -1e4).astype(np.float32)
    return fit(
        lambda table: (cues @ table).reshape(len(folded), -1) @ summing + barred,
        lambda dscores: cues.T @ (dscores @ summing.T).reshape(len(cues), -1),
        np.array(is_right, np.float32),
        (cues.shape[1], meter_fit.ROLES),
        decay=2e-3,
    )


def read_examples(folders: Sequence[Path]) -> Iterator[Example]:
    for path in find_files(folders):
        try:
            for recording in read_recordings(path):
                yield from examples_of(recording)
        except UnreadableError as error:
            print(f"{path}: {error}")


def save(examples: Sequence[Example]) -> None:
    tables = {"key": fit_key(examples), "bars": fit_bars(examples)}
    text = json.dumps({name: t.astype(float).round(2).tolist() for name, t in tables.items()})
    weights.PATH.write_text(text.replace(" ", "").replace("],", "],\n") + "\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", type=Path, nargs="+")
    save(list(read_examples(parser.parse_args().folders)))


if __name__ == "__main__":
    main()

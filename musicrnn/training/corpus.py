"""Files as a network learns from them: rows of tokens and context, mapped from disk."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from musicrnn.analysis.similarity.duplicates import signature
from musicrnn.analysis.similarity.fingerprints import piece_hashes
from musicrnn.analysis.style.profile import Profile, is_in_voices
from musicrnn.analysis.survey import Row, mark_duplicates, reading_s, survey_file
from musicrnn.analysis.tidy import Reading
from musicrnn.encoding.encodings import CHORALE, PLANNED, PLANNED_MELODY, encoding_named
from musicrnn.encoding.features import Example
from musicrnn.errors import MusicError, UnreadableError
from musicrnn.formats.finding import find_files
from musicrnn.harmony.file_chords import file_chords
from musicrnn.nn.parameters import Array
from musicrnn.parallel import each
from musicrnn.training import cache


@dataclass(frozen=True)
class EncodedPiece:
    """What training needs of one piece."""

    row: Row
    example: Example
    hashes: Array  # of its lines' windows
    signature: bytes
    profile: Profile
    is_in_voices: bool


@dataclass(frozen=True)
class Corpus:
    report: tuple[Row, ...]  # every tune met, the skipped ones too
    tunes: tuple[EncodedPiece, ...]  # those that could be read, duplicates included

    @property
    def distinct(self) -> list[EncodedPiece]:
        return [tune for tune in self.tunes if tune.row.status == "used"]


def read_corpus(
    paths: Iterable[Path],
    encoding_name: str,
    reading: Reading | None = None,
    on_file: Callable[[int, int], None] = lambda done, total: None,
    workers: int | None = None,
) -> Corpus:
    """Read files into an encoding, which settles the texture that they are tidied in."""
    files, encoding = find_files(paths), encoding_named(encoding_name)
    reading = replace(
        reading or Reading(), texture=encoding.texture, most_parts=encoding.most_parts
    )
    report, kept, ends, nothing = [], [], [0], np.empty(0)
    try:
        with tempfile.TemporaryFile() as spool:
            for done, (path, data) in enumerate(
                _entries(files, encoding_name, reading, workers), 1
            ):
                for row, tune in _unpack(path, data):
                    report.append(row)
                    if tune:
                        example = tune.example
                        spool.write(np.hstack([example.rows, example.variant]).tobytes())
                        ends.append(ends[-1] + len(example))
                        tune = replace(
                            tune, example=replace(example, rows=nothing, variant=nothing)
                        )
                    kept.append(tune)
                on_file(done, len(files))
            spool.flush()
            mapped = np.asarray(np.memmap(spool, encoding.dtype, "r+") if ends[-1] else ())
    except OSError as error:
        raise MusicError(f"{tempfile.gettempdir()}: {error.strerror}. Free some space.") from error
    mapped = mapped.reshape(ends[-1], encoding.width + len(encoding.variant_columns))
    rows, variants = np.hsplit(mapped, [encoding.width])
    report = mark_duplicates(report, [tune.signature if tune else None for tune in kept])
    read = [(row, tune) for row, tune in zip(report, kept, strict=True) if tune]
    tunes = [
        replace(tune, row=row, example=replace(tune.example, rows=rows[a:b], variant=variants[a:b]))
        for (row, tune), a, b in zip(read, ends, ends[1:], strict=False)
    ]
    return Corpus(tuple(report), tuple(tunes))


def _entries(
    files: Sequence[Path], encoding: str, reading: Reading, workers: int | None
) -> Iterator[tuple[Path, bytes]]:
    """Yield each file's entry, from the cache or else made afresh on all the cores."""
    entries = [cache.entry_path(path, encoding, reading) for path in files]
    is_new = [not (entry and entry.is_file()) for entry in entries]
    jobs = [
        (p, encoding, reading, e) for p, e, new in zip(files, entries, is_new, strict=True) if new
    ]
    expected_s = reading_s([job[0] for job in jobs]) * (10 if encoding == PLANNED else 2)
    made = each(_make, jobs, expected_s, workers)
    for path, entry, new in zip(files, entries, is_new, strict=True):
        yield (
            path,
            next(made) if new else cache.fetch(entry) or _make(path, encoding, reading, entry),
        )
    if jobs:
        next(made, None)  # lets the workers finish
        cache.prune()


def _make(path: Path, encoding_name: str, reading: Reading, entry: Path | None) -> bytes:
    records: list[dict[str, Any]] = []
    arrays, encoding = {}, encoding_named(encoding_name)
    older = {} if reading.is_detailed or encoding_name in CHORALE else {"is_detailed": False}
    for i, (row, tidied) in enumerate(survey_file(path, reading)):
        records.append({"row": asdict(row)})
        if not tidied:
            continue
        if not (piece := tidied.piece).notes:
            records[i]["row"] = asdict(row.skipped(UnreadableError(f"has {row.reason}.")))
            continue
        if encoding_name == PLANNED_MELODY:  # a melody is learned over its file's harmony
            piece = replace(piece, chords=file_chords(tidied))
        try:
            example, plan, chords = encoding.encode(piece, **older)
        except UnreadableError as error:
            records[i]["row"] = asdict(row.skipped(error))
            continue
        records[i]["profile"] = replace(Profile.of(piece), plan=plan).to_json()
        records[i]["in voices"] = tidied.pitched_lines <= len(piece.parts) and is_in_voices(piece)
        records[i]["without tokens"] = (
            example.copied_notes, example.form_nats, example.plan_nats, example.unscored
        )  # fmt: skip
        arrays[f"{i}.rows"] = np.ascontiguousarray(example.rows)
        arrays[f"{i}.variant"] = np.ascontiguousarray(example.variant)
        arrays[f"{i}.hashes"] = piece_hashes(replace(piece, chords=chords))
        arrays[f"{i}.signature"] = np.frombuffer(signature(piece), np.uint8)
    arrays["records"] = np.frombuffer(json.dumps(records).encode(), np.uint8)
    data: bytes = safetensors.numpy.save(arrays)
    cache.store(entry, data)
    return data


def _unpack(path: Path, data: bytes) -> Iterator[tuple[Row, EncodedPiece | None]]:
    arrays = safetensors.numpy.load(data)
    for i, record in enumerate(json.loads(arrays["records"].tobytes())):
        fields: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in record["row"].items()
        }
        row = replace(Row(**fields), path=str(path))
        if "profile" not in record:
            yield row, None
            continue
        example = Example(arrays[f"{i}.rows"], arrays[f"{i}.variant"], *record["without tokens"])
        hashes, signed = arrays[f"{i}.hashes"], arrays[f"{i}.signature"].tobytes()
        profile = Profile.from_json(record["profile"])
        yield row, EncodedPiece(row, example, hashes, signed, profile, record["in voices"])

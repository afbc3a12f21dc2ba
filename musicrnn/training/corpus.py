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
from musicrnn.analysis.similarity.fingerprints import window_hashes
from musicrnn.analysis.style.profile import Profile
from musicrnn.analysis.survey import Row, mark_duplicates, reading_s, survey_file
from musicrnn.analysis.tonality.chords import label_chords
from musicrnn.encoding.interleaved.context import COLUMNS, context_rows
from musicrnn.errors import MusicError
from musicrnn.formats.finding import find_files
from musicrnn.harmony.harmoniser import find_chords
from musicrnn.nn.parameters import Array
from musicrnn.parallel import each
from musicrnn.piece import Piece, Texture
from musicrnn.training import cache


@dataclass(frozen=True)
class EncodedPiece:
    """What training needs of one piece."""

    row: Row
    rows: Array  # (tokens, columns)
    hashes: Array  # of the melody's windows
    signature: bytes
    profile: Profile


@dataclass(frozen=True)
class Corpus:
    report: tuple[Row, ...]  # every tune met, the skipped ones too
    tunes: tuple[EncodedPiece, ...]  # those that could be read, duplicates included

    @property
    def distinct(self) -> list[EncodedPiece]:
        return [tune for tune in self.tunes if tune.row.status == "used"]


def read_corpus(
    paths: Iterable[Path],
    texture: Texture,
    track: str | None = None,
    on_file: Callable[[int, int], None] = lambda done, total: None,
) -> Corpus:
    files = find_files(paths)
    report, kept, ends = [], [], [0]
    try:
        with tempfile.TemporaryFile() as spool:
            for done, (path, data) in enumerate(_entries(files, texture, track), 1):
                for row, tune in _unpack(path, data):
                    report.append(row)
                    if tune:
                        spool.write(tune.rows.tobytes())
                        ends.append(ends[-1] + len(tune.rows))
                    kept.append(tune and replace(tune, rows=np.empty(0)))
                on_file(done, len(files))
            spool.flush()
            shape = ends[-1], len(COLUMNS[texture])
            mapped = np.asarray(np.memmap(spool, np.uint8, "r", shape=shape) if ends[-1] else ())
    except OSError as error:
        raise MusicError(f"{tempfile.gettempdir()}: {error.strerror}. Free some space.") from error
    report = mark_duplicates(report, [tune.signature if tune else None for tune in kept])
    read = [(row, tune) for row, tune in zip(report, kept, strict=True) if tune]
    tunes = [
        replace(tune, row=row, rows=mapped[start:end])
        for (row, tune), start, end in zip(read, ends, ends[1:], strict=False)
    ]
    return Corpus(tuple(report), tuple(tunes))


def _entries(
    files: Sequence[Path], texture: Texture, track: str | None
) -> Iterator[tuple[Path, bytes]]:
    """Yield each file's entry, from the cache or else made afresh on all the cores."""
    entries = [cache.entry_path(path, texture, track) for path in files]
    is_new = [not (entry and entry.is_file()) for entry in entries]
    jobs = [(p, texture, track, e) for p, e, new in zip(files, entries, is_new, strict=True) if new]
    made = each(_make, jobs, reading_s([job[0] for job in jobs]))
    for path, entry, new in zip(files, entries, is_new, strict=True):
        yield path, next(made) if new else cache.fetch(entry) or _make(path, texture, track, entry)
    if jobs:
        next(made, None)  # lets the workers finish
        cache.prune()


def _make(path: Path, texture: Texture, track: str | None, entry: Path | None) -> bytes:
    records: list[dict[str, Any]] = []
    arrays = {}
    for i, (row, tidied) in enumerate(
        survey_file(path, texture=texture, track=track, most_parts=5)
    ):
        records.append({"row": asdict(row)})
        if tidied:
            piece = tidied.piece
            records[i]["profile"] = Profile.of(piece).to_json()
            arrays[f"{i}.rows"] = context_rows(_with_chords(piece), texture)
            arrays[f"{i}.hashes"] = window_hashes(piece.top_line())
            arrays[f"{i}.signature"] = np.frombuffer(signature(piece), np.uint8)
    arrays["records"] = np.frombuffer(json.dumps(records).encode(), np.uint8)
    data: bytes = safetensors.numpy.save(arrays)
    cache.store(entry, data)
    return data


def _with_chords(piece: Piece) -> Piece:
    is_one_line = len(piece.notes) == len(piece.top_line())
    return replace(
        piece, chords=piece.chords or (find_chords if is_one_line else label_chords)(piece)
    )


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
        rows, hashes, own = (arrays[f"{i}.{name}"] for name in ("rows", "hashes", "signature"))
        yield (
            row,
            EncodedPiece(row, rows, hashes, own.tobytes(), Profile.from_json(record["profile"])),
        )

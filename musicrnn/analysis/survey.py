"""Read many files, with a row of report for each tune.

`survey_file` needs one file only, so it can run in any process and its result can be cached.
`mark_duplicates` is the one step that looks across files.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from musicrnn.analysis.similarity.duplicates import Originals, signature
from musicrnn.analysis.tidy import Reading, Tidied
from musicrnn.errors import (
    OptionError,
    UnreadableError,
    as_typed,
)
from musicrnn.formats.reading import MIDI_SUFFIXES, read_tunes
from musicrnn.parallel import each
from musicrnn.piece import Piece, Recording

_CHART = "chords with no notes, so it can be arranged but not learned from"


@dataclass(frozen=True)
class Row:
    """What became of one tune. `tune` counts from 1 in a file that holds several."""

    path: str
    title: str = ""
    status: Literal["used", "duplicate", "skipped", "chart"] = "used"
    reason: str | None = None
    mended: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    key: str | None = None
    meter: str | None = None
    bars: int | None = None
    part: str | None = None
    is_polyphonic: bool = False
    tune: int | None = None
    plain_reason: str | None = None  # without the advice that needs an option

    def skipped(self, error: UnreadableError) -> Row:
        plain = error.worded(as_typed, offered=())
        return replace(self, status="skipped", reason=str(error), plain_reason=plain)

    @property
    def label(self) -> str:
        return self.path if self.tune is None else f"{self.path} #{self.tune}"


def survey_file(path: Path, reading: Reading) -> list[tuple[Row, Tidied | None]]:
    """Return a row for each tune in a file. A bad file gives a skipped row, and never an error."""
    tunes = read_tunes(path)
    return [
        _survey_tune(Row(str(path), tune=number if len(tunes) > 1 else None), tune, reading)
        for number, tune in enumerate(tunes, 1)
    ]


def _survey_tune(
    row: Row, tune: Recording | UnreadableError, reading: Reading
) -> tuple[Row, Tidied | None]:
    if isinstance(tune, UnreadableError):
        return row.skipped(tune), None
    row = replace(row, title=tune.title, mended=tune.mended, warnings=tune.warnings)
    try:
        tidied = reading.tidy(tune)
    except UnreadableError as error:
        return row.skipped(error), None
    except (OptionError, MemoryError):
        raise
    except Exception as error:  # one strange file must not end a run over thousands
        reason = f"could not be tidied ({error!r}). Please report this, with the file."
        return row.skipped(UnreadableError(reason)), None
    row = replace(
        row,
        mended=tidied.mended,
        warnings=tidied.warnings,
        key=str(tidied.piece.key),
        meter=str(tidied.piece.meter),
        bars=tidied.piece.bars,
        part=tidied.source,
        is_polyphonic=tidied.is_polyphonic,
    )
    return replace(row, status="chart", reason=_CHART) if tune.is_chart else row, tidied


def mark_duplicates(rows: Sequence[Row], signatures: Sequence[bytes | None]) -> list[Row]:
    """Mark each row that repeats an earlier one. A skipped row has no signature."""
    originals: Originals[str] = Originals()
    marked = []
    for row, its_signature in zip(rows, signatures, strict=True):
        earlier = originals.add(its_signature, row.label) if its_signature else None
        marked.append(
            replace(row, status="duplicate", reason=f"same as {earlier}") if earlier else row
        )
    return marked


@dataclass(frozen=True)
class Surveyed:
    """What is worth sending back from a worker process."""

    row: Row
    signature: bytes | None
    piece: Piece | None


def survey(paths: Sequence[Path], reading: Reading) -> Iterator[list[Surveyed]]:
    """Yield the tunes of each file in turn, duplicates not yet marked. Many files use all cores."""
    jobs = [(path, reading, len(paths) == 1) for path in paths]
    return each(_summarise, jobs, reading_s(paths))


def reading_s(paths: Sequence[Path]) -> float:
    """Guess how long one core takes to read the files."""
    return sum(0.02 if path.suffix.lower() in MIDI_SUFFIXES else 0.3 for path in paths)


def _summarise(path: Path, reading: Reading, is_only_file: bool) -> list[Surveyed]:
    tunes = [(row, tidied.piece if tidied else None) for row, tidied in survey_file(path, reading)]
    has_rivals = len(tunes) > is_only_file  # a lone tune can be no duplicate
    return [
        Surveyed(row, signature(piece) if has_rivals and piece and piece.notes else None, piece)
        for row, piece in tunes
    ]


def totals(rows: Sequence[Row]) -> str:
    """Return a line such as `41 used, 2 duplicate, 1 skipped`."""
    counts = Counter[str](row.status for row in rows)
    shown = ("used", "duplicate", "skipped", "chart")[: 3 + bool(counts["chart"])]
    return ", ".join(f"{counts[status]} {status}" for status in shown)

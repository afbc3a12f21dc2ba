"""Find the same piece again, in any key, tempo or file format, with or without its repeats.

A piece is the set of its short passages, so writing out a repeat adds almost nothing. MinHash
shrinks the set to a signature: two signatures agree in as large a share of their places as the
sets have passages in common. Only signatures that agree in a whole band are compared.
"""

from __future__ import annotations

import itertools
import math
import zlib
from functools import lru_cache
from operator import attrgetter
from typing import Generic, TypeVar

import numpy as np

from musicrnn.piece import Piece

PASSAGE_ONSETS = 5
SAME_SHARE = 0.7  # of two pieces' passages, from which they count as one
SIGNATURE_BYTES = 512
_PLACES, _BAND_BYTES = 128, 16
_MAX_BAND_MATES = 16  # so that a folder of near copies still takes linear time

_Name = TypeVar("_Name")


def passages(piece: Piece) -> set[int]:
    """Return a hash of each run of onsets, by intervals and ratios of gaps, in all the parts."""
    is_drum = [part.is_drum for part in piece.parts]
    moments, reference, onsets = [], None, list[int]()
    for onset, group in itertools.groupby(piece.notes, attrgetter("onset_steps")):
        pitches, drums = sounds = set[int](), set[int]()
        for note in group:
            sounds[is_drum[note.part]].add(note.pitch)
        reference = max(pitches) if reference is None and pitches else reference
        intervals = frozenset([pitch - (reference or 0) for pitch in pitches])
        moments.append(_spelled(intervals, frozenset(drums), *[onset - at for at in onsets]))
        reference, onsets = max(pitches, default=reference), [*onsets[-1:], onset]
    runs = set(zip(*(moments[i:] for i in range(PASSAGE_ONSETS)), strict=False)) or [moments]
    return {zlib.crc32(b"".join(run)) for run in runs}


@lru_cache(4096)
def _spelled(intervals: frozenset[int], drums: frozenset[int], *ago: int) -> bytes:
    """Spell an onset that comes so many steps after the two before it. Most have come before."""
    gaps = [a - b for a, b in itertools.pairwise((*ago, 0))]
    ratio = [gap // math.gcd(*gaps) for gap in gaps]
    return f"{sorted(intervals)}{sorted(drums)}{ratio}".encode("ascii")


def signature(piece: Piece) -> bytes:
    """Return SIGNATURE_BYTES that stand for a piece, the same on every machine."""
    hashes = np.fromiter(passages(piece), dtype=np.uint64)
    salts = _mix(np.arange(1, _PLACES + 1, dtype=np.uint64))
    blocks = np.array_split(hashes, 1 + len(hashes) // 2048)
    lowest = np.min([_mix(block[:, None] ^ salts).min(axis=0) for block in blocks], axis=0)
    return bytes(lowest.astype("<u4").tobytes())


def _mix(x: np.typing.NDArray[np.uint64]) -> np.typing.NDArray[np.uint64]:
    """Scramble 64-bit numbers, as the SplitMix generator does."""
    x = (x ^ x >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ x >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return x ^ x >> np.uint64(31)


def likeness(one: bytes, other: bytes) -> float:
    """Estimate from two signatures the share of passages that their pieces have in common."""
    return float(np.mean(np.frombuffer(one, "<u4") == np.frombuffer(other, "<u4")))


class Originals(Generic[_Name]):
    """The distinct pieces so far, each under a name of the caller's choosing."""

    def __init__(self) -> None:
        self._originals: list[tuple[bytes, _Name]] = []
        self._bands: dict[bytes, tuple[int, ...]] = {}

    def add(self, signature: bytes, name: _Name) -> _Name | None:
        """Return the name of the earlier piece that this one duplicates, or else keep it."""
        bands = [signature[at : at + _BAND_BYTES] for at in range(0, SIGNATURE_BYTES, _BAND_BYTES)]
        for index in sorted({index for band in bands for index in self._bands.get(band, ())}):
            earlier, its_name = self._originals[index]
            if likeness(signature, earlier) >= SAME_SHARE:
                return its_name
        for band in bands:
            mates = (*self._bands.get(band, ()), len(self._originals))
            self._bands[band] = mates[-_MAX_BAND_MATES:]
        self._originals.append((signature, name))
        return None

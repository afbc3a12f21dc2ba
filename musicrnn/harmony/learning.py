"""Fit a harmoniser to arrangements: their melodies are the inputs, and their chords the tags."""

from __future__ import annotations

import math
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from musicrnn.analysis.tonality.chords import chord_tones, label_chords
from musicrnn.analysis.tonality.chroma import ACCENTS
from musicrnn.errors import MusicError
from musicrnn.harmony import METHODS
from musicrnn.harmony.features import ROWS, TRIADS, MelodyFeatures, triad_tags
from musicrnn.harmony.harmoniser import Harmoniser, find_chords
from musicrnn.nn.hmm import HMM, Counts, baum_welch, known_counts
from musicrnn.nn.parameters import Array
from musicrnn.nn.tagger import IGNORED, Example, Tagger, TaggerSettings, TaggerSize, fit
from musicrnn.piece import Piece

_HELD_OUT = 10  # one piece in so many
_WINDOW_BEATS = 96
_LESSONS = TaggerSettings(
    batch=16, learning_rate=0.008, weight_decay=0.3, dropout=0.35, recurrent_dropout=0.2
)
_UPDATES, _EPOCHS = 2500, (8, 100)  # by default, as many epochs as make so many updates, in bounds
_BAUM_WELCH_ROUNDS = 2


@dataclass(frozen=True)
class _Arrangement:
    """A piece with its chords, its melody's beats, and the triad (T,) on each."""

    piece: Piece
    tune: MelodyFeatures
    tags: Array

    @classmethod
    def of(cls, piece: Piece) -> _Arrangement:
        piece, tune = replace(piece, chords=label_chords(piece)), MelodyFeatures.of(piece)
        tags = triad_tags(piece.chords, piece.key.tonic, tune.beats.edges_steps[:-1])
        is_sung = np.bincount(tune.beats.bars, tune.observed()[0].sum(axis=1)) > 0
        return cls(piece, tune, np.where(is_sung[tune.beats.bars], tags, IGNORED))


def train_harmoniser(
    pieces: Sequence[Piece],
    *,
    valid: Sequence[Piece] | None = None,
    epochs: int | None = None,
    minutes: float | None = None,
    seed: int = 0,
    cell: str = "lstm",
    bidirectional: bool = True,
    on_progress: Callable[[float, float], None] | None = None,
) -> Harmoniser:
    """Learn from pieces in full texture, or with chord symbols. Their order does not matter.

    Bare melodies among them refine the HMM by Baum-Welch. Without `valid`, a tenth of the pieces
    are held out. `on_progress` is told the share done and the loss after each epoch.
    """
    taught, bare = _sorted_out(pieces)
    held_out = taught[_HELD_OUT - 1 :: _HELD_OUT] if valid is None else _sorted_out(valid)[0]
    if valid is None:
        del taught[_HELD_OUT - 1 :: _HELD_OUT]
    if not taught:
        raise MusicError(
            "No piece has chords to learn from. A harmoniser needs melodies with their"
            " accompaniment, or scores with chord symbols."
        )
    rng, examples = np.random.default_rng(seed), [(a.tune.inputs(), a.tags) for a in taught]
    if epochs is None:
        batches = math.ceil(len(list(_windows(examples, rng))) / _LESSONS.batch)
        epochs = int(np.clip(_UPDATES // batches, *_EPOCHS))
    settings = replace(_LESSONS, epochs=epochs, budget_s=60 * (minutes or math.inf))
    tagger = Tagger(TaggerSize(ROWS, len(TRIADS), cell, bidirectional=bidirectional))
    fit(tagger, lambda: list(_windows(examples, rng)), settings, rng, on_progress)
    hmms = tuple(_fit_hmm(taught, bare, is_minor) for is_minor in (False, True))
    harmoniser = Harmoniser(tagger.size, tagger.parameters.weights, hmms)
    info = {"pieces": len(taught), "bare_melodies": len(bare), "held_out_pieces": len(held_out)}
    scores = {f"{m}_agreement": _agreement(harmoniser, held_out, m) for m in METHODS if held_out}
    return replace(harmoniser, info={**info, **scores, "seed": seed})


def _sorted_out(pieces: Sequence[Piece]) -> tuple[list[_Arrangement], list[MelodyFeatures]]:
    """Part the pieces that have harmony from the bare melodies, each in an order of their own."""
    arrangements, bare = [], []
    for piece in sorted(pieces, key=_checksum):
        if piece.parts[0].is_drum or not (melody := piece.top_line()):
            continue
        pitched = sum(not piece.parts[note.part].is_drum for note in piece.notes)
        if not piece.chords and pitched < 1.2 * len(melody):
            bare.append(MelodyFeatures.of(piece))
        elif ((arrangement := _Arrangement.of(piece)).tags != IGNORED).any():
            arrangements.append(arrangement)
    return arrangements, bare


def _checksum(piece: Piece) -> int:
    return zlib.crc32(str([(note.onset_steps, note.pitch) for note in piece.notes]).encode())


def _windows(examples: Sequence[Example], rng: np.random.Generator) -> Iterator[Example]:
    """Cut long pieces, at other places each time, and leave out what has no tags."""
    for inputs, tags in examples:
        cuts = np.arange(_WINDOW_BEATS, len(tags) - _WINDOW_BEATS // 2, _WINDOW_BEATS)
        cuts += rng.integers(-_WINDOW_BEATS // 4, _WINDOW_BEATS // 4)
        windows = zip(np.split(inputs, cuts), np.split(tags, cuts), strict=True)
        yield from (window for window in windows if (window[1] != IGNORED).any())


def _fit_hmm(taught: list[_Arrangement], bare: list[MelodyFeatures], is_minor: bool) -> HMM:
    """Count the labelled beats of one mode, on top of a weak belief in chords that fit and last."""
    moves = np.tile(0.05 + np.eye(len(TRIADS)), (len(ACCENTS), 1, 1))
    prior = Counts(np.full(len(TRIADS), 0.1), moves, 0.5 + 4 * chord_tones(TRIADS))
    counts = prior.plus(_counted(a, prior) for a in taught if a.tune.is_minor == is_minor)
    unlabelled = [tune.observed() for tune in bare if tune.is_minor == is_minor]
    return baum_welch(counts.hmm(), unlabelled, counts, _BAUM_WELCH_ROUNDS)


def _counted(arrangement: _Arrangement, like: Counts) -> Counts:
    (seen, accents), known = arrangement.tune.observed(), arrangement.tags != IGNORED
    return known_counts(arrangement.tags[known], (seen[known], accents[known]), like)


def _agreement(harmoniser: Harmoniser, arrangements: list[_Arrangement], method: str) -> float:
    """The share of beats on which the triad found is the arrangement's own."""
    same = []
    for arrangement in arrangements:
        piece, tags = arrangement.piece, arrangement.tags
        chords = find_chords(piece, harmoniser=harmoniser, method=method)
        found = triad_tags(chords, piece.key.tonic, arrangement.tune.beats.edges_steps[:-1])
        same.append((found == tags)[tags != IGNORED])
    return round(float(np.concatenate(same).mean()), 3)

"""`train` and `evaluate`, from paths to results."""

from __future__ import annotations

import os
import time
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from musicrnn.analysis.similarity.duplicates import Originals
from musicrnn.analysis.similarity.fingerprints import Fingerprints
from musicrnn.encoding.features import TARGET, Example
from musicrnn.encoding.markov import Markov
from musicrnn.errors import Message, MusicError, OptionError, counted, cure, warn
from musicrnn.files import check_writable, user_path
from musicrnn.model import CorpusStatistics, Model, as_model
from musicrnn.options.given import keywords, read_options
from musicrnn.options.table import Options
from musicrnn.parsing.choices import squeeze
from musicrnn.training import sizing, starting
from musicrnn.training.checkpoint import checkpoint_path, load_checkpoint
from musicrnn.training.corpus import Corpus, EncodedPiece, read_corpus
from musicrnn.training.evaluation import (
    Evaluation,
    bits_per_note,
    count_notes,
    evaluate_examples,
    markov_nats,
)
from musicrnn.training.mpi import mpi_group
from musicrnn.training.origins import choose_sources, with_sources
from musicrnn.training.saving import count_workers, fit
from musicrnn.training.settings import Settings
from musicrnn.training.trainer import Run
from musicrnn.training.watcher import Watcher

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

_MOST_PROFILES = 500
_MOST_COUNTED_TOKENS = 1_500_000
_FEW_PIECES = 20


@keywords("train")
def train(folders: Paths, *, watcher: Watcher | None = None, **given: Any) -> Model:
    """Learn a style from files and folders. The arguments are the options of `musicrnn train`.

    `base` is `--from`. With `output`, checkpoints and then the model are saved there.
    """
    return train_model(as_paths(folders), read_options("train", given), watcher or Watcher())


def train_model(paths: Sequence[Path], options: Options, watcher: Watcher) -> Model:
    base, path = options.base, user_path(options.output) if options.output else None
    with mpi_group() as ranks:
        resumed = _prepare_output(path, resume=options.resume, force=options.force)
        is_scratch = isinstance(base, str) and squeeze(base) == "scratch"
        start = resumed[0] if resumed else as_model(base) if base and not is_scratch else None
        if start and not resumed:
            start = starting.fitted_base(start, options)
        encoding = starting.choose_encoding(paths, options.reading, start)
        corpus = read_files(paths, encoding, options, watcher, start)
        valid = as_paths(options.valid or ())
        given = read_files(valid, encoding, options, watcher, start).tunes if valid else ()
        began_s = time.monotonic()
        seed = resumed[1].settings.seed if resumed else options.seed or 0
        tunes, held_out = (corpus.distinct, given) if given else sizing.split(corpus.distinct, seed)
        if not (base or resumed or sizing.asked_size(options)):
            start = starting.default_base(encoding, [tune.example for tune in tunes])
        sources = (
            resumed[0].info.get("sources", [])
            if resumed
            else choose_sources(encoding, paths, tunes, start)
        )
        known = with_sources(encoding, paths, sources, [*corpus.distinct, *given])[
            : len(corpus.distinct)
        ]
        data = [t.example for t in tunes], sizing.affordable([t.example for t in held_out])
        if resumed:
            model, run = resumed
            run.settings = _resumed_settings(model, run, options, [*tunes, *held_out])
            watcher.say(Message(f"Resuming from {run.progress:.0%} of the way."))
        else:
            settings = sizing.fit_settings(sum(map(len, data[0])), encoding, start, options)
            settings = replace(settings, keeps_last=starting.knows_most(start, held_out))
            model = _untrained(
                settings, _statistics(corpus, known, given, start, seed), data, start
            )
            model.info |= {
                "sources": sources,
                "digest": _digest([*tunes, *held_out]),
                "meters": sorted(
                    {str(t.profile.meter) for t in known}
                    | set(start.info["meters"] if start else ())
                ),
            }
            run = Run.new(
                settings, start.network.parameters.weight_vector.copy() if start else None
            )
            _advise(model, run, corpus, tunes, given, watcher)
            run.spent_s = time.monotonic() - began_s
        model.name = path.name.split(".")[0] if path else "untitled"
        group = ranks or count_workers(run, model.info["tokens"], options.workers)
        fit(model, run, data, group, path, watcher)
    return model


@keywords("evaluate")
def evaluate(folders: Paths, *, watcher: Watcher | None = None, **given: Any) -> Evaluation:
    """Score every readable piece, duplicates too."""
    return evaluate_model(as_paths(folders), read_options("evaluate", given), watcher or Watcher())


def evaluate_model(paths: Sequence[Path], options: Options, watcher: Watcher) -> Evaluation:
    style = as_model(options.model)
    encoding = style.encoding.name
    tunes = read_files(paths, encoding, options, watcher, style).tunes
    with_sources(encoding, paths, choose_sources(encoding, paths, tunes, style), tunes)
    return evaluate_examples(style, [tune.example for tune in tunes])


def as_paths(folders: Paths) -> list[Path]:
    return [Path(f) for f in ([folders] if isinstance(folders, str | os.PathLike) else folders)]


def read_files(
    paths: Sequence[Path],
    encoding: str,
    options: Options,
    watcher: Watcher,
    model: Model | None = None,
) -> Corpus:
    """Read the files as `model` has learned to, if there is one."""
    began_s = time.monotonic()
    reading = replace(options.reading, is_detailed=not model or "phrasing" in model.layout.inputs)
    corpus = read_corpus(paths, encoding, reading, watcher.reading, options.workers)
    watcher.read(corpus.report, time.monotonic() - began_s)
    if not corpus.tunes:
        raise MusicError(
            f"{', '.join(map(str, paths))}: no file could be used.",
            cure("{} says why", command="inspect"),
        )
    return corpus


def _prepare_output(path: Path | None, *, resume: bool, force: bool) -> tuple[Model, Run] | None:
    """Refuse an output that cannot be used, and open its checkpoint if the run is to resume."""
    if path is None:
        if resume:
            raise OptionError("which run?", cure("name it with {}", output=True), resume=True)
        return None
    checkpoint = checkpoint_path(path)
    is_unfinished = os.path.lexists(checkpoint)
    if is_unfinished and not (resume or force):
        raise MusicError(
            f"{checkpoint}: holds an unfinished run.",
            cure("go on with {}", resume=True),
            cure("start anew by {}", force=True),
        )
    check_writable(path, force=force or resume)
    check_writable(checkpoint, force=True)
    if resume and not is_unfinished:
        raise MusicError(
            f"there is no {checkpoint}.",
            cure("to build on a finished model, use {}", base=True),
            resume=True,
        )
    return load_checkpoint(checkpoint) if resume else None


def _digest(tunes: Sequence[EncodedPiece]) -> int:
    digest = 0
    for tune in tunes:
        digest = zlib.crc32(tune.example.rows[:, TARGET].tobytes(), digest)
    return digest


def _statistics(
    corpus: Corpus,
    known: Sequence[EncodedPiece],
    given: Sequence[EncodedPiece],
    base: Model | None,
    seed: int,
) -> CorpusStatistics:
    hashes = np.concatenate([tune.hashes for tune in (*corpus.tunes, *given)])
    # Drums alone are no outline for a piece, unless there is nothing else.
    pitched = [t for t in known if not t.profile.voices[0].part.is_drum] or known
    # Nor is the plan of a piece whose beat had to be guessed, if there are enough others.
    sure = [t for t in pitched if not (t.profile.plan and t.row.warnings)]
    profiles = [tune.profile for tune in (sure if len(sure) >= _FEW_PIECES else pitched)]
    drawn = np.random.default_rng(seed).permutation(len(profiles))[:_MOST_PROFILES]
    inherited = base.corpus.fingerprints if base else Fingerprints()
    return CorpusStatistics(tuple(profiles[i] for i in drawn), inherited.including(hashes))


def _untrained(
    settings: Settings,
    corpus: CorpusStatistics,
    data: tuple[Sequence[Example], Sequence[Example]],
    base: Model | None,
) -> Model:
    """Return a model that has all but its weights."""
    (pieces, scored), layout = data, settings.layout
    tokens = sum(map(len, pieces))
    sample = pieces[:: 1 + tokens // _MOST_COUNTED_TOKENS]
    baseline = Markov.fit(layout.encoding, (piece.scored.rows for piece in sample))
    markov = bits_per_note(markov_nats(baseline, scored)[0], count_notes(scored))
    info = {
        "base": base.name if base else None,
        "pieces": len(pieces),
        "held_out_pieces": len(scored),
        "notes": count_notes(pieces),
        "tokens": tokens,
        "markov_bits_per_note": markov if scored else None,
    }
    return Model("", layout, layout.network(settings.size), corpus, baseline, info)


def _advise(
    model: Model,
    run: Run,
    corpus: Corpus,
    tunes: Sequence[EncodedPiece],
    given: Sequence[EncodedPiece],
    watcher: Watcher,
) -> None:
    info, size = model.info, run.settings.size
    data = f"{counted(info['pieces'], 'piece')} ({info['notes']:,} notes)"
    data += f", with {info['held_out_pieces']} kept for testing"
    if info["base"]:
        watcher.say(
            Message(
                f"Learning {data}, starting from the model “{info['base']}”.",
                cure("{} would start afresh", base="scratch"),
            )
        )
    else:
        watcher.say(
            Message(f"Training a new {size.layers} x {size.hidden} {size.cell.upper()} on {data}.")
        )
    if model.texture == "melody" and 2 * sum(t.row.is_polyphonic for t in tunes) > len(tunes):
        info["left_out_parts"] = True
        watcher.say(
            Message(
                "Only the melodies are learned.", cure("for all the parts, add {}", texture="full")
            )
        )
    if len(corpus.distinct) < _FEW_PIECES:
        outcome = (
            f"a blend of them and {info['base']}" if info["base"] else "rough, repetitive music"
        )
        warn(
            f"only {counted(len(corpus.distinct), 'piece')} to learn from, so expect {outcome}."
            f" {_FEW_PIECES} or more give a style of its own."
        )
    if run.settings.keeps_last:
        warn(
            f"{info['base']} has learned most of the held-out pieces, which flatters its score and"
            " this one. The last weights are kept, and not the best."
        )
    originals: Originals[bool] = Originals()
    for tune in tunes if given else ():
        originals.add(tune.signature, True)
    if leaked := sum(bool(originals.add(tune.signature, False)) for tune in given):
        warn(f"{leaked} of its pieces are also learned, which flatters the score.", valid=True)


def _resumed_settings(
    model: Model, run: Run, options: Options, tunes: Sequence[EncodedPiece]
) -> Settings:
    """Return the run's settings, with a new length if one is given. Nothing else can change."""
    settings = run.settings
    fixed = vars(settings.size) | {"window": settings.window, "seed": settings.seed}
    for name, value in (fixed | {"texture": model.texture}).items():
        if (asked := getattr(options, name, None)) not in (None, value):
            raise OptionError(f"the run has {value}.", resume=True, **{name: asked})
    if _digest(tunes) != model.info["digest"]:
        raise MusicError(
            "these are not the pieces that the run began on.",
            cure("give the same folders and {}", valid=True),
            cure("build on the checkpoint with {}", base=True),
            resume=True,
        )
    if options.epochs:
        settings = replace(settings, epochs=options.epochs)
    return replace(settings, budget_s=options.minutes * 60) if options.minutes else settings

"""`train` and `evaluate`, from paths to results."""

from __future__ import annotations

import os
import time
import warnings
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from musicrnn.analysis.similarity.duplicates import Originals
from musicrnn.analysis.similarity.fingerprints import Fingerprints
from musicrnn.encoding.interleaved.inputs import TARGET, layout
from musicrnn.errors import MusicError, MusicWarning, OptionError
from musicrnn.files import check_writable, user_path
from musicrnn.model import Model, ModelLike, as_model
from musicrnn.parsing.choices import choose, squeeze
from musicrnn.piece import Texture
from musicrnn.training import sizing
from musicrnn.training.checkpoint import checkpoint_path, load_checkpoint
from musicrnn.training.corpus import Corpus, EncodedPiece, read_corpus
from musicrnn.training.evaluation import Evaluation, bits_per_note, count_notes, evaluate_rows
from musicrnn.training.markov import count_ngrams, markov_nats
from musicrnn.training.mpi import mpi_group
from musicrnn.training.saving import count_workers, fit
from musicrnn.training.settings import Settings
from musicrnn.training.sizing import Choices
from musicrnn.training.trainer import Run
from musicrnn.training.watcher import Watcher

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

_MOST_PROFILES = 500
_MOST_COUNTED_TOKENS = 1_500_000
_FEW_PIECES = 20


def train(
    folders: Paths,
    *,
    output: str | os.PathLike[str] | None = None,
    valid: Paths | None = None,
    base: ModelLike | None = None,
    texture: str | None = None,
    track: str | None = None,
    minutes: float | None = None,
    epochs: int | None = None,
    cell: str | None = None,
    hidden: int | None = None,
    layers: int | None = None,
    window: int | None = None,
    workers: int | None = None,
    seed: int | None = None,
    resume: bool = False,
    force: bool = False,
    watcher: Watcher | None = None,
) -> Model:
    """Learn a style from files and folders. The arguments are the options of `musicrnn train`.

    `base` is `--from`. With `output`, checkpoints and then the model are saved there.
    """
    choices = Choices(minutes, epochs, cell, hidden, layers, window, workers, seed)
    watcher, path = watcher or Watcher(), user_path(output) if output else None
    with mpi_group() as ranks:
        resumed = _prepare_output(path, resume=resume, force=force)
        is_scratch = isinstance(base, str) and squeeze(base) == "scratch"
        start = resumed[0] if resumed else as_model(base) if base and not is_scratch else None
        own_texture = _texture(texture, start)
        if start and not resumed:
            sizing.check_base(start, own_texture, choices)
        corpus = read_files(folders, own_texture, track, watcher)
        given = read_files(valid, own_texture, track, watcher).tunes if valid else ()
        began_s = time.monotonic()
        own_seed = resumed[1].settings.seed if resumed else seed or 0
        tunes, held_out = (
            (corpus.distinct, given) if given else sizing.split(corpus.distinct, own_seed)
        )
        data = [t.rows for t in tunes], sizing.affordable([t.rows for t in held_out])
        if resumed:
            model, run = resumed
            run.settings = _resumed_settings(model, run, choices, own_texture, [*tunes, *held_out])
            watcher.say(f"Resuming from {run.progress:.0%} of the way.")
        else:
            if not (base or choices.size) and count_notes(data[0]) < sizing.SMALL_FOLDER_NOTES:
                start = sizing.nearest_style(data[0], own_texture)
            model, run = _begin(corpus, tunes, held_out, start, own_texture, choices)
            _advise(model, run, corpus, tunes, given, watcher)
            run.spent_s = time.monotonic() - began_s
        model.name = path.name.split(".")[0] if path else "untitled"
        group = ranks or count_workers(run, model.info["tokens"], workers)
        fit(model, run, data, group, path, watcher)
    return model


def evaluate(
    folders: Paths,
    *,
    model: ModelLike | None = None,
    track: str | None = None,
    watcher: Watcher | None = None,
) -> Evaluation:
    """Score every readable piece, duplicates too."""
    style = as_model(model)
    corpus = read_files(folders, style.texture, track, watcher or Watcher())
    return evaluate_rows(style, [tune.rows for tune in corpus.tunes])


def as_paths(folders: Paths) -> list[Path]:
    return [Path(f) for f in ([folders] if isinstance(folders, str | os.PathLike) else folders)]


def read_files(folders: Paths, texture: Texture, track: str | None, watcher: Watcher) -> Corpus:
    began_s, paths = time.monotonic(), as_paths(folders)
    corpus = read_corpus(paths, texture, track, watcher.reading)
    watcher.read(corpus.report, time.monotonic() - began_s)
    if not corpus.tunes:
        raise MusicError(
            f"{', '.join(map(str, paths))}: no file could be used. `musicrnn inspect` says why."
        )
    return corpus


def _texture(name: str | None, start: Model | None) -> Texture:
    if name is None:
        return start.texture if start else "melody"
    is_full = choose(name, ("melody", "full"), "--texture", "a texture") == "full"
    return "full" if is_full else "melody"


def _prepare_output(path: Path | None, *, resume: bool, force: bool) -> tuple[Model, Run] | None:
    """Refuse an output that cannot be used, and open its checkpoint if the run is to resume."""
    if path is None:
        if resume:
            raise OptionError("--resume: name the run to go on with by -o.")
        return None
    checkpoint = checkpoint_path(path)
    is_unfinished = os.path.lexists(checkpoint)
    if is_unfinished and not (resume or force):
        raise MusicError(
            f"{checkpoint}: holds an unfinished run. Go on with --resume, or start anew by --force."
        )
    check_writable(path, force=force or resume)
    check_writable(checkpoint, force=True)
    if resume and not is_unfinished:
        raise MusicError(
            f"--resume: there is no {checkpoint}. To build on a finished model, use --from."
        )
    return load_checkpoint(checkpoint) if resume else None


def _digest(tunes: Sequence[EncodedPiece]) -> int:
    digest = 0
    for tune in tunes:
        digest = zlib.crc32(tune.rows[:, TARGET].tobytes(), digest)
    return digest


def _begin(
    corpus: Corpus,
    tunes: Sequence[EncodedPiece],
    held_out: Sequence[EncodedPiece],
    base: Model | None,
    texture: Texture,
    choices: Choices,
) -> tuple[Model, Run]:
    """Return a model that has all but its weights, and the run that will find them."""
    pieces, scored = [t.rows for t in tunes], sizing.affordable([t.rows for t in held_out])
    tokens = sum(len(rows) for rows in pieces)
    settings = sizing.fit_settings(tokens, texture, base, choices)
    counts = count_ngrams(pieces[:: 1 + tokens // _MOST_COUNTED_TOKENS])
    markov = bits_per_note(markov_nats(counts, scored), count_notes(scored)) if scored else None
    hashes = np.concatenate([tune.hashes for tune in (*corpus.tunes, *held_out)])
    known = corpus.distinct
    drawn = np.random.default_rng(settings.seed).permutation(len(known))[:_MOST_PROFILES]
    info = {
        "base": base.name if base else None,
        "pieces": len(tunes),
        "held_out_pieces": len(scored),
        "notes": count_notes(pieces),
        "tokens": tokens,
        "digest": _digest([*tunes, *held_out]),
        "meters": sorted(
            {str(t.profile.meter) for t in known} | set(base.info["meters"] if base else ())
        ),
        "markov_bits_per_note": markov,
    }
    model = Model(
        "", texture, layout(texture).network(settings.size), tuple(known[i].profile for i in drawn),
        (base.fingerprints if base else Fingerprints()).including(hashes), counts, info,
    )  # fmt: skip
    return model, Run.new(settings, base.network.parameters.weight_vector.copy() if base else None)


def _advise(
    model: Model,
    run: Run,
    corpus: Corpus,
    tunes: Sequence[EncodedPiece],
    given: Sequence[EncodedPiece],
    watcher: Watcher,
) -> None:
    info, size = model.info, run.settings.size
    data = (
        f"{info['pieces']:,} pieces ({info['notes']:,} notes), {info['held_out_pieces']} held out"
    )
    if info["base"]:
        watcher.say(f"Fine-tuning {info['base']} on {data}. --from scratch would start afresh.")
    else:
        watcher.say(f"Training a new {size.layers} x {size.hidden} {size.cell.upper()} on {data}.")
    if model.texture == "melody" and 2 * sum(t.row.is_polyphonic for t in tunes) > len(tunes):
        watcher.say("Only the melodies are learned. For all the parts, add --texture full.")
    cautions = []
    if len(corpus.distinct) < _FEW_PIECES:
        outcome = (
            f"a blend of them and {info['base']}" if info["base"] else "rough, repetitive music"
        )
        cautions.append(
            f"only {len(corpus.distinct)} piece(s) to learn from, so expect {outcome}."
            f" {_FEW_PIECES} or more give a style of its own."
        )
    originals: Originals[bool] = Originals()
    for tune in tunes if given else ():
        originals.add(tune.signature, True)
    if leaked := sum(bool(originals.add(tune.signature, False)) for tune in given):
        cautions.append(
            f"--valid: {leaked} of its pieces are also learned, which flatters the score."
        )
    for caution in cautions:
        warnings.warn(caution, MusicWarning, stacklevel=3)


def _resumed_settings(
    model: Model, run: Run, choices: Choices, texture: Texture, tunes: Sequence[EncodedPiece]
) -> Settings:
    """Return the run's own settings, with a new length if one is given. Nothing else can change."""
    settings = run.settings
    own = vars(settings.size) | {"window": settings.window, "seed": settings.seed}
    asked = {name: getattr(choices, name, None) for name in own} | {"texture": texture}
    for name, value in (own | {"texture": settings.texture}).items():
        if asked[name] not in (None, value):
            raise OptionError(f"--resume and --{name} {asked[name]} clash: the run has {value}.")
    if _digest(tunes) != model.info["digest"]:
        raise MusicError(
            "--resume: these are not the pieces that the run began on. Give the same folders and"
            " --valid, or build on the checkpoint with --from."
        )
    if choices.epochs:
        settings = replace(settings, epochs=choices.epochs)
    return replace(settings, budget_s=choices.minutes * 60) if choices.minutes else settings

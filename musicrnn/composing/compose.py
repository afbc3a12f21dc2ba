"""Compose a new piece, or a batch of them."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, Unpack, cast

import numpy as np

from musicrnn.composing.controls import Controls
from musicrnn.composing.fill import fill, settle_seed
from musicrnn.composing.moods import swung
from musicrnn.composing.options import Options, read_controls
from musicrnn.composing.planning import plan_piece
from musicrnn.composing.songs import with_sections
from musicrnn.errors import MusicWarning, OptionError
from musicrnn.formats.sources import as_recording
from musicrnn.harmony.accompaniment import accompany
from musicrnn.model import BAND, DEFAULT_STYLE, Model, ModelLike, as_model
from musicrnn.parallel import each
from musicrnn.piece import Piece

_JOB_PIECES, _PIECE_S = 5, {"melody": 0.1, "full": 0.5}


def compose(
    model: ModelLike | None = None,
    *,
    request: str | None = None,
    seed: int | None = None,
    **controls: Unpack[Options],
) -> Piece:
    """Compose a piece. What the controls leave open is drawn from what the model learned.

    `request` asks in words, and gives way to the other arguments. The piece carries its seed,
    which gives the same piece again.
    """
    options: dict[str, Any] = {"model": model, **controls}
    if request is not None:
        options = with_request(request, options)[0]
        options.pop("count", None)
    style = style_for(options.pop("model"), options)
    return compose_piece(style, read_controls(cast(Options, options), style.encoding), seed)


def usual_style(options: Mapping[str, Any]) -> str:
    """A mood, a genre or drums call for the band, unless something asks for a bare melody."""
    is_melody = any(map(options.get, ("accompany", "grade", "max_leap", "note_values")))
    is_band = any(map(options.get, ("mood", "genre", "drums")))
    return BAND if is_band and not is_melody and options.get("ties") is not False else DEFAULT_STYLE


def style_for(model: ModelLike | None, options: Mapping[str, Any]) -> Model:
    """Without a model, a piece like a file takes the planned style that suits the file."""
    if (like := options.get("like")) is not None and not model:
        from musicrnn.composing.files import suited_style

        style = suited_style(as_recording(like))
        model = BAND if style == DEFAULT_STYLE else style
    return as_model(model or usual_style(options))


def with_request(request: str, options: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return `options` with their gaps filled from a request in words, and what was filled in."""
    from musicrnn.requests.merging import merge

    opened = cache(as_model)

    def clashes(candidate: dict[str, Any]) -> bool:
        model = candidate.get("model") or (
            BAND if candidate.get("like") else usual_style(candidate)
        )
        style = model if isinstance(model, Model) else opened(model)
        controls = {name: candidate[name] for name in candidate.keys() & Options.__annotations__}
        try:
            read_controls(cast(Options, controls), style.encoding)
        except OptionError:
            return True
        return False

    added = merge(request, options, clashes)
    return options | added, added


def compose_piece(model: Model, controls: Controls, seed: int | None) -> Piece:
    seed = settle_seed(seed)
    rng = np.random.default_rng(seed)
    task = plan_piece(model, controls, rng)
    piece, controls, sections = fill(model, task, rng), task.controls, task.sections
    if controls.drop_primer and (start := task.downbeat):
        piece = _from_step(piece, start)
        sections = tuple(
            own._replace(lines=tuple(n - start for n in own.lines)) for own in sections
        )
    piece = replace(piece, title=f"{model.name.capitalize()} {seed}", seed=seed)
    if controls.accompany == BAND:
        from musicrnn.composing.arrange import RHYTHM_SECTION, add_roles

        own = Controls(
            chords=tuple(filter(None, controls.chords)), instrument=controls.instrument[1:]
        )
        roles = RHYTHM_SECTION[: -1 if controls.drums is False else None]
        piece = add_roles(as_model(BAND), piece, roles, own, rng)
    elif controls.accompany:
        pattern = None if controls.accompany == "auto" else controls.accompany
        piece = accompany(piece, pattern, *controls.instrument[1:])
    piece = with_sections(piece, sections, controls.range)
    has_values = controls.note_values or not controls.ties
    return (
        swung(piece) if (mood := controls.character) and mood.swings and not has_values else piece
    )


def compose_batch(model: Model, controls: Controls, seeds: Sequence[int]) -> Iterator[Piece]:
    """Yield the piece of each seed, using every core for a large batch."""
    yield compose_piece(model, controls, seeds[0])  # any refusal or warning comes at once
    jobs = [
        (model, controls, seeds[i : i + _JOB_PIECES]) for i in range(1, len(seeds), _JOB_PIECES)
    ]
    for pieces in each(_compose_quietly, jobs, len(seeds) * _PIECE_S[model.texture]):
        yield from pieces


def _compose_quietly(model: Model, controls: Controls, seeds: Sequence[int]) -> list[Piece]:
    with warnings.catch_warnings(action="ignore", category=MusicWarning):
        return [compose_piece(model, controls, seed) for seed in seeds]


def _from_step(piece: Piece, start: int) -> Piece:
    notes = (n for n in piece.notes if n.onset_steps >= start)
    return replace(
        piece, notes=tuple(replace(n, onset_steps=n.onset_steps - start) for n in notes),
        meter=piece.measures[-1][1], meter_changes=(), tempo_changes=(), length_steps=0,
        loop_start_steps=max(piece.loop_start_steps - start, 0),
        chords=tuple((step - start, chord) for step, chord in piece.chords if step >= start),
    )  # fmt: skip

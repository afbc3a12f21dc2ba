"""Compose a new piece: Options, then a Chart, then an Arrangement, and then the notes."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from musicrnn.analysis.style.profile import Profile
from musicrnn.arrangement.arrangement import Job
from musicrnn.arrangement.choosing import choose_profile
from musicrnn.arrangement.lineup import lineup
from musicrnn.arrangement.planner import plan_arrangement
from musicrnn.arrangement.reference import reference_for_piece
from musicrnn.arrangement.spans import form_spans
from musicrnn.chart.chart import Chart
from musicrnn.chart.drafting import asked_key, asked_meter, draft_chart
from musicrnn.chart.titles import title_for
from musicrnn.errors import MusicWarning, OptionError, warn
from musicrnn.formats.limits import check_sound
from musicrnn.formats.sources import as_recording
from musicrnn.model import BAND, DEFAULT_STYLE, Model, ModelLike, as_model
from musicrnn.operations.engine import write_notes
from musicrnn.operations.finishing import finished, with_range_before_transposing
from musicrnn.options.clashes import refuse_clashes
from musicrnn.options.given import Given, keywords, read_options
from musicrnn.options.presets import with_presets
from musicrnn.options.table import Options, seeds
from musicrnn.parallel import each
from musicrnn.piece import Piece

_JOB_PIECES, _PIECE_S = 5, {"melody": 0.1, "full": 0.5}


@keywords("compose")
def compose(model: ModelLike | None = None, *, request: str | None = None, **given: Any) -> Piece:
    """Compose a piece. What the options leave open is drawn from what the model learned.

    `request` asks in words, and gives way to the other arguments. The piece carries its seed,
    which gives the same piece again.
    """
    given["model"] = model
    if request is not None:
        given |= from_request(request, given)
    style, options = prepare(given)
    return compose_piece(style, options, seeds(options)[0])


def prepare(given: Given, *, opens_paths: bool = True) -> tuple[Model, Options]:
    """Open the model that is named or that suits the options, and read them for it."""
    model = as_model(given.get("model") or usual_style(given))
    options = read_options("compose", given, model.encoding, opens_paths=opens_paths)
    options = replace(options, has_left_hand=bool(options.grade) and model.corpus.has_hands)
    refuse_clashes(options, model.texture)
    return model, options


def compose_piece(model: Model, options: Options, seed: int) -> Piece:
    rng = np.random.default_rng(seed)
    asked = options = with_presets(model, options, seed, rng)
    if options.is_backed_later:  # the other instruments are the backing's
        options = replace(options, instrument=options.instrument[: options.melody])
    profile = choose_profile(model, options, asked_key(options)[1], asked_meter(options), rng)

    chart = draft_chart(options, profile)
    _refuse_long_sound(chart, options)
    options = with_range_before_transposing(options, chart)
    if str(meter := chart.meters[-1]) not in model.info["meters"]:
        warn(f"{model.name} has learned from no piece in {meter}, so the rhythm may be plain.")

    if options.primer and len(chart.parts) > 1:  # its parts go on, and need no reference
        voices, reference = Profile.of(options.primer.piece).voices, None
        chart = replace(chart, parts=lineup(voices, options, chart.parts))
    else:
        reference = reference_for_piece(model, profile, chart, options, rng)
    spans = form_spans(chart, len(reference.parts if reference else chart.parts), options.primer)
    arrangement = plan_arrangement(model, Job.COMPOSE, chart, spans, options, reference)

    piece = write_notes(model, arrangement, options, rng)
    piece = finished(
        model, replace(piece, seed=seed), chart, replace(asked, range=options.range), rng
    )
    return replace(piece, title=title_for(model, piece, chart, asked))


def _refuse_long_sound(chart: Chart, options: Options) -> None:
    suffix = Path(options.output or "").suffix.lower()
    takes = options.count if suffix == ".html" else 1
    if not any(section.heading.tempo_bpm for section in chart.sections):
        seconds = sum(map(chart.bar_s, chart.meters[chart.bar_lines.index(chart.start) :]))
        check_sound(seconds * (options.repeat or 1) * takes, suffix)


def usual_style(given: Given) -> str:
    """A mood, a genre or drums call for the band, unless something asks for a bare melody.

    A piece like a file takes the style of several parts that suits the file.
    """
    if (like := given.get("like")) is not None:
        from musicrnn.editing.opening import suited_style

        return "piano" if suited_style(as_recording(like)) == "piano" else BAND
    has_character = any(map(given.get, ("mood", "genre", "groove")))
    is_melody = any(map(given.get, ("grade", "max_leap", "note_values")))
    is_melody |= bool(given.get("accompany")) and not has_character
    is_band = has_character or given.get("drums") or given.get("melody") is False
    return BAND if is_band and not is_melody and given.get("ties") is not False else DEFAULT_STYLE


def from_request(request: str, given: Given, *, opens_paths: bool = True) -> dict[str, Any]:
    """Return the options that a request in words adds to those that were given."""
    from musicrnn.requests.merging import merge

    opened = cache(as_model)

    def clashes(candidate: Given) -> bool:
        name = candidate.get("model") or usual_style(candidate)
        model = name if isinstance(name, Model) else opened(name)
        try:
            prepare({**candidate, "model": model}, opens_paths=opens_paths)
        except OptionError:
            return True
        return False

    return merge(request, dict(given), clashes)


def compose_batch(model: Model, options: Options) -> Iterator[Piece]:
    """Yield as many pieces as `count` asks for, using every core for a large batch."""
    every = seeds(options)
    yield compose_piece(model, options, every[0])  # any refusal or warning comes at once
    jobs = [(model, options, every[i : i + _JOB_PIECES]) for i in range(1, len(every), _JOB_PIECES)]
    for pieces in each(_compose_quietly, jobs, len(every) * _PIECE_S[model.texture]):
        yield from pieces


def _compose_quietly(model: Model, options: Options, some: Sequence[int]) -> list[Piece]:
    with warnings.catch_warnings(action="ignore", category=MusicWarning):
        return [compose_piece(model, options, seed) for seed in some]

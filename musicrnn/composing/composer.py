"""Compose a piece: draw an outline, sample takes, keep the best, and see that it ends well."""

from __future__ import annotations

import secrets
import warnings
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Unpack, cast

import numpy as np
from threadpoolctl import threadpool_limits

from musicrnn.analysis.style.traits import closes
from musicrnn.composing.accents import accented
from musicrnn.composing.choice import strangeness
from musicrnn.composing.controls import LIMITS, Controls, Options, read_controls
from musicrnn.composing.form import cut, origin, sections
from musicrnn.composing.outline import Outline, draw_outline
from musicrnn.composing.plan import Plan, Span
from musicrnn.composing.sampler import sample_takes
from musicrnn.composing.take import Take
from musicrnn.encoding.interleaved.vocabulary import BASS, MELODY
from musicrnn.errors import MusicWarning, OptionError
from musicrnn.harmony.accompaniment import accompany
from musicrnn.model import Model, ModelLike, as_model
from musicrnn.parallel import each
from musicrnn.parsing.choices import check_number
from musicrnn.parsing.commands import option_words
from musicrnn.parsing.theory import scale_degrees
from musicrnn.piece import Note, Piece

TAKES = 4
_TAKE_BARS = 400  # in all the takes of one piece together, so a long piece has fewer takes
_ENDINGS = 6
_ATTEMPTS = 8
_JOB_PIECES, _PIECE_S = 5, {"melody": 0.1, "full": 0.5}
_UNHEARD_DEGREE_COST = 1.0
_OPEN_ENDING_COST = 0.15  # in strangeness, as a take that closes by itself needs no second pass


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
    style = as_model(options.pop("model"))
    return compose_piece(style, read_controls(cast(Options, options), style.texture), seed)


def with_request(request: str, options: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return `options` with their gaps filled from a request in words, and what was filled in."""
    from musicrnn.requests.understanding import understand

    understood = understand(request)
    wanted: dict[str, Any] = {
        name: value for name, value in understood.options.items() if options.get(name) is None
    }
    texture = as_model((options | wanted).get("model")).texture

    def clashes(candidate: dict[str, Any]) -> bool:
        controls = {
            name: value for name, value in candidate.items() if name in Options.__annotations__
        }
        try:
            read_controls(cast(Options, controls), texture)
        except OptionError:
            return True
        return False

    # What is wrong in the request alone is left in, to be refused. What an option overrules goes.
    overruled = {
        name: value
        for name, value in wanted.items()
        if clashes(options | {name: value}) and (name == "accompany" or not clashes({name: value}))
    }
    unused = [f'"{words}"' for words in understood.unused]
    if overruled and not clashes(options):
        unused.append(f"{option_words(overruled)}, which clashes with the options given")
    if unused:
        warnings.warn(f"could not use {', '.join(unused)}.", MusicWarning, stacklevel=3)
    added = {name: value for name, value in wanted.items() if name not in overruled}
    if "accompany" in overruled and "instrument" in added:  # the second was the accompaniment's
        added["instrument"] = str(added["instrument"]).split(",")[0]
    return options | added, added


def settle_seed(seed: int | None) -> int:
    if seed is None:
        return secrets.randbelow(1_000_000)
    check_number("seed", seed, *LIMITS["seed"])
    return int(seed)


def compose_piece(model: Model, wishes: Controls, seed: int | None) -> Piece:
    seed = settle_seed(seed)
    rng = np.random.default_rng(seed)
    outline = draw_outline(model, wishes, rng)
    with threadpool_limits(1):  # these products are too small to share, and so round the same
        take = _close(model, outline, _best_take(model, outline, rng), rng)
    piece = _piece(outline, take)
    piece = replace(piece, title=f"{model.name.capitalize()} {seed}", seed=seed)
    if wishes.accompany:
        pattern = None if wishes.accompany == "auto" else wishes.accompany
        piece = accompany(piece, pattern, *wishes.instrument[1:])
    return piece


def compose_batch(model: Model, wishes: Controls, seeds: Sequence[int]) -> Iterator[Piece]:
    """Yield the piece of each seed, using every core for a large batch."""
    yield compose_piece(model, wishes, seeds[0])  # any refusal or warning comes at once
    jobs = [(model, wishes, seeds[i : i + _JOB_PIECES]) for i in range(1, len(seeds), _JOB_PIECES)]
    for pieces in each(_compose_quietly, jobs, len(seeds) * _PIECE_S[model.texture]):
        yield from pieces


def _compose_quietly(model: Model, wishes: Controls, seeds: Sequence[int]) -> list[Piece]:
    with warnings.catch_warnings(action="ignore", category=MusicWarning):
        return [compose_piece(model, wishes, seed) for seed in seeds]


def _best_take(model: Model, outline: Outline, rng: np.random.Generator) -> Take:
    plan, wishes = outline.plan, outline.plan.wishes
    count = max(1, min(TAKES, _TAKE_BARS // len(plan.frame.measures)))
    for _ in range(_ATTEMPTS):
        if takes := _sample(model, outline, plan, count, rng):
            pieces = [_piece(outline, take) for take in takes]
            costs = strangeness(pieces, model.profiles, outline.template, wishes.density)
            costs += [_OPEN_ENDING_COST * (not _has_cadence(piece)) for piece in pieces]
            costs += [_UNHEARD_DEGREE_COST * _unheard_degrees(piece, wishes) for piece in pieces]
            return takes[int(costs.argmin())]
    named = [f"--{name}" for name in ("form", "range", "scale", "primer") if getattr(wishes, name)]
    raise OptionError(
        f"no take could keep to {', '.join([*named, '--max-copy'])} together. Loosen one of them."
    )


def _unheard_degrees(piece: Piece, wishes: Controls) -> int:
    """Count the notes of a scale that was asked for which never sound: they give it its colour."""
    degrees = scale_degrees(wishes.scale_kept, piece.key.mode)
    heard = {(note.pitch - piece.key.tonic) % 12 for note in piece.notes}
    return len(set(degrees) - heard) if len(degrees) < 12 else 0


def _sample(
    model: Model, outline: Outline, plan: Plan, count: int, rng: np.random.Generator
) -> list[Take]:
    return [take for take in sample_takes(model, plan, count, rng) if _has_form(outline, take)]


def _has_form(outline: Outline, take: Take) -> bool:
    """Say whether the melody fills its bars, and differs wherever the labels do."""
    form, lines = outline.plan.wishes.form or ("A",), outline.bar_lines
    tunes = {
        label: tuple((t - own[0], p) for t, p in take.melody.items() if own[0] <= t < own[-1])
        for label, own in sections(form, lines)
    }
    ends = (sound.onset + sound.length for sound in take.cursor.sounds if sound.onset < lines[-1])
    return len(set(tunes.values())) == len(tunes) and max(ends, default=0) > lines[-2]


def _piece(outline: Outline, take: Take) -> Piece:
    plan, start, primer = outline.plan, outline.start, outline.plan.wishes.primer
    notes = accented(plan.notes(take.cursor.sounds), plan.frame)
    if primer:  # as it was given, down to its velocities
        given = len(primer.piece.parts)
        notes = [n for n in notes if n.onset_steps >= primer.end_steps or n.part >= given]
        notes += primer.piece.notes
    kept = [
        Note(n.onset_steps - start, n.length_steps, n.pitch, n.part, n.velocity)
        for n in notes
        if start <= n.onset_steps < outline.bar_lines[-1]
    ]
    return replace(outline.piece, notes=tuple(kept))


def _last_chord(piece: Piece) -> tuple[int, ...]:
    """Return the pitch classes that a piece should end on, root first."""
    return piece.chords[-1][1].pitch_classes[:3] if piece.chords else piece.key.scale[0:5:2]


def _has_cadence(piece: Piece) -> bool:
    is_at_home, is_long = closes(piece)
    if _last_chord(piece)[0] != piece.key.tonic:
        is_at_home = piece.top_line()[-1].pitch % 12 in _last_chord(piece)
    return piece.loop or (is_at_home and is_long)


def _close(model: Model, outline: Outline, take: Take, rng: np.random.Generator) -> Take:
    """Compose the last two bars again, until they lead to a cadence or back to the start.

    An ending that the network finds by itself comes first. Failing that, the last bar is held to
    the home chord, and the approach after which that is least surprising is kept.
    """
    piece = _piece(outline, take)
    if _has_cadence(piece) and not piece.loop:
        return take
    plan = _ending_plan(outline, take)
    chord = _last_chord(piece)
    is_tonic_line = len(plan.players) == 1 and chord[0] == piece.key.tonic
    home = {
        player.role: frozenset(chord[:1] if is_tonic_line or player.role == BASS else chord)
        for player in plan.players
        if player.is_pitched
    }
    for attempt in (plan, replace(plan, home=home)):
        endings = _sample(model, outline, attempt, _ENDINGS, rng)
        for ending in sorted(endings, key=lambda ending: ending.join_nats):
            if _has_cadence(_piece(outline, ending)):
                return ending
    return take


def _ending_plan(outline: Outline, take: Take) -> Plan:
    """Return the plan with all of a take's new music fixed, but for the bars that close it."""
    plan, lines = outline.plan, outline.plan.frame.bar_lines
    last = bisect_right(lines, origin(plan.spans[MELODY], outline.bar_lines[-2]))
    opening, closing = lines[max(last - 2, 0)], lines[last]
    fixed: dict[int, tuple[Span, ...]] = {}
    for role, spans in plan.spans.items():
        sounds = [sound for sound in take.cursor.sounds if sound.role == role]
        fixed[role] = tuple(
            span
            if span.keep == "all" or opening <= span.start < closing
            else replace(
                span,
                keep="all",
                sounds=tuple(s for s in sounds if span.start <= s.onset < span.end),
            )
            for span in cut(spans, [opening])
        )
    return replace(plan, spans=fixed)

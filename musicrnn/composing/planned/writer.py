"""Settle the plan and the chords, and then write each chosen part in turn."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np

from musicrnn.analysis.style.plan import Role
from musicrnn.composing.accents import accented
from musicrnn.composing.constraints import has_form
from musicrnn.composing.planned.chords import settle_chords
from musicrnn.composing.planned.limits import Limits
from musicrnn.composing.planned.part_writer import PartWriter
from musicrnn.composing.planned.planning import Planner
from musicrnn.composing.planned.predictor import Predictor
from musicrnn.composing.task import Task
from musicrnn.composing.teaching import keeps_leaps
from musicrnn.encoding.planned.scene import Scene
from musicrnn.model import Model
from musicrnn.piece import Note, Piece


def write(model: Model, task: Task, rng: np.random.Generator) -> Piece | None:
    """Return the filled piece, or None if this attempt could not keep every guarantee."""
    planner = Planner(task, is_alone=model.texture == "melody")
    predictor = Predictor(model, task.controls, rng)
    plan, bars = planner.plan(), planner.bars
    sources = Counter(profile.source for profile in model.corpus.profiles)
    own_source = task.template.source if task.template else None
    source = max(sources, key=lambda source: (source == own_source, sources[source]))
    scene = Scene(task.piece, bars, plan, source, has_pickup=planner.has_pickup)
    piece = replace(task.piece, chords=settle_chords(planner, scene, predictor))
    scene = Scene(piece, bars, plan, source, has_pickup=planner.has_pickup)
    old = [scene.moved(part, own) for part, own in enumerate(planner.own.parts)]
    chosen = [part for part in plan.order if part in task.spans]
    for part in (part for part in plan.order if part not in task.spans):
        scene.hear(part, old[part])
    if not task.is_new_piece:  # until its turn, a chosen part is heard where it stays
        for part in chosen:
            stays = (note for note in task.kept if note.part == part)
            scene.hear(part, scene.moved(part, bars.sort(stays)))
    steps, opener = predictor.columns.step_table(scene), _opener(task, scene, chosen)
    notes, states = list[Note](), {}
    is_new_meter = str(piece.measures[-1][1]) not in model.info["meters"]
    for part in chosen:
        limits = Limits(planner, scene, part)
        writer = PartWriter(planner, limits, predictor, steps, old[part])
        if not (written := writer.best_take(task.downbeat if part == opener else None)):
            return None
        scene.hear(part, written)
        states[part] = predictor.state
        own = bars.notes(scene.moved(part, written, -1), part)
        notes += _with_repeats(task, part, limits.trimmed(own, is_new_meter=is_new_meter))
    if planner.is_alone:  # its chords were only something to build on, unless they are to be played
        filled = task.filled(accented(task, notes))
        filled = replace(filled, chords=piece.chords) if task.controls.accompany else filled
    else:
        filled = replace(task.filled(_with_melody_lifted(task, scene, notes)), chords=piece.chords)
    if not (has_form(task, filled) and keeps_leaps(task, filled)):
        return None
    task.states.update(states)
    return filled


def _opener(task: Task, scene: Scene, chosen: Sequence[int]) -> int | None:
    """Return the part that is to sound on the downbeat: the first one that plays there."""
    bar = scene.bars.at(task.downbeat or 0)
    return next((part for part in chosen if scene.plan.parts[part].bars[bar].onsets), None)


def _with_melody_lifted(task: Task, scene: Scene, notes: Sequence[Note]) -> Iterator[Note]:
    """Each part draws its own dynamics, so raise a new melody in bars where another is as loud."""
    roles, velocities = [part.role for part in scene.plan.parts], defaultdict(list)
    for note in notes:
        velocities[scene.bars.at(note.onset_steps), note.part].append(note.velocity)
    others = [part for part, role in enumerate(roles) if role not in (Role.MELODY, Role.DRUMS)]
    lift = task.controls.biases.melody_lift // 2
    for note in notes:
        if lift and roles[note.part] == Role.MELODY:
            bar = scene.bars.at(note.onset_steps)
            loudest = max((fmean(velocities[bar, part] or [0]) for part in others), default=0)
            short = max(round(loudest + lift - fmean(velocities[bar, note.part])), 0)
            note = replace(note, velocity=min(note.velocity + short, 127))
        yield note


def _with_repeats(task: Task, part: int, new: Sequence[Note]) -> list[Note]:
    """Make a form's repeats exact, down to how long the notes were in the end."""
    spans = [span for span in task.spans[part] if span.lag]
    notes = [n for n in new if not any(span.start <= n.onset_steps < span.end for span in spans)]
    supplied = [n for n in task.kept if n.part == part]
    for span in spans:
        earlier = (
            n for n in (*supplied, *notes) if span.start <= n.onset_steps + span.lag < span.end
        )
        copies = [replace(n, onset_steps=n.onset_steps + span.lag) for n in earlier]
        # A primer's note may be held past the repeated bars, where new ones now follow.
        notes += [
            replace(n, length_steps=min(n.end_steps, span.end) - n.onset_steps) for n in copies
        ]
    return notes

"""Write an Arrangement: first the chords that are open, and then each part in turn."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from musicrnn.analysis.style.plan import Role
from musicrnn.arrangement.arrangement import Arrangement, Job
from musicrnn.arrangement.borrowing import played_bars
from musicrnn.arrangement.tunes import is_keyboard
from musicrnn.encoding.planned.context import PieceContext
from musicrnn.model import Model
from musicrnn.options.table import Options
from musicrnn.piece import Note, Piece
from musicrnn.sampling.chord_writer import write_chords
from musicrnn.sampling.colours import with_colours
from musicrnn.sampling.guarantees import has_form, keeps_leaps
from musicrnn.sampling.hands import within_reach
from musicrnn.sampling.loudness import accented, with_melody_lifted
from musicrnn.sampling.note_ends import trimmed
from musicrnn.sampling.part_writer import PartWriter
from musicrnn.sampling.pitches import PartPitches
from musicrnn.sampling.predictor import Predictor, States


def write(
    model: Model,
    arrangement: Arrangement,
    options: Options,
    rng: np.random.Generator,
    states: States,
) -> Piece | None:
    """Return the piece, or None if this attempt could not keep every guarantee."""
    predictor = Predictor(model, options, rng)
    context = _context(model, arrangement, arrangement.piece)
    piece = replace(arrangement.piece, chords=write_chords(arrangement, context, predictor))
    context = _context(model, arrangement, piece)
    _hear_what_is_kept(arrangement, context)

    chosen = [part for part in arrangement.plan.order if part in arrangement.spans]
    by_step, opener = predictor.columns.step_table(context), _opener(arrangement, chosen)
    is_new_meter = str(piece.measures[-1][1]) not in model.info["meters"]
    comping = _comping(arrangement) if arrangement.is_held_to_chords else None
    notes, last_states = list[Note](), {}
    for part in chosen:
        pitches = PartPitches(arrangement, options, context, part)
        downbeat = arrangement.downbeat if part == opener else None
        bars = PartWriter(pitches, predictor, by_step, downbeat).write(states.get(part))
        if not bars:
            return None
        context.hear(part, bars)
        last_states[part] = predictor.state
        played = arrangement.bars.notes(context.moved(part, bars, -1), part)
        if part == comping:
            played = with_colours(played, pitches)
        notes += _with_repeats(arrangement, part, trimmed(played, pitches, is_new_meter))

    if is_keyboard(arrangement.plan) and arrangement.job is not Job.ADD:
        notes = within_reach(notes)
    if arrangement.is_solo:
        notes = accented(arrangement, notes)
    else:
        notes = with_melody_lifted(arrangement, notes, options.biases)
    result = arrangement.with_notes(notes)
    # A tune's chords were only something to build on, unless they were asked for.
    has_backing = options.accompany or options.is_backed_later
    if not arrangement.is_solo or has_backing or arrangement.chart.is_strict:
        result = replace(result, chords=piece.chords)
    if not (has_form(arrangement, result) and keeps_leaps(arrangement, options, result)):
        return None
    states.update(last_states)
    return result


def _context(model: Model, arrangement: Arrangement, piece: Piece) -> PieceContext:
    """The network is told the reference's source or, if it does not know that, its commonest."""
    sources = Counter(profile.source for profile in model.corpus.profiles)
    source = max(sources, key=lambda source: (source == arrangement.source, sources[source]))
    has_pickup = arrangement.chart.has_pickup
    return PieceContext(piece, arrangement.bars, arrangement.plan, source, has_pickup=has_pickup)


def _hear_what_is_kept(arrangement: Arrangement, context: PieceContext) -> None:
    """Until its turn comes, a part that is being edited is heard where it stays."""
    for part, bars in enumerate(arrangement.heard.parts):
        if part not in arrangement.spans:
            context.hear(part, context.moved(part, bars))
        elif arrangement.job is not Job.COMPOSE:
            kept = arrangement.bars.sort(note for note in arrangement.kept if note.part == part)
            context.hear(part, context.moved(part, kept))


def _opener(arrangement: Arrangement, chosen: Sequence[int]) -> int | None:
    """Return the part that is to sound on the downbeat: the first one that plays there."""
    bar = arrangement.bars.at(arrangement.downbeat or 0)
    return next((part for part in chosen if arrangement.plan.parts[part].bars[bar].onsets), None)


def _comping(arrangement: Arrangement) -> int | None:
    """Return the part that has the chords: of several, the one that plays in the most bars."""
    plans = arrangement.plan.parts
    parts = (part for part in arrangement.spans if plans[part].role == Role.CHORDS)
    return max(parts, key=lambda part: len(played_bars(plans[part])), default=None)


def _with_repeats(arrangement: Arrangement, part: int, new: Sequence[Note]) -> list[Note]:
    """Make a form's repeats exact, down to how long the notes were in the end."""
    spans = [span for span in arrangement.spans[part] if span.lag]
    notes = [n for n in new if not any(span.start <= n.onset_steps < span.end for span in spans)]
    supplied = [n for n in arrangement.kept if n.part == part]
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

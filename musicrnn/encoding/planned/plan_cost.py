"""What it costs to write a plan down. A plan is read from the whole piece, so a score pays for it.

Each entry is coded by how often its value has come so far in the piece, after the same context:

    p = (times this value followed + p_without_context) / (times the context came + 1)
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable

from musicrnn.analysis.style.plan import FARTHEST_BARS, Change, Plan, Relation, Role
from musicrnn.encoding.planned.inputs import BAR, PLACE

_OF_THE_PART = (
    "role", "instrument", "register", "compass", "density", "thickness", "polyphony", "legato",
    "off chord", "off key",
)  # fmt: skip
_PART_NATS = math.log(128) + sum(math.log(f.size) for f in BAR if f.name in _OF_THE_PART)
_MOTION_NATS = sum(math.log(f.size) for f in BAR if f.name in ("repeats", "steps", "syncopes"))
# Key, meter, tempo and the like; the length; and the last chord, which the others lead to.
_PIECE_NATS = sum(math.log(f.size) for f in PLACE if f.inputs) + math.log(12 * 1024 * 96)


def _nats(entries: Iterable[tuple[Hashable, int]], values: int) -> float:
    """Code (context, value) pairs. A value that has not come yet costs more the larger it is."""
    seen, contexts, pairs = Counter[int](), Counter[Hashable](), Counter[Hashable]()
    total, scale = 0.0, sum(1 / (value + 2) for value in range(values))
    for count, (context, value) in enumerate(entries):
        p = (seen[value] + 2 / (value + 2) / scale) / (count + 2)
        total -= math.log((pairs[context, value] + p) / (contexts[context] + 1))
        seen[value] += 1
        contexts[context] += 1
        pairs[context, value] += 1
    return total


def plan_nats(plan: Plan, *, is_detailed: bool = True) -> tuple[float, float]:
    """Return the cost of which bars are silent or repeated, and that of the rest of the plan."""
    columns: list[list[tuple[Hashable, int]]] = [[] for _ in range(7)]
    kinds, repeats, relations, lags, onsets, pitches, partners = columns
    counts: dict[str, list[tuple[Hashable, int]]] = defaultdict(list)
    of_drums = ("kit", "kicks", "snares") + ("snare_beats",) * is_detailed
    for index, part in enumerate(plan.parts):
        is_phrased = is_detailed and part.role == Role.MELODY
        for number, bar in enumerate(part.bars):
            last, named = part.bars[max(number - 1, 0)], part.bars[number - bar.lag]
            context = (index, last[:2]) if number else ()
            kind = (bar.relation == Relation.SAME) + 2 * (bar.relation == Relation.SILENT)
            kinds.append((context, kind))
            if bar.relation == Relation.SAME:
                repeats.append((context, bar.lag))
            elif bar.relation != Relation.SILENT:
                relation = min(bar.relation, Relation.SAME) - 1  # a sequence takes that place
                relations.append(((index, number and last.relation), relation))
                if is_phrased:
                    phrasing = [2 * b.breath + b.is_late for b in (bar, named)]
                    counts["phrasing"].append(((index, bar.lag and phrasing[1]), phrasing[0]))
                    counts["height"].append(((index, number and last.height), 2 + bar.height))
                lags += [(context, bar.lag)] * (bar.relation != Relation.NEW)
                if bar.relation in (Relation.NEW, Relation.ALIKE):
                    onsets.append(((index, bar.lag and named.onsets), bar.onsets))
                pitches.append(((index, bar.onsets), bar.pitches))
                extra = max(bar.notes - bar.onsets, 0)
                counts["extra"].append(((index, bar.onsets), extra))
                for name in of_drums if part.role == Role.DRUMS else ("non_chord_notes",):
                    like = getattr(named, name) if bar.lag else None
                    counts[name].append(((index, like), getattr(bar, name)))
            if bar.relation == Relation.SAME and part.role != Role.DRUMS:
                counts["non-chord notes again"].append(
                    (0, bar.non_chord_notes != named.non_chord_notes and 1 + bar.non_chord_notes)
                )
            if bar.relation == Relation.SAME and is_phrased:
                counts["breath again"].append((0, bar.breath != named.breath and 1 + bar.breath))
            if part.role != Role.DRUMS and bar.onsets > 1:
                partner = 2 * bar.partner + bar.is_doubling
                partners.append(((index, number and (last.partner, last.is_doubling)), partner))
    changes = [((i % 2, plan.changes[max(i - 2, 0) : i]), c) for i, c in enumerate(plan.changes)]
    form = _nats(kinds, 3) + _nats(repeats, FARTHEST_BARS + 1)
    rest = _PIECE_NATS + (_PART_NATS + is_detailed * _MOTION_NATS) * len(plan.parts)
    rest += _nats(changes, Change.OPEN)
    rest += _nats(zip((0, *plan.chord_lags), plan.chord_lags, strict=False), FARTHEST_BARS + 1)
    rest += _nats(relations, len(Relation) - 3 + is_detailed) + _nats(lags, FARTHEST_BARS + 1)
    rest += _nats(onsets, 145) + _nats(pitches, 129) + _nats(partners, 2 * len(plan.parts) + 2)
    return form, rest + sum(_nats(column, 256) for column in counts.values())

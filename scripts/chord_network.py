"""Train the chord network, after `base_corpus.py` and `folk_corpus.py` have filled BUILD.

    python scripts/chord_network.py DATA BUILD

Each pass sees a piece in another way: with its changes planned or open, with its repeats tied or
not, and with or without its shares of sevenths and such.
"""

from __future__ import annotations

import argparse
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from itertools import accumulate, chain
from pathlib import Path

import numpy as np
from base_corpus import read_chart

from musicrnn import Key, Note, Piece
from musicrnn.analysis.style.plan import Change, ChordStyle
from musicrnn.analysis.style.plan_reading import PlannedPiece, read_plan
from musicrnn.analysis.survey import survey
from musicrnn.analysis.tidy import Reading
from musicrnn.encoding.features import TARGET, Example
from musicrnn.encoding.planned import chord_network
from musicrnn.formats.charts.typed import parse_progression
from musicrnn.formats.finding import find_files
from musicrnn.harmony.harmoniser import find_chords
from musicrnn.nn import storage
from musicrnn.nn.layers import Dropout
from musicrnn.nn.network import Network, Size
from musicrnn.nn.optimiser import AdamW, clip, schedule
from musicrnn.parsing.forms import BRIDGE, CHORUS, INTRO, OUTRO, VERSE
from musicrnn.training.batches import Lanes
from musicrnn.training.evaluation import network_nats

SIZE, EPOCHS, BATCH, WINDOW = Size(hidden=128, embedding=64), 8, 32, 32
SONGS_OF_STRAINS = {"jazz": 160, "blues": 40}
FORMS = (
    (VERSE, VERSE, CHORUS, VERSE), (VERSE, CHORUS), (VERSE, CHORUS, VERSE),
    (INTRO, VERSE, CHORUS, VERSE, CHORUS, BRIDGE, CHORUS, OUTRO),
)  # fmt: skip
HELD_OUT = 20  # one piece in so many


def chart_songs(folder: Path) -> Iterator[Piece]:
    texts = (path.read_text(encoding="utf-8") for path in sorted(folder.glob("[0-9]*.txt")))
    return map(read_chart, {text.partition("\n")[0]: text for text in texts}.values())


def songs_of_strains(source: str, rng: np.random.Generator) -> Iterator[Piece]:
    text = Path(__file__).with_name("progressions.txt").read_text(encoding="utf-8")
    rows = re.findall(rf"(?m)^{source} (\w+) ([AB]): (.*)", text)
    for _ in range(SONGS_OF_STRAINS[source]):
        mode, form, strains = rows[rng.integers(len(rows))][0], FORMS[rng.integers(len(FORMS))], {}
        for kind in dict.fromkeys(form):
            letter = "B" if kind == BRIDGE or (kind == CHORUS and rng.random() < 0.7) else "A"
            bars = parse_progression(rng.choice([r[2] for r in rows if r[:2] == (mode, letter)]))
            strains[kind] = bars[-4:] if kind in (INTRO, OUTRO) else bars
        bars = list(chain(*(strains[kind] for kind in form)))
        chords = [
            (48 * (2 * i + half), bar[-half]) for i, bar in enumerate(bars) for half in (0, 1)
        ]
        starts = accumulate((96 * len(strains[kind]) for kind in form), initial=0)
        notes = tuple(Note(step, 48, 36 + chord.root) for step, chord in chords)
        sections = tuple(zip(starts, form, strict=False))
        yield Piece(notes, Key(0, mode), chords=tuple(chords), sections=sections)


def recorded(*folders: Path, is_melody: bool = False) -> Iterator[Piece]:
    for tunes in survey(find_files(folders), Reading("melody" if is_melody else "full")):
        for piece in (tune.piece for tune in tunes if tune.piece and not tune.row.warnings):
            yield replace(piece, sections=(), chords=find_chords(piece) if is_melody else ())


def example(source: str, planned: PlannedPiece, rng: np.random.Generator) -> Example:
    plan, bars, qualities = planned.plan, planned.bars, [c.quality for c in planned.chords]
    has_sections = bool(planned.piece.sections)
    if rng.random() < (0.75 if has_sections else 0.25):
        is_held = [
            half % 2 and bars.beats(half // 2) in (1, 3) and change == Change.HOLD
            for half, change in enumerate(plan.changes)
        ]
        plan = replace(plan, changes=tuple(Change.HOLD if h else Change.OPEN for h in is_held))
    if has_sections:  # whose stand-in bass ties every bar to an earlier one with its chords
        plan = replace(plan, chord_lags=section_lags(planned, rng))
    shares = np.mean([("7" in quality, quality == "5") for quality in qualities], axis=0)
    told = [round(100 * share) for share in shares] + [plan.off_key, 0]
    style = ChordStyle(source, *(value if rng.random() < 0.7 else -1 for value in told))
    sections = {bars.at(step): kind for step, kind in planned.piece.sections}
    sections = {bar: kind for bar, kind in sections.items() if bar < len(bars.meters)}
    return chord_network.example(replace(planned, plan=plan), style, sections)


def section_lags(planned: PlannedPiece, rng: np.random.Generator) -> tuple[int, ...]:
    """Tie a section to its last hearing, and now and then two bars to those four bars before."""
    chords, lags = planned.chords, [0] * len(planned.bars.meters)
    starts = [(planned.bars.at(step), kind) for step, kind in planned.piece.sections]
    latest: dict[str, int] = {}
    for (first, kind), (end, _) in zip(starts, [*starts[1:], (len(lags), "")], strict=True):
        lag = first - latest.get(kind, first)
        tied = range(first, end) if lag else range(first + 4, min(first + 6, end))
        for bar in tied if lag or rng.random() < 0.5 else ():
            back = bar - (lag or 4)
            if chords[2 * bar : 2 * bar + 2] == chords[2 * back : 2 * back + 2]:
                lags[bar] = bar - back
        latest[kind] = first
    return tuple(lags)


def train(pieces: Sequence[tuple[str, PlannedPiece]], rng: np.random.Generator) -> Network:
    layout, learned = chord_network.layout(), [p for i, p in enumerate(pieces) if i % HELD_OUT]
    held_out = [example(*piece, rng).rows for piece in pieces[::HELD_OUT]]
    network = layout.network(SIZE)
    network.parameters.randomise(rng)
    optimiser, weights = AdamW(network.parameters, 0.1), np.ones((WINDOW, BATCH), np.float32)
    for epoch in range(EPOCHS):
        examples = list(filter(len, (example(*piece, rng) for piece in learned)))
        lanes, state = Lanes(layout.encoding, examples, BATCH, epoch), network.zero_state(BATCH)
        steps = sum(map(len, examples)) // weights.size
        for step in range(steps):
            rows, dropout = lanes.next_window(WINDOW), Dropout(0.15, 0.15, (epoch, step))
            targets = rows[..., TARGET]
            network.learn(layout.window(rows), targets, weights / weights.size, state, dropout)
            clip(network.parameters.grad_vector, 1.0)
            optimiser.step(0.006 * schedule((epoch + step / steps) / EPOCHS))
        nats = network_nats(network, layout, list(filter(len, held_out))).sum()
        print(f"{nats / sum(map(len, held_out)) / math.log(2):.3f} bits a chord", flush=True)
    return network


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("build", type=Path)
    args, rng = parser.parse_args(), np.random.default_rng(0)
    sources = {
        "songs": chart_songs(args.data / "billboard"),
        **{source: songs_of_strains(source, rng) for source in SONGS_OF_STRAINS},
        "hymns": recorded(args.data / "hymns"),
        "lieder": recorded(args.build / "lieder" / "0"),
        "fiddle tunes": recorded(args.build / "folk", is_melody=True),
        "game music": recorded(args.data / "game", args.data / "game-more"),
    }
    pieces = [(source, read_plan(piece)) for source, some in sources.items() for piece in some]
    network = train([piece for piece in pieces if piece[1].chords], rng)
    arrays = {name: w.astype(np.float16) for name, w in network.parameters.weights.items()}
    storage.save(chord_network.PATH, chord_network.KIND, {"size": asdict(SIZE)}, arrays)


if __name__ == "__main__":
    main()

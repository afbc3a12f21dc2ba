"""Add parts to music that is there already, each written to fit all the others."""

from __future__ import annotations

from bisect import bisect_right
from dataclasses import replace
from typing import Any

import numpy as np

from musicrnn.analysis import selection
from musicrnn.analysis.selection import Stretch
from musicrnn.analysis.style.bars import music_start
from musicrnn.analysis.style.plan import Role
from musicrnn.analysis.tidy import Tidied
from musicrnn.analysis.timing.swung_pairs import has_even_pairs
from musicrnn.analysis.tonality.modulations import Modulations
from musicrnn.arrangement.added_parts import reference_for_roles, reference_for_vocal
from musicrnn.arrangement.arrangement import Job
from musicrnn.arrangement.choosing import can_add_parts
from musicrnn.arrangement.lineup import RHYTHM_SECTION, heard_roles, missing_roles
from musicrnn.arrangement.planner import plan_arrangement
from musicrnn.arrangement.reference import Reference
from musicrnn.arrangement.spans import Span
from musicrnn.chart.chart import Chart
from musicrnn.editing.choruses import counted_in
from musicrnn.editing.laying_out import laid_out
from musicrnn.editing.opening import file_chart, open_recording
from musicrnn.editing.song_layout import settled_form
from musicrnn.editing.splicing import add_tracks, free_channels
from musicrnn.errors import OptionError, counted, cure, warn
from musicrnn.formats.sources import Source
from musicrnn.grooves.genre import genre_for_chart
from musicrnn.grooves.groove import Groove
from musicrnn.harmony.file_chords import with_harmony
from musicrnn.model import BAND, Model, as_model
from musicrnn.operations.backing import chosen_groove, lacks_drums, with_groove
from musicrnn.operations.engine import write_notes
from musicrnn.options.given import keywords, read_options
from musicrnn.options.readers import ROLES, VOCAL
from musicrnn.options.table import Options, seeds
from musicrnn.performance.swing import swung
from musicrnn.piece import STEPS_PER_QUARTER, Note, Piece, Recording

_ONE_OF_EACH = Role.BASS, Role.DRUMS


@keywords("arrange")
def arrange(music: Source, **given: Any) -> Recording:
    """Return the music, unchanged, with a new track for each role in `add`.

    The roles are melody, vocal, counter, chords, bass and drums. The default is what a small band
    lacks, and for a chord chart all but a melody. With `form`, its bars become those of a song.
    """
    model, tidied, options = prepare(music, read_options("arrange", given))
    return arrange_file(model, tidied, options, seeds(options)[0])


def prepare(music: Source, options: Options) -> tuple[Model, Tidied, Options]:
    """Open the model and the music, and settle which roles are added."""
    model = as_model(options.model or BAND)
    if not can_add_parts(model):
        lack = "melodies only" if model.texture == "melody" else "its parts together"
        cures = cure("use {} or piano", model=BAND), cure("train a model with {}", base="base")
        raise OptionError(f"{model.name} writes {lack}, so it cannot add a part.", *cures)
    recording, options = open_recording(music, options)
    tidied = laid_out(recording, model, options)
    for name in ("bar_range", "repeat") if options.form else ():
        if getattr(options, name):
            cause = "a song lays out every bar. Give one of them."
            raise OptionError(cause, form=True, **{name.replace("bar_range", "bars"): True})
    if options.form:
        options = replace(options, form=settled_form(tidied, options.form))
    if options.form and not (options.has_groove or options.mood):
        options = replace(options, genre=genre_for_chart(recording.style, tidied.piece.meter))
    lacking = RHYTHM_SECTION if options.form else missing_roles(tidied.piece)
    roles = options.add or _wanted(model, lacking, options)
    return model, tidied, replace(options, chords=(), add=roles)


def _wanted(model: Model, roles: tuple[Role, ...], options: Options) -> tuple[Role, ...]:
    """Leave out the drums where the model, the mood or the file of `--groove` has none."""
    is_quiet = options.character is not None and options.character.has_drums is False
    is_quiet |= not (model.corpus.knows_drums or options.has_groove)
    kept = tuple(role for role in roles if role != Role.DRUMS)
    return kept if kept and (is_quiet or lacks_drums(options)) else roles


def arrange_file(model: Model, tidied: Tidied, options: Options, seed: int) -> Recording:
    free_channels(tidied.recording, sum(role != Role.DRUMS for role in options.add))
    rng, is_untimed = np.random.default_rng(seed), not tidied.recording.tempos
    if options.form:
        from musicrnn.operations.song import as_song

        tidied = as_song(model, tidied, options, rng)
    piece, names = selection.whole_bars(tidied), options.added
    stretch = (0, piece.end_steps)
    if options.bar_range:
        stretch = selection.stretch_of_bars(tidied, options.bar_range)
    piece = replace(piece, length_steps=max(stretch[1], piece.end_steps))
    groove = chosen_groove(model, piece, options, seed, tidied.recording.style)
    if tidied.recording.is_chart and is_untimed:
        tidied, piece = _at_its_tempo(tidied, piece, groove, options)
    if groove:
        piece = _with_groove(model, tidied, piece, groove, stretch, options, rng)
    else:
        piece = _with_parts(model, tidied, piece, stretch, options, rng)
    if options.form:
        piece = _around_the_users_parts(piece, tidied.piece)
    playing = {piece.parts[note.part].name for note in piece.notes}
    if silent := [name.title() for name in names if name.title() not in playing]:
        raise OptionError(f"{silent[0]} has nothing to play to there. Choose others.", bars=True)
    arranged = replace(add_tracks(tidied, piece), chords=tidied.recording.chords)
    return counted_in(arranged, tidied, options.count_in)


def _around_the_users_parts(piece: Piece, given: Piece) -> Piece:
    """In a song, a new bass or drummer rests in the bars where the file has one playing."""
    roles = heard_roles(given)
    names = {part: role.name.title() for part, role in roles.items() if role in _ONE_OF_EACH}

    def place(note: Note, name: str | None) -> tuple[int, str | None]:
        return bisect_right(piece.bar_lines, note.onset_steps), name

    taken = {place(note, names.get(note.part)) for note in given.notes}
    kept = [
        n for n in piece.notes if n.part in roles or place(n, piece.parts[n.part].name) not in taken
    ]
    return (
        piece.with_notes(kept) if {n.part for n in kept} == {n.part for n in piece.notes} else piece
    )


def _at_its_tempo(
    tidied: Tidied, piece: Piece, groove: Groove | None, options: Options
) -> tuple[Tidied, Piece]:
    """Give a chart that names no tempo that of the mood or the groove, if one was named."""
    tempos = 120, 120
    if options.mood and options.character:
        tempos = options.character.tempos
    elif groove and (options.has_groove or tidied.recording.style):
        tempos = groove.tempos
    tempo_bpm = sum(tempos) // 2
    recording = replace(tidied.recording, tempos=((0, round(60e6 / tempo_bpm)),))
    return replace(tidied, recording=recording), replace(piece, tempo_bpm=tempo_bpm)


def _with_groove(
    model: Model,
    tidied: Tidied,
    piece: Piece,
    groove: Groove,
    stretch: Stretch,
    options: Options,
    rng: np.random.Generator,
) -> Piece:
    """Write any new lines first, so that the band hears them. It swings as the file does."""
    given, is_even = len(piece.parts), has_even_pairs(piece, groove.swung_pair)
    pitched = [role for role in options.add if role != Role.DRUMS]
    if len(options.instrument) > len(pitched):
        cause = f"too many names for {counted(len(pitched), 'pitched part')}."
        raise OptionError(cause, instrument=True)

    def options_for(is_backing: bool) -> Options:
        roles = tuple(role for role in options.add if (role in RHYTHM_SECTION) == is_backing)
        named = zip(pitched, options.instrument, strict=False)
        is_first = options.add[0] in roles and not (is_backing and Role.MELODY in options.add)
        programs = tuple(program for role, program in named if role in roles)
        limits = options.range if is_first or Role.MELODY in roles else None
        names = [name for name in options.added if ROLES[name] in roles]
        vocal = names.index(VOCAL) if VOCAL in names else None
        return replace(options, add=roles, vocal=vocal, instrument=programs, range=limits)

    piece = replace(piece, chords=with_harmony(tidied).chords)
    if (lines := options_for(is_backing=False)).add or not piece.chords:
        lines = lines if lines.add else replace(lines, add=(Role.BASS,))  # to have chords drawn
        written = _with_parts(model, tidied, piece, stretch, replace(lines, groove=(groove,)), rng)
        piece = replace(piece, chords=piece.chords or written.chords)
        if Role.BASS not in lines.add:
            piece = replace(piece, parts=written.parts, notes=written.notes)
    piece = replace(piece, key=file_chart(tidied, piece, stretch[0], options).key)
    stretch = max(stretch[0], music_start(tidied.piece)), stretch[1]
    piece = with_groove(model, piece, groove, stretch, options_for(is_backing=True), rng)
    if not groove.swung_pair or tidied.swing or options.swing is not None:
        return piece
    if is_even:
        cures = [cure("add {} to swing it all", swing=0.67)]
        is_eighths = groove.swung_pair == STEPS_PER_QUARTER  # which is all that --swing moves
        warn("the file's notes are even, so the band's are too.", *cures * is_eighths)
        return piece
    return swung(piece, groove.swung_pair, given)


def _with_parts(
    model: Model,
    tidied: Tidied,
    piece: Piece,
    stretch: Stretch,
    options: Options,
    rng: np.random.Generator,
) -> Piece:
    """The network knows one key a piece, so the others are moved there and its notes back."""
    keys = Modulations(piece)
    is_moved = keys and not (options.key or options.range)
    chart = file_chart(tidied, keys.in_one_key(piece) if is_moved else piece, stretch[0], options)
    chart = replace(chart, choruses=options.repeat or 1)
    if piece.chords and tidied.recording.from_score:  # the last one holds
        chart = replace(chart, chords=tuple(change for change in chart.chords if change[1]))
    if options.vocal is not None:  # which comes first, so that the others hear it
        singer, options = _singer_apart(options)
        reference = reference_for_vocal(chart, piece.sections, singer, rng)
        band = write_parts(model, chart, reference, stretch, singer, rng)
        chart = replace(chart, parts=band.parts, notes=band.notes, chords=band.chords)
    if options.add:
        reference = reference_for_roles(model, chart, options, rng)
        if all(part.is_drum for part in chart.parts) and not (options.key or chart.chords):
            key = replace(reference.key, mode=options.mode or reference.key.mode)
            chart = replace(chart, key=key)
        band = write_parts(model, chart, reference, stretch, options, rng)
    return replace(band, notes=keys.notes(band.notes, band, -1)) if is_moved else band


def _singer_apart(options: Options) -> tuple[Options, Options]:
    """Return the options for the vocal, and those for the other new parts."""
    at, add, programs = options.vocal or 0, options.add, options.instrument
    nth = sum(role != Role.DRUMS for role in add[:at])
    others = replace(options, add=add[:at] + add[at + 1 :], vocal=None, range=None)
    return (
        replace(options, instrument=programs[nth : nth + 1]),
        replace(others, instrument=programs[:nth] + programs[nth + 1 :]),
    )


def add_parts_to_piece(
    model: Model, piece: Piece, options: Options, rng: np.random.Generator
) -> Piece:
    """Return a piece with a further part for each role in `options.add`, and with its chords."""
    chart = replace(Chart.of(piece), choruses=options.repeat or 1)
    reference = reference_for_roles(model, chart, options, rng)
    band = write_parts(model, chart, reference, (0, piece.end_steps), options, rng)
    return replace(piece, parts=band.parts, notes=band.notes, chords=band.chords)


def write_parts(
    model: Model,
    chart: Chart,
    reference: Reference,
    stretch: Stretch,
    options: Options,
    rng: np.random.Generator,
) -> Piece:
    """Return the chart's music with the reference's parts beside it, playing in `stretch`."""
    new = range(len(chart.parts), len(chart.parts) + len(reference.parts))
    spans = dict.fromkeys(new, (Span(*stretch),))
    arrangement = plan_arrangement(model, Job.ADD, chart, spans, options, reference)
    return write_notes(model, arrangement, options, rng)

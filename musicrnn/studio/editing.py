"""Make and change takes, by the functions that the commands call."""

from __future__ import annotations

import re
import tempfile
import warnings
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any

from musicrnn.analysis.parts.lines import Line
from musicrnn.analysis.parts.players import gather
from musicrnn.analysis.selection import changed_parts
from musicrnn.analysis.tidy import tidy
from musicrnn.arrangement.choosing import can_add_parts
from musicrnn.chart.progressions import shortest_progression
from musicrnn.errors import MusicWarning, OptionError, naming, quoted, warn
from musicrnn.formats.charts.typed import parse_progression, spell_progression
from musicrnn.formats.reading import SUFFIXES, read_recordings
from musicrnn.formats.sources import as_recording
from musicrnn.model import load_model
from musicrnn.operations.arrange import arrange
from musicrnn.operations.compose import compose_piece, from_request, prepare, usual_style
from musicrnn.operations.rework import rework
from musicrnn.options.table import Options, command_options, seeds
from musicrnn.parsing.choices import check_number
from musicrnn.parsing.commands import command_line
from musicrnn.parsing.instruments import INSTRUMENTS, parse_instrument
from musicrnn.piece import Key, Recording
from musicrnn.rendering.music import Music, as_written, printable
from musicrnn.rendering.writing import write
from musicrnn.requests.understanding import understand
from musicrnn.studio import tracks, wording
from musicrnn.studio.fields import MAX_TAKES
from musicrnn.studio.models import model_option
from musicrnn.studio.store import Take, TakeStore, Version, claim_folder
from musicrnn.studio.views import take_facts

_TAKES = 3
_MORE_BARS = 8
_SKETCH_NOTES = 48
_HARMONY = "key", "scale", "chords"

Fields = dict[str, Any]  # as a route was sent them


class TakeEditor:
    """Models are opened afresh for each job, so a retrained file is never stale."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.store = TakeStore(folder / "studio" / "takes")

    def read_request(self, options: Fields) -> tuple[Fields, dict[str, Any] | None]:
        """Fill the options from their `request`, and say what became of each part of it."""
        options = dict(options)
        if not (request := options.pop("request", None)):
            return options, None
        with warnings.catch_warnings(action="ignore", category=MusicWarning):
            added = from_request(request, self.with_paths(options), opens_paths=False)
        meant, options = understand(request, is_timed="seconds" in options), options | added
        used = {name: value for name, value in meant.options.items() if options.get(name) == value}
        overruled = {name: value for name, value in meant.options.items() if name not in used}
        return options, {"understood": used | added, "overruled": overruled, "unused": meant.unused}

    def compose(self, options: Fields) -> list[Take]:
        given = {"count": _TAKES} | self.with_paths(options)
        check_number("count", given["count"], 1, MAX_TAKES)  # which words may have set
        style = options.get("model") or usual_style(given)
        given = {"model": style} | given
        model, read = prepare(given, opens_paths=False)
        pieces = [compose_piece(model, read, seed) for seed in seeds(read)]
        kept = {"model": style} | {n: v for n, v in options.items() if n not in ("count", "seed")}
        takes = []
        for piece in pieces:
            command = command_line("compose", given | {"count": None, "seed": piece.seed})
            take = replace(self.new_take(piece.title, kept), seed=piece.seed)
            takes.append(self.add(take, piece, "Composed", command))
        return takes

    def with_paths(self, options: Fields) -> Fields:
        """A browser names a model by its id and music by its take, and never by a path."""
        options = dict(options)
        if "model" in options:
            options["model"] = model_option(self.folder, options["model"])
        for name in options.keys() & {"like", "groove"}:
            if not re.fullmatch("[0-9]{1,9}", options[name]):
                raise OptionError("give the id of a take.", **{name: quoted(options[name])})
            take = self.store.take(int(options[name]))
            options[name] = self.store.path(take, take.version)
        return options

    def open_file(self, name: str, data: bytes) -> Take:
        """Make a take of the user's own music."""
        name = printable(PureWindowsPath(name).name)  # which knows both kinds of slash
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch, f"upload{music_suffix(name)}")
            path.write_bytes(data)
            with naming(name):
                first, *others = read_recordings(path)
                first = arrange(first) if first.is_chart else first  # a score of slashes
                as_written(first)  # refuses a file that could not be shown
        if others:
            warn(f"{name} holds {len(others) + 1} tunes, and the first was opened.")
        return self.add(self.new_take(Path(name).stem or "Untitled", {}), first, "Opened", None)

    def rework(self, take: Take, options: Fields) -> Take:
        """Change bars, or vary. `only` numbers the tracks, and is otherwise up to the style."""
        before = self.recording(take)
        lines = tracks.find_lines(before, options["only"]) if "only" in options else []
        label = wording.rework_label(options, [line.name for line in lines])
        options = self._edit_options(take, options, lines)
        after = rework(before, **options)
        changed = changed_parts(before, after)
        if not changed:
            return take
        if lines and (others := [name for name in changed if name not in map(str, lines)]):
            names = wording.listed([name.partition(" ")[2] for name in others])
            warn(f"{names} changed too: tracks that double each other are one part.")
        return self._add_rework(take, after, label, options)

    def extend(self, take: Take, options: Fields) -> Take:
        """Continue every track by `bars` more."""
        options = dict(options)
        more = options["extend"] = options.pop("bars", _MORE_BARS)
        options = self._edit_options(take, options)
        longer = rework(self.recording(take), **options)
        label = f"Continued by {more} bar{'s' * (more > 1)}"
        return self._add_rework(take, longer, label, options)

    def _add_rework(self, take: Take, music: Recording, label: str, options: Fields) -> Take:
        """New notes may sway what is heard as the key and tempo, but the file's stay the same."""
        heading = take.versions[take.version - 1].facts[: 3 * ("transpose" not in options)]
        take = self.add_edit(take, music, label, self._command("rework", take, options))
        new = replace(take.versions[-1], facts=heading + take.versions[-1].facts[len(heading) :])
        return self.store.save(replace(take, versions=(*take.versions[:-1], new)))

    def arrange(self, take: Take, options: Fields) -> Take:
        """Add a track for each role in `add`, in the take's key, scale, chords and genre."""
        kept = {name: value for name, value in self._kept(take).items() if name in _HARMONY}
        if not options.keys() & {"genre", "groove", "mood", "model"}:
            kept |= {name: take.options[name] for name in take.options.keys() & {"genre", "groove"}}
        options, before = self.settled(take, kept, options), self.recording(take)
        after = arrange(before, **options)
        names = [track.name.lower() for track in after.tracks[len(before.tracks) :]]
        label = "Made a song" if "form" in options else f"Added {wording.listed(names)}"
        label += f" in {wording.bars_label(options['bars'])}" if "bars" in options else ""
        return self.add_edit(take, after, label, self._command("arrange", take, options))

    def remove(self, take: Take, options: Fields) -> Take:
        recording, line = self._track(take, options)
        rest, melody = tracks.without(recording, [line]), take.melody(take.version)
        if melody == line.number:
            return self.add(take, rest, f"Removed {line.name}", None)
        return self.add_edit(take, rest, f"Removed {line.name}", None)

    def set_instrument(self, take: Take, options: Fields) -> Take:
        recording, line = self._track(take, options)
        program = parse_instrument(options.get("instrument", ""))
        changed = tracks.with_instrument(recording, line, program)
        return self.add_edit(take, changed, f"{line.name} on {INSTRUMENTS[program]}", None)

    def set_melody(self, take: Take, options: Fields) -> Take:
        """The file stays as it is, and later edits name the track with `--track`."""
        recording, line = self._track(take, options)
        if line.part.is_drum:
            raise OptionError(f"{line.name} is a drum kit. Choose a pitched track for the melody.")
        return self.add(take, recording, f"{line.name} as the melody", None, line.number)

    def recording(self, take: Take) -> Recording:
        return self.store.recording(take, take.version)

    def _track(self, take: Take, options: Fields) -> tuple[Recording, Line]:
        recording = self.recording(take)
        return recording, tracks.find_lines(recording, str(options.get("track", "")))[0]

    def _kept(self, take: Take) -> Fields:
        """Return those of the options that composed a take which hold for its edits too.

        Its density is in its notes already. Its chords are read off its chart, in which the form,
        an intro and changes of key have been laid out bar by bar.
        """
        shared = command_options("compose").keys() & command_options("rework").keys()
        names = shared - {"model", "bars", "instrument", "density", "chords", "keep_bars"}
        names -= {"transpose", "key"} if "transpose" in take.options else set()
        kept = {name: value for name, value in take.options.items() if name in names}
        if take.options.keys() & {"chords", "form"}:
            piece = tidy(self.recording(take), texture="full", keep_silences=True).piece
            if len({key for _, key in piece.key_changes}) > 1:  # each section has its key
                kept.pop("key", None)
            # A melody of release 2 kept no chords for the sections that were left open.
            starts = [step for step, _ in piece.sections]
            with_chords = {bisect_right(starts, step) for step, _ in piece.chords}
            has_all = with_chords >= set(range(1, len(starts) + 1))
            if "chords" in take.options and has_all and piece.chords:
                kept["chords"] = spell_progression(shortest_progression(piece), piece.key)
        return kept

    def _edit_options(self, take: Take, options: Fields, lines: Sequence[Line] = ()) -> Fields:
        """Add the options that composed a take, and its model if that can write those tracks."""
        kept = self._kept(take)
        if style_id := take.options.get("model"):
            every, composed = (gather(self.recording(t)) for t in (take, replace(take, version=1)))
            melody = every[(take.melody(take.version) or 1) - 1]
            is_tune = [  # the composed melody, which may since have been removed or set aside
                line.number == melody.number == 1 and line.channels == composed[0].channels
                for line in lines or [melody]
            ]
            if not any(is_tune):
                kept.pop("range", None)
            if "model" not in options:
                model = load_model(model_option(self.folder, style_id))
                fits = len(every) <= len(composed) if model.texture == "full" else all(is_tune)
                if can_add_parts(model) or fits or not lines:
                    kept["model"] = style_id
        return self.settled(take, kept, options)

    def settled(self, take: Take, kept: Fields, sent: Fields) -> Fields:
        """Return options as the library and the command take them."""
        if "chords" in sent:  # which the library would also take for a path
            parse_progression(sent["chords"], Key())
        options = self.with_paths(kept | sent)
        options["seed"] = seeds(Options(seed=options.get("seed")))[0]
        melody = take.melody(take.version)
        return options | {"track": str(melody)} if melody else options

    def _command(self, name: str, take: Take, options: Fields) -> str:
        return command_line(name, options, self.store.path(take, take.version))

    def add_edit(self, take: Take, music: Recording, label: str, command: str | None) -> Take:
        """Add a version in which the chosen melody is still the same track."""
        melody = take.melody(take.version)
        if melody:
            melody = tracks.same_line(gather(self.recording(take))[melody - 1], music).number
        return self.add(take, music, label, command, melody)

    def new_take(self, title: str, options: Fields) -> Take:
        taken, title = {take.title for take in self.store.takes()[0]}, printable(title)
        titles = (title, *(f"{title} ({number})" for number in range(2, len(taken) + 3)))
        return Take(
            claim_folder(self.store.folder), next(t for t in titles if t not in taken), options
        )

    def add(
        self, take: Take, music: Music, label: str, command: str | None, melody: int | None = None
    ) -> Take:
        """Save music as the take's next version, and make that the current one."""
        piece = as_written(music, melody).piece
        sketch = [[n.onset_steps, n.end_steps, n.pitch] for n in piece.top_line()[:_SKETCH_NOTES]]
        about = take_facts(as_recording(music), piece)
        version = Version(label, about, sketch, command, take.version or None, melody)
        take = replace(take, versions=(*take.versions, version), version=len(take.versions) + 1)
        write(music, self.store.path(take, take.version))
        return self.store.save(take)


def music_suffix(name: str) -> str:
    """Return all of an upload's name that reaches the disk."""
    return next((suffix for suffix in SUFFIXES if name.lower().endswith(suffix)), ".unknown")

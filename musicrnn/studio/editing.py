"""Make and change takes, by the functions that the commands call."""

from __future__ import annotations

import tempfile
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any, cast

from musicrnn.analysis.parts.lines import Line
from musicrnn.analysis.parts.players import gather
from musicrnn.analysis.selection import changed_parts
from musicrnn.composing.arrange import arrange
from musicrnn.composing.clashes import refuse_clashes
from musicrnn.composing.compose import compose_piece, usual_style, with_request
from musicrnn.composing.controls import MAX_BARS, Primer
from musicrnn.composing.fill import settle_seed
from musicrnn.composing.options import EditOptions, read_controls
from musicrnn.composing.options import Options as ComposeOptions
from musicrnn.composing.rework import rework
from musicrnn.errors import MusicWarning, OptionError, UnreadableError
from musicrnn.formats.reading import SUFFIXES, read_recordings
from musicrnn.formats.sources import as_recording
from musicrnn.model import load_model
from musicrnn.parsing.choices import check_number
from musicrnn.parsing.chords import parse_progression
from musicrnn.parsing.commands import command_line
from musicrnn.parsing.forms import parse_section_chords
from musicrnn.parsing.instruments import INSTRUMENTS, parse_instrument
from musicrnn.parsing.notes import parse_notes
from musicrnn.piece import Piece, Recording
from musicrnn.rendering.music import Music, as_written, printable
from musicrnn.rendering.writing import write
from musicrnn.requests.understanding import understand
from musicrnn.studio import tracks, wording
from musicrnn.studio.models import model_option
from musicrnn.studio.store import Take, TakeStore, Version, claim_folder
from musicrnn.studio.views import take_facts

DEFAULT_TAKES, MAX_TAKES = 3, 8
_MORE_BARS = 8
_SKETCH_NOTES = 48
_KEPT_CONTROLS = tuple(EditOptions.__annotations__)
_HARMONY = ("key", "scale", "chords")

Options = dict[str, Any]


class TakeEditor:
    """Models are opened afresh for each job, so a retrained file is never stale."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.store = TakeStore(folder / "studio" / "takes")

    def read_request(self, options: Options) -> tuple[Options, dict[str, Any] | None]:
        """Fill the options from their `request`, and say what became of each part of it."""
        options = dict(options)
        if "chords" in options:  # refuses a path, which the library would read
            _ = parse_section_chords(options["chords"]) or parse_progression(options["chords"])
        if "theme" in options:
            parse_notes(options["theme"], "--theme")
        if not (request := options.pop("request", None)):
            return options, None
        # The library would take the primer and the model for paths, and a seed is no control.
        checked = options | {"primer": None, "seed": None}
        if "model" in options:
            checked["model"] = model_option(self.folder, options["model"])
        with warnings.catch_warnings(action="ignore", category=MusicWarning):
            added = with_request(request, checked)[1]
        added = {name: value for name, value in added.items() if name not in options}
        meant, options = understand(request, is_timed="seconds" in options), options | added
        used = {name: value for name, value in meant.options.items() if options.get(name) == value}
        overruled = {name: value for name, value in meant.options.items() if name not in used}
        return options, {"understood": used | added, "overruled": overruled, "unused": meant.unused}

    def compose(self, options: Options) -> list[Take]:
        options = {"model": usual_style(options)} | options
        count, first = options.pop("count", DEFAULT_TAKES), settle_seed(options.pop("seed", None))
        check_number("count", count, 1, MAX_TAKES)
        source = model_option(self.folder, options["model"])
        model = load_model(source)
        given = {name: options[name] for name in options if name not in ("model", "primer")}
        controls = read_controls(cast(ComposeOptions, given), model.encoding)
        if "primer" in options:  # read here as notes, since the library would also take a path
            notes, end_steps = parse_notes(options["primer"])
            controls = replace(controls, primer=Primer(Piece(notes), end_steps, is_typed=True))
            refuse_clashes(controls, model.texture)
        pieces = [compose_piece(model, controls, seed) for seed in range(first, first + count)]
        takes = []
        for piece in pieces:
            command = command_line("compose", options | {"model": source, "seed": piece.seed})
            takes.append(self._add(self._new(piece.title, options), piece, "Composed", command))
        return takes

    def open_file(self, name: str, data: bytes) -> Take:
        """Make a take of the user's own music."""
        name = printable(PureWindowsPath(name).name)  # which knows both kinds of slash
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch, f"upload{music_suffix(name)}")
            path.write_bytes(data)
            try:
                first, *others = read_recordings(path)
                as_written(first)  # refuses a file that could not be shown
            except UnreadableError as error:
                raise UnreadableError(f"{name}: {error}") from error
        if others:
            text = f"{name} holds {len(others) + 1} tunes, and the first was opened."
            warnings.warn(text, MusicWarning, stacklevel=2)
        return self._add(self._new(Path(name).stem or "Untitled", {}), first, "Opened", None)

    def rework(self, take: Take, options: Options) -> Take:
        """Change bars, or vary. `only` numbers the tracks, and is otherwise up to the style."""
        before = self._recording(take)
        lines = tracks.find_lines(before, options["only"]) if "only" in options else []
        label = wording.rework_label(options, [line.name for line in lines])
        options = self._edit_options(take, options, lines)
        after = rework(before, **options)
        changed = changed_parts(before, after)
        if lines and (others := [name for name in changed if name not in map(str, lines)]):
            names = wording.listed([name.partition(" ")[2] for name in others])
            text = f"{names} changed too: drums, and tracks that double each other, are one part."
            warnings.warn(text, MusicWarning, stacklevel=2)
        return self._add_edit(take, after, label, self._command("rework", take, options))

    def extend(self, take: Take, options: Options) -> Take:
        """Continue every track by `bars` more."""
        options = dict(options)
        more = options["extend"] = options.pop("bars", _MORE_BARS)
        check_number("bars", more, 1, MAX_BARS)
        options = self._edit_options(take, options)
        longer = rework(self._recording(take), **options)
        label = f"Continued by {more} bar{'s' * (more > 1)}"
        return self._add_edit(take, longer, label, self._command("rework", take, options))

    def arrange(self, take: Take, options: Options) -> Take:
        """Add a track for each role in `add`, in the take's own key, scale and chords."""
        own = {name: take.options[name] for name in _HARMONY if name in take.options}
        options, before = self._settled(take, own | options), self._recording(take)
        after = arrange(before, **options)
        names = [track.name.lower() for track in after.tracks[len(before.tracks) :]]
        label = f"Added {wording.listed(names)}"
        label += f" in {wording.bars_label(options['bars'])}" if "bars" in options else ""
        return self._add_edit(take, after, label, self._command("arrange", take, options))

    def remove(self, take: Take, options: Options) -> Take:
        recording, line = self._track(take, options)
        rest, melody = tracks.without(recording, [line]), take.melody(take.version)
        if melody == line.number:
            return self._add(take, rest, f"Removed {line.name}", None)
        return self._add_edit(take, rest, f"Removed {line.name}", None)

    def set_instrument(self, take: Take, options: Options) -> Take:
        recording, line = self._track(take, options)
        program = parse_instrument(options.get("instrument", ""))
        changed = tracks.with_instrument(recording, line, program)
        return self._add_edit(take, changed, f"{line.name} on {INSTRUMENTS[program]}", None)

    def set_melody(self, take: Take, options: Options) -> Take:
        """The file stays as it is, and later edits name the track with `--track`."""
        recording, line = self._track(take, options)
        if line.part.is_drum:
            raise OptionError(f"{line.name} is a drum kit. Choose a pitched track for the melody.")
        return self._add(take, recording, f"{line.name} as the melody", None, line.number)

    def _recording(self, take: Take) -> Recording:
        return as_recording(self.store.path(take, take.version))

    def _track(self, take: Take, options: Options) -> tuple[Recording, Line]:
        recording = self._recording(take)
        return recording, tracks.find_lines(recording, str(options.get("track", "")))[0]

    def _edit_options(self, take: Take, options: Options, lines: Sequence[Line] = ()) -> Options:
        """Add the controls that composed a take, and its model if that can write those tracks."""
        own = {name: take.options[name] for name in _KEPT_CONTROLS if name in take.options}
        if style_id := take.options.get("model"):
            every, composed = (gather(self._recording(t)) for t in (take, replace(take, version=1)))
            melody = every[(take.melody(take.version) or 1) - 1]
            is_tune = [  # the composed melody, which may since have been removed or set aside
                line.number == melody.number == 1 and line.channels == composed[0].channels
                for line in lines or [melody]
            ]
            if not any(is_tune):
                own.pop("range", None)
            if "model" not in options:
                model = load_model(model_option(self.folder, style_id))
                fits = len(every) <= len(composed) if model.texture == "full" else all(is_tune)
                if (model.is_planned and model.texture == "full") or fits or not lines:
                    own["model"] = style_id
        options = self._settled(take, own | options)
        if "model" not in options or load_model(options["model"]).is_planned:
            options.pop("density", None)  # such a model reads it off the take
        return options

    def _settled(self, take: Take, options: Options) -> Options:
        """Return options as the library and the command take them."""
        options = options | {"seed": settle_seed(options.get("seed"))}
        if "model" in options:
            options["model"] = model_option(self.folder, options["model"])
        melody = take.melody(take.version)
        return options | {"track": str(melody)} if melody else options

    def _command(self, name: str, take: Take, options: Options) -> str:
        return command_line(name, options, self.store.path(take, take.version))

    def _add_edit(self, take: Take, music: Recording, label: str, command: str | None) -> Take:
        """Add a version in which the chosen melody is still the same track."""
        melody = take.melody(take.version)
        if melody:
            melody = tracks.same_line(gather(self._recording(take))[melody - 1], music).number
        return self._add(take, music, label, command, melody)

    def _new(self, title: str, options: Options) -> Take:
        return Take(claim_folder(self.store.folder), printable(title), options)

    def _add(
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

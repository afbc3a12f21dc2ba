"""Write, announce and play the pieces that a command makes, with the options for their sound."""

from __future__ import annotations

import functools
import warnings
from collections.abc import Callable, Iterable
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import click

from musicrnn.cli import options
from musicrnn.cli.options import note, print_json
from musicrnn.errors import MusicWarning, OptionError
from musicrnn.files import check_writable, output_paths, user_path
from musicrnn.formats.performing import TICKS_PER_STEP, perform
from musicrnn.parsing.instruments import INSTRUMENTS
from musicrnn.piece import Piece
from musicrnn.rendering.music import Music
from musicrnn.rendering.settings import MAX_SWING, MODERATE, Rendering
from musicrnn.rendering.writing import (
    AUDIO_SUFFIXES,
    MIDI_SUFFIXES,
    SUFFIXES,
    check_format,
    render,
    write_page,
)

_Command = Callable[..., Any]
_SOUND_SUFFIXES = (*AUDIO_SUFFIXES, ".html")

_humanize = options.option(
    "Sound", "--humanize", type=options.NUMBER, metavar="AMOUNT",
    help=f"Played timing and loudness, 0 to 1. Default: {MODERATE} in the sound of a composed"
    " piece, and otherwise 0.",
)  # fmt: skip
_swing = options.option(
    "Sound", "--swing", type=options.NUMBER, metavar="RATIO",
    help=f"The first eighth's share of a beat: 0.5 is straight, 0.67 triplets, {MAX_SWING} most.",
)  # fmt: skip
_stems = options.option(
    "Sound", "--stems", type=options.PATH, metavar="FOLDER",
    help="Also write each part as an audio file, in the format of -o.",
)  # fmt: skip
port = options.option(
    "Sound", "--port", metavar="NAME",
    help="Play to a MIDI port in place of the speakers. `musicrnn ports` lists them.",
)  # fmt: skip


def playing_options(command: _Command) -> _Command:
    """Add --soundfont, --humanize and --swing, which the command gets as one `rendering`."""

    @functools.wraps(command)
    def with_rendering(**given: Any) -> Any:
        values = {field.name: given.pop(field.name, None) for field in fields(Rendering)}
        values |= {name: user_path(v) for name, v in values.items() if isinstance(v, Path)}
        return command(rendering=Rendering(**values), **given)

    return options.soundfont(_humanize(_swing(with_rendering)))


def rendering_options(command: _Command) -> _Command:
    """Add --stems to those, for a command that writes files."""
    return playing_options(_stems(command))


class Player:
    """The speakers, or a MIDI port, which is looked for at once: before any work is done."""

    def __init__(self, rendering: Rendering, port: str | None) -> None:
        self._rendering, self._port = rendering, None
        if port is not None:
            from musicrnn.live.ports import find_port

            self._port = find_port(port, "output")

    def play(self, pieces: Iterable[tuple[Music, Path]]) -> None:
        """Play each piece in turn, announced by the name of its file, until Ctrl-C."""
        try:
            for music, path in pieces:
                self._play(music, path)
        except KeyboardInterrupt:
            note("Stopped.")

    def _play(self, music: Music, path: Path) -> None:
        heard = self._rendering.for_sound(music)
        if self._port:
            from musicrnn.live.sending import sending, timed_messages

            messages = timed_messages(heard)
            with sending(self._port) as sender:
                note(f"Playing {path} to {self._port.name}. Ctrl-C stops.")
                sender.play(messages)
        else:
            from musicrnn.rendering.audio import playback

            playback.play(heard, str(path), soundfont=self._rendering.soundfont, say=note)


def check_output(path: Path, rendering: Rendering, force: bool, *, plays: bool = False) -> None:
    """Refuse options that do not suit a file, and stems that would overwrite others."""
    check_format(path, rendering)
    suffix = path.suffix.lower()
    if rendering.soundfont and not plays and suffix not in _SOUND_SUFFIXES:
        raise OptionError(f"--soundfont: {suffix} holds no sound. Try -o tune.mp3.")
    has_feel = rendering.humanize or rendering.swing
    if has_feel and not plays and suffix not in (*_SOUND_SUFFIXES, *MIDI_SUFFIXES):
        text = f"--humanize and --swing change MIDI and sound, and leave a {suffix} as written."
        warnings.warn(text, MusicWarning, stacklevel=1)
    if rendering.stems:
        from musicrnn.rendering.stems import stems_in

        for stem in stems_in(rendering.stems, path):
            check_writable(stem, force=force)


def write_output(music: Music, path: Path, rendering: Rendering) -> dict[str, list[str]]:
    """Write a file, and return what --json says of its stems."""
    stems = render(music, path, rendering)
    if not rendering.stems:
        return {}
    from musicrnn.rendering.stems import stems_in

    note(f"{len(stems)} stem{'s' * (len(stems) != 1)} in {rendering.stems}")
    if older := [str(stem) for stem in stems_in(rendering.stems, path) if stem not in stems]:
        text = f"Stems of an earlier piece are still there: {options.abridged(older, 3)}"
        warnings.warn(text, MusicWarning, stacklevel=1)
    return {"stems": [str(stem) for stem in stems]}


class Results:
    """Where a batch goes. Every path is checked before anything is made.

    All the pieces share a page. Audio and pages keep a MIDI file beside them, unless its name
    would be that of the `source` that they are made from. With `play` or a `port`, the pieces are
    played once all are written.
    """

    def __init__(
        self,
        output: str | None,
        stem: str,
        count: int,
        force: bool,
        rendering: Rendering,
        *,
        source: Path | None = None,
        play: bool = False,
        port: str | None = None,
    ) -> None:
        self._player = Player(rendering, port) if play or port is not None else None
        suffixes = (".wav", *SUFFIXES) if rendering.stems else SUFFIXES  # a folder gets the first
        self.paths = output_paths(
            output, stem, tuple(dict.fromkeys(suffixes)), count=count, force=True
        )
        suffix = self.paths[0].suffix.lower()
        self.is_page, has_sound = suffix == ".html", suffix in _SOUND_SUFFIXES
        for path in self.paths:
            check_output(path, rendering, force, plays=bool(self._player))
        self.midis = {
            index: midi
            for index, midi in enumerate(path.with_suffix(".mid") for path in self.paths)
            if has_sound and not (source and midi.exists() and midi.resolve() == source.resolve())
        }
        if self.is_page:
            self.paths = output_paths(output, stem, SUFFIXES, force=True) * count
        for path in {*self.paths, *self.midis.values()}:
            check_writable(path, force=force)
        self._rendering = rendering
        self._kept: list[Music] = []
        self._described: list[dict[str, Any]] = []

    def add(self, index: int, music: Music, about: dict[str, Any]) -> None:
        """The MIDI file beside a sound comes after it, so that a refusal leaves nothing behind."""
        described = {"path": str(self.paths[index]), **about}
        if self.is_page or self._player:
            self._kept.append(music)
        if not self.is_page:
            described |= write_output(music, self.paths[index], self._rendering)
        if index in self.midis:
            render(music, self.midis[index], self._rendering)
            described["midi"] = str(self.midis[index])
            note(f"The MIDI file is {self.midis[index]}")
        self._described.append(described)

    def finish(self, as_json: bool) -> None:
        if self.is_page:
            write_page(self._kept, self.paths[0], self._rendering)
        if as_json:
            print_json({"pieces": self._described})
        else:
            click.echo("\n".join(dict.fromkeys(piece["path"] for piece in self._described)))
        if self._player:
            self._player.play(zip(self._kept, self.paths, strict=False))


def facts(piece: Piece) -> dict[str, Any]:
    return {
        "key": str(piece.key),
        "meter": str(piece.meter),
        "bars": piece.bars,
        "tempo": round(piece.tempo_bpm, 2),
        "instrument": INSTRUMENTS[piece.parts[0].program],
        "seed": piece.seed,
        **_points(piece),
    }


def _points(piece: Piece) -> dict[str, Any]:
    """Return where sections start and where a loop goes round, in seconds."""
    if not (piece.sections or piece.loop):
        return {}
    from musicrnn.rendering.audio.schedule import Clock

    clock = Clock(perform(replace(piece, notes=())))

    def seconds(step: int) -> float:
        return round(clock.seconds(step * TICKS_PER_STEP), 4)

    sections = [{"name": name, "start": seconds(step)} for step, name in piece.sections]
    loop = {"start": seconds(piece.loop_start_steps), "end": seconds(piece.end_steps)}
    return ({"sections": sections} if sections else {}) | ({"loop": loop} if piece.loop else {})

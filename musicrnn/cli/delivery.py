"""Write, announce and play the pieces that a command makes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from musicrnn.cli.common import abridged, note, print_json
from musicrnn.errors import OptionError, UnreadableError, cure, warn
from musicrnn.files import check_folder, check_writable, output_paths
from musicrnn.formats.limits import AUDIO_SUFFIXES
from musicrnn.formats.performing import TICKS_PER_STEP, perform
from musicrnn.options.table import Options
from musicrnn.parsing.instruments import instrument_name
from musicrnn.piece import Piece
from musicrnn.rendering.music import Music
from musicrnn.rendering.settings import Rendering
from musicrnn.rendering.writing import (
    BOOK_SUFFIXES,
    MIDI_SUFFIXES,
    SUFFIXES,
    check_format,
    render,
    write_book,
)

_SOUND_SUFFIXES = (*AUDIO_SUFFIXES, ".html")


def refuse_font_on_port(options: Options) -> None:
    if options.soundfont and options.port is not None:
        cause = "a port's instrument makes the sound. Leave one out."
        raise OptionError(cause, soundfont=True, port=True)


class Player:
    """The speakers, or a MIDI port, which is looked for at once: before any work is done."""

    def __init__(self, options: Options) -> None:
        self._rendering, self._port = Rendering.of(options), None
        if options.port is not None:
            from musicrnn.live.ports import find_port

            self._port = find_port(options.port, "output")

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


def check_output(path: Path, options: Options) -> None:
    """Refuse options that do not suit a file, and stems that would overwrite others."""
    rendering, plays = Rendering.of(options), options.play or options.port is not None
    check_format(path, rendering)
    suffix = path.suffix.lower()
    if rendering.soundfont and not plays and suffix not in _SOUND_SUFFIXES:
        raise OptionError(
            f"{suffix} holds no sound.", cure("try {}", output="tune.mp3"), soundfont=True
        )
    has_feel = rendering.humanize or rendering.swing
    if has_feel and not plays and suffix not in (*_SOUND_SUFFIXES, *MIDI_SUFFIXES):
        name = "humanize" if rendering.humanize else "swing"
        warn(f"changes MIDI and sound, and leaves a {suffix} as written.", **{name: True})
    if rendering.stems:
        from musicrnn.rendering.stems import stems_in

        check_folder(rendering.stems, stems=True)
        for stem in stems_in(rendering.stems, path):
            check_writable(stem, force=options.force)


def write_output(music: Music, path: Path, rendering: Rendering) -> dict[str, list[str]]:
    """Write a file, and return what --json says of its stems."""
    stems = render(music, path, rendering)
    if not rendering.stems:
        return {}
    from musicrnn.rendering.stems import stems_in

    note(f"{len(stems)} stem{'s' * (len(stems) != 1)} in {rendering.stems}")
    if older := [str(stem) for stem in stems_in(rendering.stems, path) if stem not in stems]:
        warn(f"Stems of an earlier piece are still there: {abridged(older, 3)}")
    return {"stems": [str(stem) for stem in stems]}


class Results:
    """Where a batch goes. Every path is checked before anything is made.

    All the pieces share a page or a PDF. What cannot be read back keeps a MIDI file beside it,
    which never has the name of one of the `sources`. With `play` or a `port`, the pieces are
    played once all are written.
    """

    def __init__(self, options: Options, stem: str, *sources: Path) -> None:
        output, count, rendering = options.output, options.count, Rendering.of(options)
        self._player = Player(options) if options.play or options.port is not None else None
        suffixes = (".wav", *SUFFIXES) if rendering.stems else SUFFIXES  # a folder gets the first
        self.paths = output_paths(
            output, stem, tuple(dict.fromkeys(suffixes)), count=count, force=True
        )
        suffix = self.paths[0].suffix.lower()
        self.is_page = suffix in BOOK_SUFFIXES
        has_midi = self.is_page or suffix in AUDIO_SUFFIXES
        for path in self.paths:
            check_output(path, options)
        midis = (path.with_suffix(".mid") for path in self.paths)
        self.midis = {i: _beside(midi, sources) for i, midi in enumerate(midis) if has_midi}
        if self.is_page:
            self.paths = output_paths(output, stem, SUFFIXES, force=True) * count
        for path in {*self.paths, *self.midis.values()}:
            check_writable(path, force=options.force)
        self._rendering, self._as_json = rendering, options.json
        self._kept: list[Music] = []
        self._described: list[dict[str, Any]] = []

    def add(self, index: int, music: Music, about: dict[str, Any]) -> None:
        """The MIDI file beside a sound comes after it, so a bad sound font leaves nothing."""
        described = {"path": str(self.paths[index]), **about}
        if self.is_page or self._player:
            self._kept.append(music)
        if not self.is_page:
            with self._keeping_midi(music, self.paths[index]):
                described |= write_output(music, self.paths[index], self._rendering)
        if index in self.midis:
            render(music, self.midis[index], self._rendering)
            described["midi"] = str(self.midis[index])
            note(f"The MIDI file is {self.midis[index]}")
        self._described.append(described)

    @contextmanager
    def _keeping_midi(self, music: Music, place: Path) -> Iterator[None]:
        """Music that is too long for its format is saved as MIDI, and not thrown away."""
        try:
            yield
        except UnreadableError:
            [midi] = output_paths(f"{place.parent}/", place.stem, MIDI_SUFFIXES)
            render(music, midi, self._rendering)
            note(f"The MIDI file is {midi}")
            raise

    def finish(self) -> None:
        if self.is_page:
            write_book(self._kept, self.paths[0], self._rendering)
        if self._as_json:
            print_json({"pieces": self._described})
        else:
            click.echo("\n".join(dict.fromkeys(piece["path"] for piece in self._described)))
        if self._player:
            self._player.play(zip(self._kept, self.paths, strict=False))


def _beside(midi: Path, sources: Iterable[Path]) -> Path:
    is_a_source = midi.exists() and any(midi.samefile(s) for s in sources if s.exists())
    return midi.with_stem(f"{midi.stem}-new") if is_a_source else midi


def facts(piece: Piece) -> dict[str, Any]:
    return {
        "key": str(piece.key),
        "meter": str(piece.meter),
        "bars": piece.bars,
        "tempo": round(piece.tempo_bpm, 2),
        "instrument": instrument_name(piece.parts[0].program) if piece.parts else None,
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

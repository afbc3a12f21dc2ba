"""Sound from the user's own sound font, through the FluidSynth program."""

from __future__ import annotations

import os
import shutil
import struct
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from musicrnn.errors import MusicError, cure, quoted, warn
from musicrnn.formats.general_midi import on_one_port
from musicrnn.formats.midi import DEFAULT_TEMPO, midi_bytes
from musicrnn.parsing.instruments import INSTRUMENTS
from musicrnn.piece import Recording, Track
from musicrnn.rendering.audio.bank import RATE_HZ, Samples
from musicrnn.rendering.audio.synthesiser import BLOCK_FRAMES

_OPTIONS = (
    f"-n -i -q -g 0.8 -r {RATE_HZ} -T raw -O float -E little"
    " -o synth.default-soundfont= -o synth.dynamic-sample-loading=1"
)
_PRESET, _KITS = struct.Struct("<20xHH14x"), 128  # a record of a font, and the bank of its drums
_INSTALL = "install it (apt install fluidsynth, brew install fluid-synth, or from fluidsynth.org)"


def fluidsynth_blocks(recording: Recording, soundfont: Path, *, passes: int) -> Iterator[Samples]:
    """Return the piece so many times over, and then silence for ever."""
    program = shutil.which("fluidsynth")
    if program is None:
        raise MusicError(
            "needs FluidSynth, which was not found.",
            _INSTALL,
            cure("leave out {} to use the built-in sounds", soundfont=True),
            soundfont=True,
        )
    _check_instruments(recording, soundfont)
    return _blocks(program, soundfont, midi_bytes(_repeated(on_one_port(recording), passes)))


def _presets(soundfont: Path) -> set[tuple[int, int]]:
    """Return the bank and program of each instrument. They are the first chunk of `pdta`."""
    try:
        with soundfont.open("rb") as file:
            is_font = file.read(12)[8:] == b"sfbk"
            while is_font and len(header := file.read(20)) == 20:
                if header[8:16] == b"pdtaphdr":
                    records = file.read(int.from_bytes(header[16:], "little"))
                    whole = records[: len(records) // _PRESET.size * _PRESET.size]
                    return {(bank, number) for number, bank in [*_PRESET.iter_unpack(whole)][:-1]}
                file.seek(int.from_bytes(header[4:8], "little") - 12, os.SEEK_CUR)
    except OSError as error:
        raise MusicError(
            f"cannot be opened ({error.strerror}). Check the path.", soundfont=quoted(soundfont)
        ) from error
    raise MusicError("not a sound font. Name an .sf2 or .sf3 file.", soundfont=quoted(soundfont))


def _check_instruments(recording: Recording, soundfont: Path) -> None:
    """For an instrument that is missing, FluidSynth plays the bank's first, or else nothing."""
    presets, name = _presets(soundfont), quoted(soundfont)
    notes = (note for track in recording.tracks for note in track.notes)
    for bank, program in sorted({(_KITS * n.is_drum, n.program) for n in notes} - presets):
        lacking = "drum kit" if bank else INSTRUMENTS[program]
        if (bank, 0) not in presets:
            built_in = cure("leave out {} to use the built-in sounds", soundfont=True)
            raise MusicError(f"has no {lacking}.", "name another", built_in, soundfont=name)
        if not bank:
            warn(f"has no {lacking}, so its first instrument plays that part.", soundfont=name)


def _blocks(program: str, soundfont: Path, midi: bytes) -> Iterator[Samples]:
    with tempfile.TemporaryDirectory() as folder:
        source, raw = Path(folder, "piece.mid"), Path(folder, "piece.raw")
        source.write_bytes(midi)
        (
            settings := Path(folder, "settings")
        ).touch()  # in place of the user's, which may load fonts
        command = [
            program,
            *("-f", str(settings)),
            *_OPTIONS.split(),
            "-F",
            str(raw),
            str(soundfont.resolve()),
            str(source),
        ]
        done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, check=False)
        if done.returncode or not raw.exists() or b"Failed to load" in done.stderr:
            said = done.stderr.decode("utf-8", "replace").strip().partition("\n")[0]
            raise MusicError(
                f"FluidSynth failed ({said}). Try another sound font.", soundfont=quoted(soundfont)
            )
        with raw.open("rb") as file:
            while True:
                data = file.read(8 * BLOCK_FRAMES).ljust(8 * BLOCK_FRAMES, b"\0")
                yield np.frombuffer(data, "<f4").reshape(-1, 2).T


def _repeated(recording: Recording, passes: int) -> Recording:
    """Also drop whatever comes long after the last note, as FluidSynth would render up to it."""
    last_tick = max(note.end_tick for track in recording.tracks for note in track.notes)
    length = recording.end_tick if recording.loop else last_tick + 4 * recording.ticks_per_quarter
    start = recording.loop_start_tick
    laps = [(start * bool(lap), lap * (length - start)) for lap in range(passes)]
    tempos = {0: DEFAULT_TEMPO} | dict(recording.tempos)
    tempos.setdefault(start, tempos[max(tick for tick in tempos if tick <= start)])
    moved = ((t + by, v) for first, by in laps for t, v in tempos.items() if first <= t < length)
    return Recording(
        tuple(_repeated_track(track, laps, length) for track in recording.tracks),
        recording.ticks_per_quarter,
        tuple(sorted(moved)),
        end_tick=length + laps[-1][1],
    )


def _repeated_track(track: Track, laps: list[tuple[int, int]], length: int) -> Track:
    """Each lap is the tick from which it plays, and how much later."""
    notes = (
        replace(note, start_tick=note.start_tick + by, end_tick=note.end_tick + by)
        for first, by in laps
        for note in track.notes
        if note.start_tick >= first
    )
    events = (
        replace(event, tick=event.tick + by)
        for first, by in laps
        for event in track.events
        if first <= event.tick <= length
    )
    return Track(track.name, tuple(notes), tuple(events))

"""musicrnn arrange"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from musicrnn.cli.common import PATH, command_for, note
from musicrnn.cli.delivery import Results, facts
from musicrnn.cli.render import read_tune
from musicrnn.errors import naming
from musicrnn.operations.arrange import arrange_file, prepare
from musicrnn.options.given import read_options
from musicrnn.options.table import seeds
from musicrnn.rendering.writing import SUFFIXES


@command_for("arrange", suffixes=SUFFIXES)
@click.argument("file", type=PATH)
def command(file: Path, **given: Any) -> None:
    """Write a backing track for a chord chart, or new parts to fit a file.

    FILE may be a chart, or hold a melody, chords, a bass line, drums, a lead sheet or a whole
    song. Its tracks stay as they are, and the result is a new file.

    \b
    Examples:
      musicrnn arrange blues.txt --count-in 1 --repeat 3 --transpose +2 -o blues.mp3
      musicrnn arrange song.cho --genre bossa -o bossa.mp3
      musicrnn arrange tune.mid -o band.mp3
      musicrnn arrange tune.mid --add bass,drums
      musicrnn arrange tune.mid --genre pop --form "intro verse=1-8 chorus=9-16 bridge chorus"
      musicrnn arrange chords.mid --add melody --instrument flute -n 4 -o melodies.html
    """
    options = read_options("arrange", given)
    with naming(file):
        model, tidied, options = prepare(read_tune(file, options), options)
    results = Results(options, f"{file.stem}-arranged", file)
    names = options.added
    for index, seed in enumerate(seeds(options)):
        new = arrange_file(model, tidied, options, seed)
        about = facts(tidied.piece) | {"seed": seed, "added": names}
        if tidied.recording.is_chart:  # whose tempo may be its groove's
            about["tempo"] = round(60e6 / new.tempos[0][1], 2)
        results.add(index, new, about)
        note(f"Added {', '.join(names)}, seed {seed}")
    results.finish()

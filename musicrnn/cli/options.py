"""What the commands share: options that mean the same everywhere, and grouped help."""

from __future__ import annotations

import itertools
import json
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

PATH = click.Path(path_type=Path, readable=False)  # the library says what is wrong with a path
MAX_COUNT = 10_000
_Function = Callable[..., Any]
_Decorator = Callable[[_Function], _Function]


class _Number(click.ParamType):  # type: ignore[type-arg]
    """A number, with a decimal point or a decimal comma."""

    name = "x"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if re.search(r"[1-9],[0-9]{3}\b", str(value)):
            self.fail(f"{value} could be thousands or a fraction. Write it without the comma.")
        return click.FLOAT(str(value).replace(",", "."), param, ctx)


NUMBER = _Number()


class Option(click.Option):
    """An option that `--help` lists under a heading."""

    def __init__(self, *args: Any, heading: str = "Options", **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.heading = heading


class Command(click.Command):
    """A command whose help lists its options by heading."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Keep a bare `--accompany` from taking a request or a file's name for its pattern."""
        for index, (word, following) in enumerate(itertools.pairwise(args)):
            if word == "--accompany" and (len(following.split()) > 2 or Path(following).suffix):
                args = [*args[:index], "--accompany=auto", *args[index + 1 :]]
        return super().parse_args(ctx, args)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            if row := parameter.get_help_record(ctx):
                sections.setdefault(getattr(parameter, "heading", "Output"), []).append(row)
        for heading, rows in sections.items():
            with formatter.section(heading):
                formatter.write_dl(rows)


def option(heading: str, *names: str, **settings: Any) -> _Decorator:
    return click.option(*names, cls=Option, heading=heading, **settings)


def output(what: str) -> _Decorator:
    text = f"A folder, or a file: {what}. Default: a fresh name in outputs/."
    as_typed = click.Path(readable=False)
    return option("Output", "-o", "--output", type=as_typed, metavar="PATH", help=text)


def model(text: str, default: str | None = None) -> _Decorator:
    return option("Style", "-m", "--model", default=default, metavar="STYLE|FILE", help=text)


force = option("Output", "--force", is_flag=True, help="Overwrite files that exist.")
as_json = option("Output", "--json", "as_json", is_flag=True, help="Print the result as JSON.")
count = option(
    "Output", "-n", "--count", type=click.IntRange(1, MAX_COUNT), default=1, metavar="N",
    help="How many pieces to write.",
)  # fmt: skip
seed = option(
    "Chance", "--seed", type=click.IntRange(min=0), metavar="N",
    help="The same seed and options give the same result.",
)  # fmt: skip


track = option(
    "Music", "--track", metavar="NAME|N", help="The part with the melody. Default: the likeliest."
)
keep_bars = option(
    "Music", "--keep-bars", is_flag=True, help="Never move a file's bar lines to fit its notes."
)
soundfont = option(
    "Sound", "--soundfont", type=PATH, metavar="FILE",
    help="Play an .sf2 or .sf3 file through FluidSynth, in place of the built-in sounds.",
)  # fmt: skip
tune = option(
    "Music", "--tune", type=click.IntRange(min=1), metavar="N",
    help="Which tune of an ABC or kern file that holds several. Default: the first.",
)  # fmt: skip


def edit_controls(command: _Function) -> _Function:
    """Add the controls of `compose` that also hold for new notes in a file."""
    for name, metavar, kind, text in (
        ("--density", "X", NUMBER, "1 is as it is, 0.5 sparser, 2 busier."),
        (
            "--chords",
            "CHORDS|FILE",
            str,
            "To write over, from the first full bar. Default: the file's.",
        ),
        ("--range", "LOW:HIGH", str, "Of the melody, or else of the first part that is written."),
        ("--scale", "NAME", str, "Such as diatonic, pentatonic, blues, harmonic minor."),
        ("--key", "KEY", str, "Such as D dorian. Default: the file's."),
    ):
        command = option("New notes", name, metavar=metavar, type=kind, help=text)(command)
    return command


def chance(command: _Function) -> _Function:
    """Add the options that steer the sampler."""
    for name, kind, text in (
        ("--max-copy", int, "The most notes in a row shared with a training piece. Default: 20."),
        ("--top-p", NUMBER, "Draw only from the likeliest choices that add up to this."),
        ("--rhythm-temperature", NUMBER, "The same, for lengths alone."),
        ("--temperature", NUMBER, "Below 1 is safer, and above 1 wilder."),
    ):
        command = option("Chance", name, type=kind, help=text)(command)
    return command


def was_given(name: str) -> bool:
    source = click.get_current_context().get_parameter_source(name)
    return source is not click.core.ParameterSource.DEFAULT


def abridged(words: Sequence[str], most: int = 12) -> str:
    return " ".join(words[:most]) + " ..." * (len(words) > most)


def print_json(result: object) -> None:
    click.echo(json.dumps(result))


def note(text: str) -> None:
    """Tell the user something that is not a result."""
    click.echo(text, err=True)

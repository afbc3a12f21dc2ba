"""The command line. Each command is a module here, imported only when it is called."""

from __future__ import annotations

import importlib
import io
import sys
import warnings
from typing import Any

import click

from musicrnn.errors import MusicError, MusicWarning, OptionError
from musicrnn.parsing.choices import suggestion

COMMANDS = (
    "compose", "train", "evaluate", "inspect", "rework", "harmonize", "render", "play", "studio",
    "corpus", "ports",
)  # fmt: skip


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = {"harmonise": "harmonize"}.get(cmd_name, cmd_name)
        if name in COMMANDS:
            command: click.Command = importlib.import_module(f"musicrnn.cli.{name}").command
            return command
        if not ctx.resilient_parsing:
            ctx.fail(f'"{name}": not a command.{suggestion(name, COMMANDS)}')
        return None

    def invoke(self, ctx: click.Context) -> Any:
        """Run a command, with our errors and warnings as one line each on standard error."""
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):  # a file name may fit no encoding
                stream.reconfigure(errors="backslashreplace")
        with warnings.catch_warnings():
            warnings.simplefilter("default", MusicWarning)
            warnings.showwarning = lambda text, *_: click.echo(f"Warning: {text}", err=True)
            try:
                return super().invoke(ctx)
            except MusicError as error:
                failure = click.ClickException(str(error))
                failure.exit_code = 2 if isinstance(error, OptionError) else 1  # type: ignore[misc]
                raise failure from error


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="musicrnn")
def main() -> None:
    """Learn a style from a folder of MIDI files and compose new music in it.

    \b
    Examples:
      musicrnn compose --accompany --play
      musicrnn compose "a slow waltz in D minor for flute" -o waltz.html
      musicrnn train my_midi_folder -o mine.safetensors
      musicrnn compose -m mine.safetensors
    """

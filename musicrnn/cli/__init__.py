"""The command line. Each command is a module here, imported only when it is called."""

from __future__ import annotations

import atexit
import errno
import gc
import importlib
import signal
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from musicrnn.cli.streams import tolerant_streams
from musicrnn.errors import MusicError, MusicWarning, OptionError
from musicrnn.parallel import collect_seldom
from musicrnn.parsing.choices import suggestion

COMMANDS = (
    "compose", "train", "evaluate", "inspect", "rework", "arrange", "harmonize", "render", "play",
    "studio", "corpus", "jam", "ports",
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

    def main(self, *args: Any, **kwargs: Any) -> Any:
        collect_seldom()
        atexit.register(gc.freeze)
        with tolerant_streams(), _unwinding_on_signals():
            return super().main(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        """Run a command, with our errors and warnings as one line each on standard error."""
        with warnings.catch_warnings():
            warnings.simplefilter("default", MusicWarning)
            warnings.showwarning = lambda text, *_: click.echo(f"Warning: {text}", err=True)
            try:
                return super().invoke(ctx)
            except MusicError as error:
                failure = click.ClickException(str(error))
                failure.exit_code = 2 if isinstance(error, OptionError) else 1  # type: ignore[misc]
                raise failure from error
            except (MemoryError, OSError) as error:
                raise click.ClickException(_system_failure(error)) from error


def _system_failure(error: MemoryError | OSError) -> str:
    if isinstance(error, MemoryError) or error.errno == errno.ENOMEM:
        return "ran out of memory. Close other programs, or ask for something smaller."
    return f"{error.filename or 'the system refused'}: {error.strerror or error}."


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    """End by an exception, so that workers and notes stop, and half-written files are removed."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def end(number: int, _: object) -> None:
        raise SystemExit(128 + number)

    numbers = {signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)}  # Windows has no hang-up
    heeded = (n for n in numbers if signal.getsignal(n) != signal.SIG_IGN)  # as under nohup
    before = {number: signal.signal(number, end) for number in heeded}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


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

"""musicrnn studio"""

from __future__ import annotations

import threading
from pathlib import Path

import click

from musicrnn.cli import options
from musicrnn.cli.options import option
from musicrnn.files import OUTPUTS


@click.command(cls=options.Command)
@option(
    "Server", "--port", type=click.IntRange(0, 65535), default=8642, metavar="N",
    help="Default: 8642. If it is busy, or 0, a free one is taken.",
)  # fmt: skip
@option("Server", "--no-browser", is_flag=True, help="Print the address, and do not open it.")
@option(
    "Output", "-o", "--output", type=options.PATH, default=OUTPUTS, metavar="FOLDER",
    help="Where takes and models are kept. Default: outputs/.",
)  # fmt: skip
def command(port: int, no_browser: bool, output: Path) -> None:
    """Compose, compare, rework and train in the browser.

    The page can be reached from this computer only. Ctrl-C stops it, and nothing is lost.

    \b
    Examples:
      musicrnn studio
      musicrnn studio -o my_album --port 9000 --no-browser
    """
    import webbrowser

    from musicrnn.studio.server import serve

    def announce(url: str) -> None:
        click.echo(url)
        options.note(f"The studio is running, and keeps its work in {output}. Ctrl-C stops it.")
        if not no_browser:  # some browsers do not return until they are closed
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()

    serve(output, port, on_ready=announce, say=options.note)

"""How much one file may hold. Each limit is well above real music."""

from __future__ import annotations

import re
from collections.abc import Iterable

from musicrnn.errors import UnreadableError

MAX_FILE_BYTES = 30_000_000  # of any file, and of an .mxl once unpacked
MAX_MIDI_BYTES = 2_000_000  # of the tracks: an .rmi may carry a sound bank besides
MAX_TEXT_BYTES = 2_000_000  # of ABC or kern
MAX_CHART_BYTES = 1_000_000  # which holds a playlist of over a thousand songs
MAX_NOTES = 350_000  # of a piece; about what MAX_MIDI_BYTES can hold
MAX_QUARTERS = 20_000  # of a piece whose long silences have shrunk: nearly three hours at 120
MAX_AUDIO_MINUTES = 120
MAX_PAGE_MINUTES = 60  # of all the takes together; a minute adds 1.3 MB
AUDIO_SUFFIXES = (".wav", ".flac", ".mp3", ".ogg")


def check_size(size: int, limit: int, what: str = "holds") -> None:
    if size > limit:
        raise UnreadableError(
            f"too large: {what} more than {limit / 1e6:g} MB. Split it into smaller files."
        )


def check_notes(count: int) -> None:
    if count > MAX_NOTES:
        raise UnreadableError(f"too many notes: over {MAX_NOTES:,}. Split it into shorter pieces.")


def check_length(quarters: float) -> None:
    if quarters > MAX_QUARTERS:
        raise UnreadableError(
            f"too long: over {MAX_QUARTERS:,} quarter notes. Split it into shorter pieces."
        )


def check_sound(seconds: float, suffix: str) -> None:
    """Refuse more sound than a file of that kind is given."""
    is_page = suffix == ".html"
    most = MAX_PAGE_MINUTES if is_page else MAX_AUDIO_MINUTES
    if (is_page or suffix in AUDIO_SUFFIXES) and seconds > 60 * most + 1:
        raise UnreadableError(
            f"too long for {'one page' if is_page else 'audio'}: {seconds / 60:,.0f} minutes, and"
            f" the limit is {most}. Use less music, or write a MIDI file."
        )


def check_counts(texts: Iterable[str]) -> None:
    """Refuse a meter or a list of endings with a number in the hundreds."""
    for text in texts:
        if re.search(r"\d{3}", text):
            raise UnreadableError(f'"{text[:20]}" is too many beats or repeats. Correct it.')

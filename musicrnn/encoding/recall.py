"""Guesses at the next token from earlier in the same piece.

Music repeats itself over hundreds of tokens, further than a small LSTM can remember note for
note. So the remembering is done here, and the network learns when to believe it.
"""

from __future__ import annotations

SHORTEST_MATCH, LONGEST_MATCH = 2, 48
SEARCHED_TOKENS = 4096  # looking no further back keeps the time per token constant


class LongestMatch:
    """Finds what followed the longest earlier match of the latest symbols."""

    def __init__(self, nothing: int = -1) -> None:
        self.history = bytearray()
        self.length = 0
        self.after = 0  # where in the history the match ends, and the guess is
        self.guess = self.nothing = nothing  # while there is no match

    def add(self, symbol: int) -> None:
        history = self.history
        history.append(symbol)
        if symbol == self.guess:  # the match goes on, and no other can be longer
            self.length += self.length < LONGEST_MATCH
            self.after += 1
        else:
            self._search()
        self.guess = history[self.after] if self.length else self.nothing

    def _search(self) -> None:
        """Try ever longer endings. Each can only lie at or before the place of the last."""
        history, longest = self.history, min(max(self.length + 1, SHORTEST_MATCH), LONGEST_MATCH)
        self.length, self.after = 0, len(history) - 1
        start = max(self.after - SEARCHED_TOKENS, 0)
        for length in range(SHORTEST_MATCH, longest + 1):
            at = history.rfind(history[-length:], start, self.after)
            if at < 0:
                return
            self.length, self.after = length, at + length

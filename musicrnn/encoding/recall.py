"""Guesses at the next token from earlier in the same piece.

Music repeats itself over hundreds of tokens, further than a small LSTM can remember note for
note. So the remembering is done here, and the network learns when to believe it.
"""

from __future__ import annotations

from musicrnn.encoding.vocabulary import NOTHING

SHORTEST_MATCH, LONGEST_MATCH = 2, 48
SEARCHED_TOKENS = 4096  # looking no further back keeps the time per token constant
BARS_AGO = (1, 2, 4, 8)
ECHO_BARS = 32
ECHO_MEMORY = 0.85


class LongestMatch:
    """Finds what followed the longest earlier match of the latest symbols."""

    def __init__(self) -> None:
        self.history = bytearray()
        self.length = 0
        self.guess = NOTHING

    def add(self, symbol: int) -> None:
        history = self.history
        history.append(symbol)
        end = len(history) - 1
        start = end - SEARCHED_TOKENS if end > SEARCHED_TOKENS else 0
        length = self.length + 1 if self.length < LONGEST_MATCH else LONGEST_MATCH
        while length >= SHORTEST_MATCH:  # a match grows by one symbol at most
            at = history.rfind(history[-length:], start, end)
            if at >= 0:
                self.length, self.guess = length, history[at + length]
                return
            length -= 1
        self.length, self.guess = SHORTEST_MATCH - 1, NOTHING


class Echoes:
    """Remembers the token at each place in every bar, and which earlier bar is being echoed.

    `agreement[n]` is the running share of tokens that equal those n bars before. Unlike a match,
    it survives a changed note, and it carries over from one part to the others.
    """

    def __init__(self) -> None:
        self.heard: dict[int, dict[int, int]] = {}  # by place, then by bar
        self.agreement = [0.0] * (ECHO_BARS + 1)

    def guesses(self, place: int, bar: int) -> tuple[list[int], float, float]:
        """Return the tokens BARS_AGO, then the best and the next best echo with their agreement."""
        heard = self.here = self.heard.setdefault(place, {})
        while heard and bar - (oldest := next(iter(heard))) > ECHO_BARS:
            del heard[oldest]
        best = second = NOTHING
        best_share = second_share = -1.0
        agreement = self.agreement
        for earlier, token in heard.items():
            share = agreement[bar - earlier]
            if share >= best_share:
                if token != best:
                    second, second_share = best, best_share
                best, best_share = token, share
            elif share >= second_share and token != best:
                second, second_share = token, share
        ago = [heard.get(bar - bars, NOTHING) for bars in BARS_AGO]
        return [*ago, best, second], best_share, second_share

    def add(self, token: int, bar: int) -> None:
        """Record the token that came at the place last asked about."""
        agreement = self.agreement
        for earlier, heard in self.here.items():
            if heard == token:
                agreement[bar - earlier] = agreement[bar - earlier] * ECHO_MEMORY + 1 - ECHO_MEMORY
            else:
                agreement[bar - earlier] *= ECHO_MEMORY**2
        self.here[bar] = token

"""Guesses at the next token from earlier in the same piece.

Music repeats itself over hundreds of tokens, further than a small LSTM can remember note for
note. So the remembering is done here, and the network learns when to believe it.
"""

from __future__ import annotations

from musicrnn.encoding.interleaved.vocabulary import NOTHING

SHORTEST_MATCH, LONGEST_MATCH = 2, 48
SEARCHED_TOKENS = 4096  # looking no further back keeps the time per token constant
BARS_AGO = (1, 2, 4, 8)
ECHO_BARS = 32


class LongestMatch:
    """Finds what followed the longest earlier match of the latest symbols."""

    def __init__(self) -> None:
        self.history = bytearray()
        self.length = 0
        self.after = 0  # where in the history the match ends, and the guess is
        self.guess = NOTHING

    def add(self, symbol: int) -> None:
        history = self.history
        history.append(symbol)
        if symbol == self.guess:  # the match goes on, and no other can be longer
            self.length += self.length < LONGEST_MATCH
            self.after += 1
        else:
            self._search()
        self.guess = history[self.after] if self.length else NOTHING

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


class Echoes:
    """Remembers the token at each place in every bar, and which earlier bar is being echoed.

    `agreement[n]` is the running share of tokens that equal those n bars before, in which a miss
    counts double. Unlike a match it survives a changed note, and carries over from part to part.
    """

    def __init__(self) -> None:
        self.heard: dict[int, dict[int, int]] = {}  # by place, then by bar
        self.agreement = [0.0] * (ECHO_BARS + 1)

    def __deepcopy__(self, _: object) -> Echoes:
        """Copy between tokens, and much faster than the general way."""
        twin = Echoes()
        twin.heard = {place: heard.copy() for place, heard in self.heard.items()}
        twin.agreement = self.agreement.copy()
        return twin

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
        guesses = [heard.get(bar - bars, NOTHING) for bars in BARS_AGO]
        guesses += best, second
        return guesses, best_share, second_share

    def add(self, token: int, bar: int) -> None:
        """Record the token that came at the place last asked about."""
        agreement = self.agreement
        for earlier, heard in self.here.items():
            lag = bar - earlier
            agreement[lag] = (
                agreement[lag] * 0.85 + 0.15 if heard == token else agreement[lag] * 0.7
            )
        self.here[bar] = token

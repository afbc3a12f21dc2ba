"""Guesses at the next token from the same place in earlier bars."""

from __future__ import annotations

BARS_AGO = (1, 2, 4, 8)
ECHO_BARS = 32


class Echoes:
    """Remembers the token at each place in every bar, and which earlier bar is being echoed.

    `agreement[n]` is the running share of tokens that equal those n bars before, in which a miss
    counts double. Unlike a match it survives a changed note, and carries over from part to part.
    """

    def __init__(self, nothing: int) -> None:
        self.nothing = nothing  # the guess where there is none
        self.heard: dict[int, dict[int, int]] = {}  # by place, then by bar
        self.agreement = [0.0] * (ECHO_BARS + 1)

    def __deepcopy__(self, _: object) -> Echoes:
        """Copy between tokens, and much faster than the general way."""
        twin = Echoes(self.nothing)
        twin.heard = {place: heard.copy() for place, heard in self.heard.items()}
        twin.agreement = self.agreement.copy()
        return twin

    def turn_to(self, place: int, bar: int) -> dict[int, int]:
        heard = self.here = self.heard.setdefault(place, {})
        while heard and bar - (oldest := next(iter(heard))) > ECHO_BARS:
            del heard[oldest]
        return heard

    def guesses(self, place: int, bar: int) -> tuple[list[int], float, float]:
        """Return the tokens BARS_AGO, then the best and the next best echo with their agreement."""
        heard = self.turn_to(place, bar)
        best = second = self.nothing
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
        guesses = [heard.get(bar - bars, self.nothing) for bars in BARS_AGO]
        guesses += best, second
        return guesses, best_share, second_share

    def add(self, token: int, bar: int) -> None:
        """Record the token that came at the place last turned to."""
        agreement = self.agreement
        for earlier, heard in self.here.items():
            lag = bar - earlier
            agreement[lag] = (
                agreement[lag] * 0.85 + 0.15 if heard == token else agreement[lag] * 0.7
            )
        self.here[bar] = token

"""The order in which a melody's bars have come, and guesses at which one comes next."""

from __future__ import annotations

from musicrnn.analysis.style.bars import LONGEST_BAR_STEPS, Bar
from musicrnn.encoding.planned.vocabulary import NOTHING, POSITION

NEW_BAR = POSITION  # as the answer to which bar comes; the next tokens name those heard so far
LAGS = (2, 4, 8, 16, 32)
BAR_GUESSES = (
    "first bar", "second bar", "16 bars ago", "32 bars ago", "first follower", "last follower",
    "follower before last", "strain's first bar", "strain's second bar",
)  # fmt: skip


class Form:
    def __init__(self) -> None:
        self.names: dict[Bar, int] = {(): NEW_BAR + 1}  # the token of each different bar
        self.order: list[int] = []
        self.places: dict[int, list[int]] = {}  # the bars that have each name
        self.runs = dict.fromkeys(LAGS, 0)  # bars in a row that were those so many before
        self.copies = self.news = 0  # in a row
        self.strains: list[int] = []  # the first bar of each stretch of new ones

    def add(self, bar: Bar) -> int:
        """Take note of the next bar, and return the token that says which it is."""
        token, number = self.names.get(bar, NEW_BAR), len(self.order)
        if len(self.names) + 1 < LONGEST_BAR_STEPS:
            self.names.setdefault(bar, NEW_BAR + len(self.names) + 1)
        name = self.names.get(bar, NEW_BAR)
        self.runs = {lag: (run + 1) * (self.ago(lag) == name) for lag, run in self.runs.items()}
        self.order.append(name)
        self.places.setdefault(name, []).append(number)
        is_new = token == NEW_BAR
        self.copies, self.news = (self.copies + 1) * (not is_new), (self.news + 1) * is_new
        if self.news == 2 and (not self.strains or number - self.strains[-1] > 8):
            self.strains.append(number - 1)
        return token

    def guesses(self) -> tuple[int, ...]:
        """Return the BAR_GUESSES at the next bar."""
        followers, strains = map(self.follower, (0, -1, -2)), map(self.strain, (0, 1))
        return NEW_BAR + 2, NEW_BAR + 3, self.ago(16), self.ago(32), *followers, *strains

    def lag_trusts(self) -> list[int]:
        """Say how long the bars at each lag have been followed, and how worn the next one is."""
        return [4 * min(self.runs[lag], 8) + min(self.hearings(self.ago(lag)), 3) for lag in LAGS]

    def followers_trust(self) -> int:
        """Say how often the last bar has come, and whether the guesses at its follower agree."""
        if not self.order:
            return 0
        first, last = self.follower(0), self.follower(-1)
        times = min(self.hearings(self.order[-1]), 5)
        return 4 * times + 2 * (first == last) + (last == self.ago(8))

    def ago(self, lag: int) -> int:
        return self.order[-lag] if lag <= len(self.order) else NOTHING

    def hearings(self, name: int) -> int:
        return len(self.places.get(name, ()))

    def follower(self, hearing: int) -> int:
        """Return what came after one of the last bar's earlier hearings, such as 0 or -1."""
        earlier = self.places[self.order[-1]][:-1] if self.order else []
        return (
            self.order[earlier[hearing] + 1] if -len(earlier) <= hearing < len(earlier) else NOTHING
        )

    def strain(self, later: int) -> int:
        """Return the bar so many after the start of the latest strain."""
        bar = self.strains[-1] + later if self.strains else len(self.order)
        return self.order[bar] if bar < len(self.order) else NOTHING

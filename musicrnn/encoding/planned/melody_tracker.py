"""Follow a melody on its own. With no other part to go by, it keeps more of its own past."""

from __future__ import annotations

from musicrnn.analysis.style.bars import Bar
from musicrnn.analysis.style.plan import BarPlan
from musicrnn.encoding.echoes import Echoes
from musicrnn.encoding.planned.context import PieceContext
from musicrnn.encoding.planned.melody_form import BAR_GUESSES, NEW_BAR, Form
from musicrnn.encoding.planned.tracker import PartTracker
from musicrnn.encoding.planned.vocabulary import END, NOTHING, POSITION, length_token
from musicrnn.encoding.recall import LongestMatch

_WHICH_BAR, _ONSET, _PITCH, _LENGTH = range(4)  # the kinds of token that may be due


class MelodyTracker(PartTracker):
    """If the plan is withheld, call `ask` after `begin`, and then `answer`."""

    CHANGING = (
        *PartTracker.CHANGING, "asking", "bar_names", "bar_guesses", "lag_trusts",
        "followers_trust", "into_strain", "echoed", "agreements", "shape_match.guess",
        "shape_match.length", "lowest", "highest", "classes_used", "following",
    )  # fmt: skip

    def __init__(self, context: PieceContext, part: int) -> None:
        super().__init__(context, part)
        self.echoes, self.shape_match = Echoes(NOTHING), LongestMatch()
        self.lowest, self.highest, self.classes_used = POSITION, -1, 0
        self.pitch = 0  # the last one
        self.form = Form()
        self._read_form(is_asking=False)

    def skip(self, bar: Bar) -> None:
        number, before = len(self.bars), -1
        for position, (pitch, *_), (length, *_), _ in bar:
            self._echo(before, _ONSET, POSITION + position, number)
            self._echo(position, _PITCH, pitch, number)
            self._echo(position, _LENGTH, length_token(length), number)
            self._hear(pitch)
            before = position
        self._echo(before, _ONSET, END, number)
        super().skip(bar)

    def advance(self, token: int) -> None:
        self.echoes.add(token, self.bar)
        if token < POSITION:
            self._hear(token)
        super().advance(token)

    def ask(self) -> None:
        """Make the next token say whether the bar is new, or else which earlier one it is."""
        self._read_form(is_asking=True)
        self._listen()

    def answer(self, bar: Bar) -> int:
        token = self.previous = self.form.add(bar)
        self.echoes.add(self.form.order[-1], self.bar)
        if token == NEW_BAR:  # or else it is skipped
            self._read_form(is_asking=False)
            self._listen()
        return token

    def _read_form(self, *, is_asking: bool) -> None:
        form = self.form
        self.asking, self.bar_names = is_asking * (1 + form.copies), len(form.names)
        self.bar_guesses = form.guesses() if is_asking else (NOTHING,) * len(BAR_GUESSES)
        self.followers_trust = form.followers_trust() if is_asking else 0
        self.lag_trusts = form.lag_trusts()
        self.into_strain = self.bar - form.strains[-1] if form.strains else 0

    def _planned(self) -> BarPlan:
        """Without a plan, name the bar that the melody has been following most closely."""
        if self.plan.bars:
            return super()._planned()
        agreement = self.echoes.agreement[: self.bar + 1]
        return BarPlan(lag=agreement.index(max(agreement)))

    def _echo(self, position: int, kind: int, token: int, bar: int) -> None:
        self.echoes.turn_to(4 * position + kind, bar)
        self.echoes.add(token, bar)

    def _hear(self, pitch: int) -> None:
        if self.highest >= 0:
            self.shape_match.add((self.degrees[pitch] - self.degrees[self.pitch]) % 256)
        self.pitch, self.classes_used = pitch, self.classes_used | 1 << pitch % 12
        self.lowest, self.highest = min(self.lowest, pitch), max(self.highest, pitch)

    def _look(self) -> None:
        super()._look()
        self._listen()

    def _listen(self) -> None:
        kind = _PITCH + len(self.pitches) if self.position >= 0 and not self.lengths else _ONSET
        place = 4 * self.position + (_WHICH_BAR if self.asking else kind)
        self.echoed, best, second = self.echoes.guesses(place, self.bar)
        self.agreements = int(9.99 * best), int(9.99 * second)  # in tenths

"""A person's lessons, laid over the habits that training made."""

from collections.abc import Collection
from typing import NamedTuple

from autonomy.pacman.actor_critic import ActorCritic
from autonomy.pacman.laws import State

_BEYOND_SUREST = 0.15  # the share that counts of a habit's lead over a rival, past `Rates.surest`
_REHEARSED, _REHEARSALS = 100, 8  # the latest lessons, and how often after each new one


class Lesson(NamedTuple):
    state: State
    choices: tuple[str, ...]
    action: str
    approved: bool


class Apprentice(ActorCritic):
    """Shared features carry habits far past the bound on any one lesson, beyond the reach of a few keys.

    So their leads are cut down, keeping their order, and the lessons are weights of their own.
    """

    def __init__(self, habits: ActorCritic) -> None:
        # A disapproved action must be able to sink below even those that habit shuns.
        super().__init__(habits.features, habits.rates._replace(surest=2 * habits.rates.surest))
        self.habits = habits
        self.heard: list[Lesson] = []  # the newest comes last, and so prevails

    def hear(self, lesson: Lesson) -> None:
        """Goes over the earlier lessons too, which is how it finds what sets this state apart from theirs."""
        earlier = [each for each in self.heard if (each.state, each.action) != (lesson.state, lesson.action)]
        self.heard = [*earlier, lesson][-_REHEARSED:]
        for state, choices, action, approved in self.heard * _REHEARSALS:
            self.learn(state, choices, action, 0.0, approved)

    def scores(self, state: State, actions: Collection[str]) -> list[float]:
        trained, surest = self.habits.scores(state, actions), self.habits.rates.surest
        top = max(trained)
        return [
            taught - min(top - score, surest + _BEYOND_SUREST * (top - score - surest))
            for taught, score in zip(super().scores(state, actions), trained, strict=True)
        ]

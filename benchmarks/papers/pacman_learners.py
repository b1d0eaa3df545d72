"""PACMAN's forms on a task. Each plays one episode at a time, and has settings to tune."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from random import Random
from typing import Any, ClassVar, NamedTuple

from autonomy.pacman.actor_critic import ActorCritic, Rates
from autonomy.pacman.laws import Goal, State, meets
from autonomy.pacman.planner import Facts, Planner
from benchmarks.papers.pacman_sweeping import Sweeps, SweptActorCritic
from benchmarks.papers.pacman_tasks import Task
from benchmarks.papers.pacman_verdicts import Verdicts

Judge = Callable[[State, str], bool | None]
Space = dict[str, tuple[Any, ...]]  # the values that the search may give each setting
DISCOUNTS = (0.9, 0.95, 0.99, 1.0)
SHARPNESSES = (3.0, 10.0, 30.0, 100.0)
RATES: Space = {
    "critic": (0.03, 0.1, 0.3, 0.6, 1.0),
    "actor": (0.01, 0.03, 0.1, 0.3, 1.0, 3.0),
    "feedback": (0.25, 0.5, 1.0, 2.0, 4.0, 8.0),
    "discount": DISCOUNTS,
    "surest": (3.0, 5.0, 7.0, 10.0, 20.0),
    "natural": (False,),
    "fading": (0.0, 0.1, 0.3, 0.6, 1.0),
}
TRUST: Space = {"trust": (0.9, 0.6, 0.4, 0.2), "trust_pairs": (1, 3, 10, 30)}


class Lived(NamedTuple):
    state: State
    action: str
    after: State | None
    reward: float
    approved: bool | None


class SearchPlanner(Planner):
    """Finds clingo's plan by forward search. It checks the solver, and makes tuning affordable."""

    def solve(self, start: State, goal: Goal, facts: Facts) -> tuple[str | None, ...] | None:
        # A way to a state is the timestamps that it uses, as bits, and its actions. The least is kept.
        ways: dict[State, tuple[int, dict[int, str]]] = {start: (0, {})}
        for timestamp, offers in enumerate(facts):
            earlier = dict(ways)
            for state, action in offers:
                if state in earlier and (after := self.transitions.moves(state).get(action)):
                    bits = earlier[state][0] | 1 << timestamp
                    if after not in ways or bits < ways[after][0]:
                        ways[after] = bits, earlier[state][1] | {timestamp: action}
        found = [way for state, way in ways.items() if meets(state, goal.wanted)]
        return tuple(map(min(found, key=lambda way: way[0])[1].get, range(len(facts)))) if found else None


class Learner(ABC):
    space: ClassVar[Space] = {}

    def __init__(self, task: Task, planner: Planner, rng: Random, settings: dict[str, Any]) -> None:
        self.task, self.planner, self.rng, self.settings = task, planner, rng, settings
        self.begin()

    def begin(self) -> None:  # noqa: B027
        pass

    @abstractmethod
    def episode(self, judge: Judge) -> float:
        """Returns the sum of the rewards."""

    def actor_critic(self) -> ActorCritic:
        names = {state: (",".join(state),) for state in self.task.states}
        return ActorCritic(names.__getitem__, Rates(*map(self.settings.get, Rates._fields)))

    def verdicts(self) -> Verdicts:
        return Verdicts(self.settings["trust"], self.settings["trust_pairs"])


class PlannerAlone(Learner):
    def chances(self, state: State, allowed: Collection[str]) -> list[float]:
        """As in the paper, the draw is among all actions, and one that the laws forbid is wasted."""
        return [1 / len(self.task.actions)] * len(allowed)

    def learn(self, steps: list[Lived]) -> None:
        pass

    def episode(self, judge: Judge) -> float:
        plan = self.planner.plan(self.task.start, self.planner.laws.goals[0], self.chances, self.rng)
        steps = [
            Lived(state, action, *self.task.world[state][action], judge(state, action))
            for state, action, _ in plan
        ]
        self.learn(steps)
        return sum(step.reward for step in steps)


class PlainPacman(PlannerAlone):
    """As in the paper: one update of the critic and the actor for each step executed."""

    space: ClassVar = RATES

    def begin(self) -> None:
        self.learner = self.actor_critic()
        self._chances: dict[State, list[float]] = {}  # a plan asks about far more states than it visits

    def chances(self, state, allowed):
        if state not in self._chances:
            chances = self.learner.policy(state, self.task.actions)
            self._chances[state] = [chances[self.task.actions.index(action)] for action in allowed]
        return self._chances[state]

    def learn(self, steps):
        for state, action, after, reward, approved in steps:
            error = self.learner.criticise(state, reward, after)
            self.learner.learn(state, self.task.actions, action, error, approved)
            self._chances.pop(state, None)


class SweptPacman(PlannerAlone):
    """After each episode, all that it has heard and met is carried along the laws' transitions."""

    space: ClassVar = TRUST | {
        "untried": (0.5, 1.0, 1.5, 2.5),
        "unrewarded": (0.03, 0.1, 0.3, 1.0),
        "prior": (-1.0, 0.0, 1.0, 2.0, 4.0),
        "blame": (0.0, 0.3, 1.0),
        "penalty": (0.3, 1.0, 3.0, 10.0),
        "sharpness": SHARPNESSES,
    }

    def begin(self) -> None:
        self.heard, sweeps = self.verdicts(), Sweeps(*map(self.settings.get, Sweeps._fields))
        goal = self.planner.laws.goals[0]
        self.learner = SweptActorCritic(self.planner.transitions, self.task.start, goal, sweeps, self.heard)

    def chances(self, state, allowed):
        return self.learner.policy(state, allowed)

    def learn(self, steps):
        for state, action, _, reward, approved in steps:
            self.learner.note_reward(state, action, reward)
            self.heard.hear(state, action, approved)
        self.heard.forget_if_silent()
        # As in the paper, reward never reaches the actor while feedback comes on every step.
        self.learner.sweep(by_reward=any(step.approved is None for step in steps))

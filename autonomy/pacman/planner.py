"""Sample-based planning: at each timestamp a state allows only the action that the policy drew for it."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import lru_cache
from itertools import chain, repeat
from random import Random
from typing import NamedTuple

import clingo

from autonomy.pacman.laws import Goal, Laws, State, in_words, meets
from autonomy.pacman.transitions import Transitions
from autonomy.pacman.translation import Solver

PATIENCE = 100  # timestamps kept from the policy's draws; later ones offer every action
MAX_HORIZON = 256
MAX_STATES = 30_000  # that one plan may explore
MAX_SEARCH_S = 20.0  # of processor time
_LEAST_CHANCE = 1e-12  # so that no policy can make a goal impossible
_SOLVES_PER_GROUNDING = 200  # a solver keeps a trace of each plan's facts, and slows
_REMEMBERED_PLANS = 4096
# Timestamps are left empty from the last one back. That makes the plan unique, and free of loops.
_PLANS = "#heuristic acts(T) : step(T). [T,false] #show (T,A) : occurs(A,T)."

Policy = Callable[[State, Collection[str]], Sequence[float]]  # the chance of each of these actions
Facts = tuple[tuple[tuple[State, str], ...], ...]  # for each timestamp, the states and actions offered
_Option = tuple[State, str, State, float]  # a transition, and the chance that it is drawn


class Step(NamedTuple):
    before: State
    action: str
    after: State


class Planner:
    def __init__(self, laws: Laws) -> None:
        self.laws, self.transitions = laws, Transitions(laws)
        self._solvers: dict[int, tuple[Solver, int]] = {}
        self._solved = lru_cache(_REMEMBERED_PLANS)(self.solve)

    def plan(self, start: State, goal: Goal, policy: Policy, rng: Random) -> list[Step]:
        """Raises InputError if the laws give no way to the goal."""
        if meets(start, goal.wanted):
            return []
        actions = self._solved(start, goal, self.sample(start, goal, policy, rng))
        assert actions is not None, "the sampled facts reach the goal"
        steps = []
        for action in filter(None, actions):
            steps.append(Step(start, action, start := self.transitions.moves(start)[action]))
        return steps

    def sample(self, start: State, goal: Goal, policy: Policy, rng: Random) -> Facts:
        """Draws timestamps until the goal is within reach, and keeps the facts that could be in a plan.

        A state that cannot be reached yet needs no draw. A draw that leads where an earlier one could is
        no better than waiting there, so each state skips ahead to its next draw of another kind.
        """
        deadline_s, reached, fresh, now = time.thread_time() + MAX_SEARCH_S, {start}, [start], 0
        waiting: defaultdict[int, list[list[_Option]]] = defaultdict(list)  # by the time of that draw
        drawing: list[list[_Option]] = []
        facts: list[tuple[tuple[State, str], ...]] = []
        while len(facts) < MAX_HORIZON:
            for state in fresh:
                if time.thread_time() > deadline_s:
                    raise self._too_far(goal, f"{MAX_SEARCH_S:.0f} s")
                if moves := self.transitions.moves(state):
                    chances = [max(chance, _LEAST_CHANCE) for chance in policy(state, moves)]
                    drawing.append([*zip(repeat(state), moves, moves.values(), chances)])
            for options in drawing:
                if useful := [option for option in options if option[2] not in reached]:
                    waiting[now + _wait(sum([option[3] for option in useful]), rng)].append(useful)
            if not waiting:
                described = ", ".join(in_words(self.laws.values_in(start))) or "nothing holds"
                cause = f"goal {goal.name} is impossible: no actions lead to it from {described}"
                raise self.laws.error(goal.line, cause)
            if len(facts) < PATIENCE:
                drawing = waiting.pop(now := min(waiting))
                drawn = [_drawn(options, rng) for options in drawing]
            else:
                drawing, drawn = [], [option for due in waiting.values() for option in chain(*due)]
                waiting.clear()
            kept = {(state, action): after for state, action, after, _ in drawn if after not in reached}
            fresh = [*dict.fromkeys(kept.values())]
            reached.update(fresh)
            facts += [tuple(kept)] if kept else []
            if any(meets(state, goal.wanted) for state in fresh):
                return tuple(facts)
            if len(reached) > MAX_STATES:
                raise self._too_far(goal, f"{MAX_STATES:,} states")
        raise self._too_far(goal, f"{MAX_HORIZON} timestamps")

    def _too_far(self, goal: Goal, limit: str) -> Exception:
        return self.laws.error(goal.line, f"goal {goal.name} was not reached within the limit of {limit}")

    def solve(self, start: State, goal: Goal, facts: Facts) -> tuple[str | None, ...] | None:
        """Clingo's plan over these facts: an action or None for each timestamp. None if there is no plan."""
        horizon = max(4, 1 << (len(facts) - 1).bit_length())
        solver = self._solver(horizon)
        with solver.control.backend() as backend:
            in_force = backend.add_atom()
            backend.add_external(in_force, clingo.TruthValue.Free)
            for timestamp, offers in enumerate(facts, 1):
                offered = backend.add_atom()
                for state, action in offers:
                    occurs = solver.literal(f"occurs({action},{timestamp})")
                    backend.add_rule([offered], [in_force, occurs, *solver.in_state(state, timestamp - 1)])
                backend.add_rule([], [in_force, solver.literal(f"acts({timestamp})"), -offered])
        fluents = list(self.laws.fluents.items())
        unwanted = [
            solver.holds(fluents[place][0], value, horizon)
            for place, allowed in goal.wanted
            for value in fluents[place][1].values
            if value not in allowed
        ]
        unwanted += [solver.literal(f"acts({spare + 1})") for spare in range(len(facts), horizon)]
        answers = solver.answers([in_force, *solver.in_state(start, 0), *(-each for each in unwanted)])
        solver.control.release_external(in_force)
        if not answers:
            return None
        taken = {when.number: str(action) for when, action in (shown.arguments for shown in answers[0])}
        return tuple(taken.get(timestamp + 1) for timestamp in range(len(facts)))

    def _solver(self, horizon: int) -> Solver:
        solver, uses = self._solvers.get(horizon, (None, 0))
        if solver is None or uses == _SOLVES_PER_GROUNDING:
            solver, uses = Solver(self.laws, horizon, _PLANS, 1), 0
        self._solvers[horizon] = solver, uses + 1
        return solver


def _wait(chance: float, rng: Random) -> int:
    """The timestamps until something of this chance is first drawn."""
    return 1 if chance >= 1 else 1 + int(math.log(1 - rng.random()) / math.log1p(-chance))


def _drawn(options: list[_Option], rng: Random) -> _Option:
    return options[0] if len(options) == 1 else rng.choices(options, [option[3] for option in options])[0]

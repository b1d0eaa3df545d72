"""Four Rooms and Taxi, with their scripted teachers. The worlds are written apart from their laws.

The paper's layouts were not to hand, so the dangers, the traffic and the fare are this project's own.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path
from random import Random
from typing import NamedTuple

from autonomy.pacman.laws import State

MOVES = {"move(north)": (-1, 0), "move(south)": (1, 0), "move(east)": (0, 1), "move(west)": (0, -1)}
DANGERS = {(2, 3), (3, 3), (4, 3), (1, 7), (2, 7)}
TRAFFIC = {(2, 3)}
_TAXI_WALLS = {(0, 1), (1, 1), (3, 0), (4, 0), (3, 2), (4, 2)}  # east of these cells
_PASSENGER, _WRONG_STAND, _DESTINATION = (4, 0), (0, 0), (0, 4)

Result = tuple[State | None, float]  # the next state, or None at the end, and the reward
World = dict[State, dict[str, Result]]


def _four_rooms(state: State, action: str, mistaken: bool) -> Result:
    """The mistaken teacher knows of no danger."""
    row, column = map(int, state)
    to_row, to_column = row + MOVES[action][0], column + MOVES[action][1]
    walled = ({row, to_row} == {4, 5} and column not in (2, 7)) or (
        {column, to_column} == {4, 5} and row not in (2, 7)
    )
    if walled or not (0 <= to_row < 10 and 0 <= to_column < 10):
        return state, -1
    if (to_row, to_column) == (0, 9):
        return None, 5
    return (str(to_row), str(to_column)), -10 if (to_row, to_column) in DANGERS and not mistaken else -1


def _taxi(state: State, action: str, mistaken: bool) -> Result:
    """The mistaken teacher names the wrong stand."""
    row, column, passenger = int(state[0]), int(state[1]), state[2]
    if action == "pick_up":
        fetched = passenger == "waiting" and (row, column) == (_WRONG_STAND if mistaken else _PASSENGER)
        return ((*state[:2], "aboard"), -1) if fetched else (state, -10)
    if action == "drop_off":
        return (None, 20) if passenger == "aboard" and (row, column) == _DESTINATION else (state, -10)
    to_row, to_column = row + MOVES[action][0], column + MOVES[action][1]
    walled = column != to_column and (row, min(column, to_column)) in _TAXI_WALLS
    if walled or not (0 <= to_row < 5 and 0 <= to_column < 5):
        return state, -1
    return (str(to_row), str(to_column), passenger), -5 if (to_row, to_column) in TRAFFIC else -1


@dataclass(frozen=True)
class Task:
    name: str
    start: State
    states: tuple[State, ...]
    actions: tuple[str, ...]
    rule: Callable[[State, str, bool], Result]

    @property
    def laws_file(self) -> Path:
        return Path(__file__).with_name(f"{self.name.lower().replace(' ', '_')}.bc")

    def _world(self, mistaken: bool) -> World:
        return {
            state: {each: self.rule(state, each, mistaken) for each in self.actions} for state in self.states
        }

    @cached_property
    def world(self) -> World:
        return self._world(False)

    @cached_property
    def best_return(self) -> float:
        return max(_action_values(self.world)[self.start].values())

    @cached_property
    def advice(self) -> dict[bool, set[tuple[State, str]]]:
        """By whether the teacher is mistaken: every choice that is best in the world as it sees it."""
        return {
            mistaken: {
                (state, action)
                for state, values in _action_values(self._world(mistaken)).items()
                for action, value in values.items()
                if value == max(values.values())
            }
            for mistaken in (False, True)
        }


def _action_values(world: World) -> dict[State, dict[str, float]]:
    best: dict[State | None, float] = dict.fromkeys(world, -1000.0) | {None: 0.0}
    while True:
        values = {
            state: {action: reward + best[after] for action, (after, reward) in results.items()}
            for state, results in world.items()
        }
        improved = best | {state: max(each.values()) for state, each in values.items()}
        if improved == best:
            return values
        best = improved


TASKS = (
    Task("Four Rooms", ("5", "2"), tuple(product("0123456789", repeat=2)), (*MOVES,), _four_rooms),
    Task(
        "Taxi",
        ("2", "4", "waiting"),
        tuple(product("01234", "01234", ("waiting", "aboard"))),
        (*MOVES, "pick_up", "drop_off"),
        _taxi,
    ),
)


class Teacher(NamedTuple):
    misleading: bool
    infrequent: bool  # speaks at half of the steps
    inconsistent: bool  # says the opposite three times in ten

    def __str__(self) -> str:
        manner = ("ideal", "infrequent", "inconsistent", "both")[self.infrequent + 2 * self.inconsistent]
        return f"{'misleading' if self.misleading else 'helpful'}, {manner}"

    def judge(self, task: Task, rng: Random, state: State, action: str) -> bool | None:
        if self.infrequent and rng.random() < 0.5:
            return None
        return ((state, action) in task.advice[self.misleading]) != (self.inconsistent and rng.random() < 0.3)


TEACHERS = [
    Teacher(misleading, infrequent, inconsistent)
    for misleading, inconsistent, infrequent in product((False, True), repeat=3)
]

"""A batch of missions that step together."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from rover_sim.core.compiled import fixed_types
from rover_sim.core.errors import InputError
from rover_sim.core.layout import Array, blank, raw_bytes, records
from rover_sim.mars.weather import Weather
from rover_sim.mission import stepping
from rover_sim.mission.briefings import Briefings
from rover_sim.mission.command import ACTIONS, Command, order_table
from rover_sim.mission.crew import Crew
from rover_sim.mission.observation import Observations
from rover_sim.mission.orders import OrderBook
from rover_sim.mission.outcome import Outcome, outcomes_of
from rover_sim.mission.readings import Readings
from rover_sim.mission.scenario import Scenario
from rover_sim.mission.setups import Catalog, pack_scenarios
from rover_sim.mission.state import AFTERMATH_SOLS, Cause, Plan, State, World

MAX_BATCH_TICKS = 250_000_000  # of weather, at 56 bytes each
_step_range = fixed_types(stepping.step_range)


def _timeline_ticks(count: int, sols: float, ticks_per_sol: int) -> int:
    """Of each mission. Refuses a batch whose weather would not fit in memory."""
    ticks = math.ceil(sols + AFTERMATH_SOLS + 0.5) * int(ticks_per_sol)
    if count * ticks > MAX_BATCH_TICKS:
        raise InputError(
            f"{count:,} missions of up to {sols:g} sols are too many at once;"
            f" the limit at that length is {MAX_BATCH_TICKS // ticks:,}"
        )
    return ticks


def new_world(catalog: Catalog, count: int, sols: float, ticks_per_sol: int) -> World:
    """Room for this many missions, none longer or more finely ticked than this."""
    timelines = records(Weather, count, _timeline_ticks(count, sols, ticks_per_sol))
    return World(
        records(State, count),
        records(Plan, count),
        timelines,
        order_table(count),
        catalog.cells,
        catalog.rovers,
    )


def checked_actions(actions: Any, count: int) -> Array:
    array = np.asarray(actions)
    if array.shape == (count,) and array.dtype.kind in "iu":
        choices = array.astype(np.int64)
        unsigned = choices.view(np.uint64)  # a negative action now reads as a large one
        if unsigned[unsigned.argmax()] < ACTIONS:
            return choices
    raise InputError(
        f"expected {count} whole numbers from 0 to {ACTIONS - 1} as actions, not {actions!r:.80}"
    )


class Fleet:
    """Missions that have ended ignore further commands."""

    def __init__(self, scenarios: Sequence[Scenario | str], threads: int = 1) -> None:
        if isinstance(scenarios, str | Scenario) or not scenarios:
            raise InputError("a fleet needs a list of at least one scenario")
        loaded = [each if isinstance(each, Scenario) else Scenario.load(each) for each in scenarios]
        _timeline_ticks(
            len(loaded), max(each.sols for each in loaded), max(each.ticks_per_sol for each in loaded)
        )
        self._begin(*pack_scenarios(loaded), threads)

    @classmethod
    def from_setups(cls, catalog: Catalog, setups: Array, threads: int = 1) -> Self:
        fleet = cls.__new__(cls)
        fleet._begin(catalog, setups, threads)
        return fleet

    def _begin(self, catalog: Catalog, setups: Array, threads: int) -> None:
        self.catalog = catalog
        self.world = new_world(catalog, len(setups), setups["sols"].max(), setups["ticks_per_sol"].max())
        self.world.plans["setup"] = setups
        self.crew = Crew(self.world, threads)
        self._rover_of = setups["rover"].copy()
        self._book = OrderBook(self.world.orders, catalog.rover_specs)
        self._everyone = np.arange(len(setups))
        stepping.begin_all(self.world, self.crew.works, catalog.places, catalog.kinds)

    def __len__(self) -> int:
        return len(self._everyone)

    @property
    def done(self) -> Array:
        return self.world.states["cause"] != Cause.IN_PROGRESS

    @property
    def outcomes(self) -> list[Outcome]:
        return outcomes_of(self.world.states, self.world.plans)

    def observe(self) -> Observations:
        readings = blank(Readings, len(self))
        stepping.copy_readings(self.world.states, self._everyone, readings)
        return Observations(readings, self.briefings, self.catalog.rovers, self._rover_of)

    def step(self, commands: Array | Sequence[Command | int]) -> Observations:
        """Takes an array of actions, or a command or action for each mission."""
        if isinstance(commands, np.ndarray):
            choices = checked_actions(commands, len(self))
        elif len(commands) != len(self):
            raise InputError(f"expected {len(self)} commands, not {len(commands)}")
        else:
            choices = np.array([self.load_order(index, command) for index, command in enumerate(commands)])
        self.carry_out(choices)
        return self.observe()

    def load_order(self, index: int, command: Command | int) -> int:
        """The command's row in the table of orders."""
        return self._book.load(index, command, self._rover_of.item(index))

    def carry_out(self, choices: Array) -> None:
        world, choices = self.world, np.ascontiguousarray(choices, np.int64)
        self.crew.run(lambda works, first, last: _step_range(world, works, choices, first, last))

    def snapshot(self) -> Array:
        return raw_bytes(self.world.states).copy()

    def restore(self, snapshot: Array) -> None:
        states = self.world.states
        # A longer mission's state would send the kernels past the end of this one's timeline.
        if (
            snapshot.size != states.nbytes
            or (snapshot.view(states.dtype)["end"].ravel() != states["end"]).any()
        ):
            raise InputError("the snapshot is of another fleet")
        raw_bytes(states)[...] = snapshot

    @cached_property
    def briefings(self) -> Briefings:
        return Briefings(self.catalog, self.world)

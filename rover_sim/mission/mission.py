"""One mission, with its history: the step API."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from rover_sim.core.errors import InputError
from rover_sim.core.layout import Array, dtype_of, raw_bytes, records
from rover_sim.mission import stepping
from rover_sim.mission.command import ACTIONS, Command, Order
from rover_sim.mission.events import Event, Standing, describe, standing_of
from rover_sim.mission.fleet import Fleet
from rover_sim.mission.observation import Observation
from rover_sim.mission.outcome import Outcome
from rover_sim.mission.readings import Readings
from rover_sim.mission.scenario import Scenario
from rover_sim.mission.setups import pack_scenarios
from rover_sim.mission.state import Happening
from rover_sim.mission.telemetry import CHANNELS, Sample
from rover_sim.terrain.tile import Terrain

_READINGS = dtype_of(Readings)


class _Entry(NamedTuple):
    """A step of history. Each points to the one before, so a snapshot shares its past and costs nothing."""

    earlier: _Entry | None
    order: bytes
    sample: bytes
    events: list[Event]
    standing: Standing

    def from_the_start(self) -> Iterator[_Entry]:
        entries = [self]
        while entries[-1].earlier is not None:
            entries.append(entries[-1].earlier)
        return reversed(entries)

    def __reduce__(self) -> Any:  # pickle would recurse once for each step
        return _linked, ([entry[1:] for entry in self.from_the_start()],)

    def __deepcopy__(self, _: Any) -> _Entry:  # the past never changes
        return self


def _linked(steps: list[Any]) -> _Entry | None:
    entry = None
    for fields in steps:
        entry = _Entry(entry, *fields)
    return entry


class Snapshot(NamedTuple):
    scenario: Scenario
    state: Array
    history: _Entry

    def __repr__(self) -> str:
        return f"<Snapshot of {self.scenario.name}>"  # the history is too deep to print


class Mission:
    def __init__(self, scenario: Scenario, terrain: Terrain | None = None) -> None:
        """`terrain` stands in for the scenario's own, as when a record is replayed."""
        self.scenario = Scenario.load(scenario)
        self._fleet = Fleet.from_setups(*pack_scenarios([self.scenario], [terrain] if terrain else None))
        self.terrain = self._fleet.catalog.terrains[0]
        self._world = self._fleet.world
        self._order_bytes = raw_bytes(self._world.orders)
        self._cause = self._world.states["cause"]
        self._briefing = self._fleet.briefings[0]
        self._choice = np.zeros(1, np.int64)
        self._sample = records(Sample, 1)
        self._history = _Entry(None, b"", b"", [], Standing())
        self._log(b"")

    def __getstate__(self) -> None:  # a copy's views would come apart from its state
        raise TypeError("a Mission cannot be copied or pickled; use snapshot() and restore()")

    @property
    def done(self) -> bool:
        return bool(self._cause[0])

    @property
    def outcome(self) -> Outcome:
        return self._fleet.outcomes[0]

    @property
    def truth(self) -> Array:
        """The true state, as one record. It is for displays and tests; a controller must not read it."""
        return self._world.states[0]

    @property
    def reward_terms(self) -> dict[str, float]:
        """The last step's, weighted as the scenario says. Their sum is the reward."""
        terms = self.truth["terms"]
        return {term: float(terms[term]) * weight for term, weight in self.scenario.reward}

    @property
    def cost(self) -> float:
        """The last step's safety cost."""
        return float(self.truth["cost"])

    def observe(self) -> Observation:
        return self._fleet.observe()[0]

    def step(self, command: Command | int) -> Observation:
        return self._carry_out(self._fleet.load_order(0, command))

    def repeat_order(self, order: bytes) -> Observation:
        """Step with a command as `orders` recorded it."""
        self._order_bytes[ACTIONS] = np.frombuffer(order, np.uint8)
        return self._carry_out(ACTIONS)

    def _carry_out(self, choice: int) -> Observation:
        if self.done:
            raise InputError("the mission is over; restore a snapshot, or start another")
        self._choice[0] = choice
        self._fleet.carry_out(self._choice)
        return self._log(self._order_bytes[choice].tobytes())

    def _log(self, order: bytes) -> Observation:
        readings = np.empty(1, _READINGS)
        happenings = stepping.report(self._world, 0, self._sample, readings)
        events, standing = [], self._history.standing
        if happenings:
            events = describe(
                self.truth, standing, self._world.orders["activity"][self._choice[0]], self.scenario
            )
            if happenings & (1 << Happening.FAULTS_CHANGED | 1 << Happening.LIMITS_CHANGED):
                standing = standing_of(self.truth)
        self._history = _Entry(self._history, order, self._sample.tobytes(), events, standing)
        return Observation(readings, self._briefing)

    def log_event(self, event: Event) -> None:
        """Add to the last step's events, as for something that a controller says."""
        self._history = self._history._replace(events=[event, *self._history.events])

    def snapshot(self) -> Snapshot:
        return Snapshot(self.scenario, self._fleet.snapshot(), self._history)

    def restore(self, snapshot: Snapshot) -> None:
        """Go to a snapshot of this mission, or of another with the same scenario. History follows."""
        if (
            snapshot.scenario is not self.scenario
            and snapshot.scenario.model_dump() != self.scenario.model_dump()
        ):
            raise InputError(f"the snapshot is of another scenario ({snapshot.scenario.name})")
        self._fleet.restore(snapshot.state)
        self._history = snapshot.history

    def _entries(self) -> Iterator[_Entry]:
        return islice(self._history.from_the_start(), 1, None)  # the first is a blank, before the start

    @property
    def last_events(self) -> list[Event]:
        return list(self._history.events)

    @property
    def last_order(self) -> bytes:
        """As `repeat_order` takes it; empty before the first step."""
        return self._history.order

    @property
    def last_sample(self) -> Array:
        """The telemetry of this moment, in the order of `CHANNELS`."""
        return np.frombuffer(self._history.sample)

    @property
    def events(self) -> list[Event]:
        return [event for entry in self._entries() for event in entry.events]

    @property
    def orders(self) -> Array:
        """The commands so far, as records."""
        return np.frombuffer(b"".join(entry.order for entry in self._entries()), dtype_of(Order))

    @property
    def telemetry(self) -> dict[str, Array]:
        """Each channel, from the start through the last step."""
        table = np.frombuffer(b"".join(entry.sample for entry in self._entries())).reshape(-1, len(CHANNELS))
        return dict(zip(CHANNELS, table.T.copy(), strict=True))

"""A mission that can be rewound, and whose scenario can change in flight."""

from collections.abc import Callable, Iterable
from itertools import groupby
from typing import Any, Self

import numpy as np

from rover_sim.console.logbook import HUMAN, Entry, Logbook
from rover_sim.console.overlay import Overlay
from rover_sim.core.errors import InputError
from rover_sim.core.layout import dtype_of
from rover_sim.mars.clock import BEAT_H, STEP_BEATS
from rover_sim.mission.anomalies import AnomalyKind
from rover_sim.mission.command import Command, Order
from rover_sim.mission.events import Event
from rover_sim.mission.mission import Mission
from rover_sim.mission.observation import Observation
from rover_sim.mission.record import FlightRecord
from rover_sim.mission.scenario import Scenario
from rover_sim.mission.state import State
from rover_sim.mission.telemetry import CHANNELS
from rover_sim.mission.verifying import verify
from rover_sim.terrain.tile import Terrain

Flown = tuple[bytes, str, Overlay | None]  # an order, its pilot, and what the pilot said of it
_VETO = "Veto: "


class Flight:
    def __init__(
        self, scenario: Scenario, terrain: Terrain | None = None, past: Iterable[Flown] = ()
    ) -> None:
        # A record that this physics does not reproduce. It is shown as stored, and cannot be flown on.
        self.relic: FlightRecord | None = None
        self.on_change: Callable[[], None] = lambda: None
        self._fly_again(scenario, terrain, past)

    @classmethod
    def from_record(cls, record: FlightRecord) -> Self:
        orders = (order.tobytes() for order in record.orders)
        past = zip(orders, pilots_of(record), _vetoes_of(record), strict=False)
        flight = cls(record.scenario, record.terrain, past)
        if flight.mission.outcome.digest != record.outcome["digest"] and not verify(record).verified:
            flight._show_as_stored(record)
        return flight

    def _fly_again(self, scenario: Scenario, terrain: Terrain | None, past: Iterable[Flown]) -> None:
        self.mission = mission = Mission(scenario, terrain)
        self._snapshots: list[Any] = []
        self.log = Logbook(
            scenario.name, mission.terrain, self._entry(mission.observe()), mission.last_sample
        )
        for order, pilot, overlay in past:
            if not mission.done:
                self.log.append(self._entry(mission.repeat_order(order), pilot, overlay), mission.last_sample)

    def _show_as_stored(self, record: FlightRecord) -> None:
        self.relic, flown = record, self.log
        count = len(record.telemetry["time_h"])
        samples = np.column_stack([record.telemetry.get(name, np.zeros(count)) for name in CHANNELS])
        events = {time_h: list(run) for time_h, run in groupby(record.events, lambda event: event.time_h)}
        entries = [
            flown.entries[min(step, len(flown) - 1)]._replace(events=events.get(time_h, []))
            for step, time_h in enumerate(record.telemetry["time_h"])
        ]
        self.log = Logbook(flown.title, flown.terrain, entries[0], samples[0])
        for entry, sample in zip(entries[1:], samples[1:], strict=True):
            self.log.append(entry, sample)

    def _entry(self, observation: Observation, pilot: str = "", overlay: Overlay | None = None) -> Entry:
        packed = self.mission.last_order
        order: Any = np.frombuffer(packed, dtype_of(Order))[0] if packed else None
        if overlay and overlay.veto and not _goes_on(self.latest, order):
            self.mission.log_event(Event(self.log.times_h[-1], "veto", "warning", _VETO + overlay.veto))
        self._snapshots.append(snapshot := self.mission.snapshot())
        state = snapshot.state.view(dtype_of(State))[0, 0]
        return Entry(state, observation, self.mission.last_events, order, pilot, overlay)

    @property
    def scenario(self) -> Scenario:
        return self.mission.scenario

    @property
    def done(self) -> bool:
        return self.mission.done or self.relic is not None

    @property
    def latest(self) -> Entry:
        return self.log.entries[-1]

    def step(self, command: Command | int, pilot: str = HUMAN, overlay: Overlay | None = None) -> None:
        self.log.append(self._entry(self.mission.step(command), pilot, overlay), self.mission.last_sample)
        self.on_change()

    def rewind_to(self, step: int) -> None:
        self.mission.restore(self._snapshots[step])
        del self._snapshots[step + 1 :]
        self.log.keep_through(step)
        self.on_change()

    def inject(self, kind: AnomalyKind, severity: float) -> None:
        """It begins on the next beat. It is written into the scenario, so the record replays as any does."""
        at_h = (int(self.latest.state["now"]) + 1) * BEAT_H
        self._set_anomalies([*self.scenario.anomalies, {"kind": kind, "at_h": at_h, "severity": severity}])

    def cancel_coming_anomalies(self) -> None:
        coming = [each for each in self.scenario.anomalies if each.at_h > self.log.times_h[-1]]
        if not coming:
            raise InputError("no anomaly is still to come")
        self._set_anomalies([each for each in self.scenario.anomalies if each not in coming])

    def _set_anomalies(self, anomalies: list[Any]) -> None:
        past = [(entry.order.tobytes(), entry.pilot, entry.overlay) for entry in self.log.entries[1:]]
        self._fly_again(self.scenario.changed(anomalies=anomalies), self.mission.terrain, past)
        self.on_change()

    def record(self, **notes: Any) -> FlightRecord:
        """An ordinary record. Under `console` its summary says who flew each step, and holds `notes`."""
        if self.relic:
            return self.relic
        pilots = [entry.pilot for entry in self.log.entries[1:]]
        record = FlightRecord.of(self.mission, " and ".join(dict.fromkeys(pilots)) or HUMAN)
        # An interrupt can fall between a step and its entry.
        pilots += [HUMAN] * (len(record.orders) - len(pilots))
        record.summary["console"] = {
            "pilots": [[name, len(list(run))] for name, run in groupby(pilots)]
        } | notes
        return record


def _goes_on(before: Entry, order: Any) -> bool:
    """Whether a short step only carries on the last one's veto, which the filter words anew each time."""
    return bool(
        before.veto and before.order["activity"] == order["activity"] and before.state["now"] % STEP_BEATS
    )


def _vetoes_of(record: FlightRecord) -> list[Overlay | None]:
    """All that a record keeps of each step's overlay."""
    by_beat = {
        round(event.time_h / BEAT_H): Overlay(veto=event.message.removeprefix(_VETO))
        for event in record.events
        if event.kind == "veto"
    }
    return [by_beat.get(round(time_h / BEAT_H)) for time_h in record.telemetry["time_h"].tolist()]


def pilots_of(record: FlightRecord) -> list[str]:
    """Who gave each of a record's commands."""
    steps = len(record.orders)
    try:
        runs = record.summary.get("console", {}).get("pilots", [[record.summary["controller"], steps]])
        if sum(count for _, count in runs) != steps or any(count < 0 for _, count in runs):
            raise ValueError(f"they do not add up to its {steps} commands")
        return [str(name) for name, count in runs for _ in range(count)]
    except (AttributeError, TypeError, ValueError) as error:
        raise InputError(f"{record.source}: console.pilots is damaged: {error}") from None

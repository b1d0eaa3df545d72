"""Trajectories from controllers, and from people's records."""

import hashlib
from collections import defaultdict
from typing import Any

import numpy as np

from rover_sim.bench.trajectories import Trajectory
from rover_sim.console.demonstrations import nearest_action
from rover_sim.console.flight import Flight
from rover_sim.control.controller import BatchController, act_any, controller_seeds, reset_any
from rover_sim.control.registry import load_controller, parse_controller
from rover_sim.core.compiled import entry
from rover_sim.core.errors import InputError
from rover_sim.core.layout import Array
from rover_sim.mars.clock import BEAT_H, SOL_BEATS, STEP_BEATS
from rover_sim.mission.fleet import Fleet, checked_actions
from rover_sim.mission.observation import Observations
from rover_sim.mission.outcome import Outcome
from rover_sim.mission.record import FlightRecord
from rover_sim.mission.reward import Reward
from rover_sim.mission.state import Cause
from rover_sim.recovery.nominal import nominal_action
from rover_sim.recovery.sets import ScenarioSet
from rover_sim.rover.spec import Rover

_MEASURED_EVERY = 29  # steps; no divisor of a sol, so that every hour of the day gets its turn
_WEIGHTS = Reward.model_validate("aligned").weights
_SEEN = ("observations", "action_mask", "position_m", "failure_in_h")


def fly_set(scenarios: ScenarioSet, controller: str, teacher: str | None = None) -> list[Trajectory]:
    """A `teacher` sees each observation too, and its choices are kept as advice."""
    catalog, setups = scenarios.packed()
    names = [controller, *filter(None, [teacher])]
    is_batched = all(isinstance(load_controller(name), BatchController) for name in names)
    label, anomalies = parse_controller(controller).label, scenarios.table["anomaly"].to_pylist()
    trajectories = []
    for group in [slice(None)] if is_batched else [slice(row, row + 1) for row in range(len(setups))]:
        fleet = Fleet.from_setups(catalog, setups[group])
        flights = zip(_fly(fleet, names), fleet.outcomes, setups[group], anomalies[group], strict=True)
        for arrays, outcome, setup, anomaly in flights:
            facts = _facts(catalog.rover_specs[setup["rover"]], outcome)
            trajectories.append(Trajectory(label, _key(setup.tobytes()), anomaly, **(facts | arrays)))
    return trajectories


def _key(scenario: bytes) -> str:
    return hashlib.sha256(scenario).hexdigest()[:16]


def _facts(rover: Rover, outcome: Outcome) -> dict[str, Any]:
    instruments = ",".join(each.name for each in rover.instruments)
    ending = {name: getattr(outcome, name) for name in ("cause", "survived", "recovered", "science")}
    return {"rover": rover.name, "instruments": instruments} | ending


def _fly(fleet: Fleet, names: list[str]) -> list[dict[str, Any]]:
    seeds = controller_seeds(fleet.world.plans["setup"]["seed"])
    pilots = [load_controller(name) for name in names]
    for pilot in pilots:
        reset_any(pilot, seeds)
    rows: dict[str, list[Array]] = defaultdict(list)
    lengths, unmeasured = np.zeros(len(fleet), np.int64), np.full(len(fleet), np.nan, np.float32)
    while True:
        seen, flying = fleet.observe(), ~fleet.done
        is_due = (len(rows["actions"]) + seeds[0]) % _MEASURED_EVERY == 0
        failure_in_h = np.where(flying, _failure_in_h(fleet), unmeasured) if is_due else unmeasured
        for name, values in zip(_SEEN, (*_sensed(seen), failure_in_h), strict=True):
            rows[name].append(values)
        if not flying.any():
            break
        # The pilot comes last, so that its commands are the ones left in the table of orders.
        decisions = [_decide(pilot, fleet, seen) for pilot in reversed(pilots)]
        fleet.carry_out(decisions[-1][0])
        lengths += flying
        rows["actions"].append(decisions[-1][1])
        rows["advised"].append(decisions[0][1])
        rows["rewards"].append(_reward(fleet.world.states["terms"]))
    stacked = {name: np.stack(values, axis=1) for name, values in rows.items()}
    return [
        {name: values[index, : length + (name in _SEEN)] for name, values in stacked.items()}
        for index, length in enumerate(lengths)
    ]


def _sensed(seen: Observations) -> tuple[Array, Array, Array]:
    return *seen.flat_and_mask(), np.column_stack([seen.east_m, seen.north_m]).astype(np.float32)


def _reward(terms: Array) -> Array:
    return (np.column_stack([terms[name] for name in terms.dtype.names or ()]) @ _WEIGHTS).astype(np.float32)


def _decide(pilot: Any, fleet: Fleet, seen: Observations) -> tuple[Array, Array]:
    """Rows in the table of orders, and the actions nearest to them."""
    commands = act_any(pilot, seen)
    if isinstance(commands, np.ndarray):
        actions = checked_actions(commands, len(fleet))
        return actions, actions
    choices = [fleet.load_order(index, command) for index, command in enumerate(commands)]
    nearest = [nearest_action(fleet.world.orders[row], seen[index]) for index, row in enumerate(choices)]
    return np.array(choices), np.array(nearest, np.int64)


def _failure_in_h(fleet: Fleet) -> Array:
    """Measured by flying the nominal plan for a sol, and then going back."""
    states, start = fleet.world.states, fleet.snapshot()
    began, actions = states["now"].copy(), np.empty(len(fleet), np.int64)
    for _ in range(SOL_BEATS // STEP_BEATS):
        _follow_plan(states, fleet.world.plans, fleet.world.rovers, actions)
        fleet.carry_out(actions)
    hours = np.where(states["cause"] > Cause.COMPLETED, (states["now"] - began) * BEAT_H, np.inf)
    fleet.restore(start)
    return hours.astype(np.float32)


@entry
def _follow_plan(states: Array, plans: Array, rovers: Array, actions: Array) -> None:
    for index in range(len(states)):
        actions[index] = nominal_action(states[index].seen, rovers[plans[index].setup.rover])


def trajectory_of(record: FlightRecord) -> Trajectory:
    """Short steps flown by hand are joined into default ones, each with the action that filled most of it."""
    flight = Flight.from_record(record)
    if flight.relic:
        raise InputError(f"{record.source}: does not replay on this physics, so its observations are lost")
    entries = flight.log.entries
    if len(entries) < 2:
        raise InputError(f"{record.source}: holds no steps")
    states = np.array([each.state for each in entries])
    flown = [
        nearest_action(entries[step].order, entries[step - 1].observation) for step in range(1, len(entries))
    ]
    starts = np.unique(states["now"][:-1] // STEP_BEATS, return_index=True)[1]
    parts = zip(
        np.split(np.array(flown), starts[1:]), np.split(np.diff(states["now"]), starts[1:]), strict=True
    )
    actions = np.array([np.bincount(taken, beats).argmax() for taken, beats in parts])
    sensed = zip(*(_sensed(entries[step].observation.as_batch()) for step in (*starts, -1)), strict=True)
    observations, action_mask, position_m = map(np.concatenate, sensed)
    scenario = record.scenario
    return Trajectory(
        str(record.summary["controller"]),
        _key(scenario.model_dump_json().encode()),
        "+".join(each.kind.name for each in scenario.anomalies) or "none",
        **_facts(scenario.rover, flight.mission.outcome),
        observations=observations,
        action_mask=action_mask,
        position_m=position_m,
        failure_in_h=np.full(len(observations), np.nan, np.float32),
        actions=actions,
        advised=actions,
        rewards=np.add.reduceat(_reward(states["terms"][1:]), starts),
    )

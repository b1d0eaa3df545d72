"""Measuring how long the nominal plan can go on before no procedure recovers the mission."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from rover_sim.core.errors import InputError
from rover_sim.core.layout import Array
from rover_sim.mars.clock import BEAT_H, STEP_BEATS
from rover_sim.mission.rules import STEP_H
from rover_sim.mission.scenario import Scenario
from rover_sim.mission.setups import pack_scenarios
from rover_sim.mission.state import Cause
from rover_sim.recovery.procedures import PROCEDURE_NAMES, Procedure, select_procedure
from rover_sim.recovery.trials import Trials
from rover_sim.rover.traction import DIGGING_RADII
from rover_sim.terrain.tile import Terrain

# Hand-overs are tried this far apart, latest first, and the gap above the first success is searched.
GRID_STEPS = 3
MAX_SOLS = 100
VERDICTS = ("critical", "benign", "unrecovered")


class Window(NamedTuple):
    verdict: str  # one of VERDICTS; or "infeasible" if the plan fails even with no anomaly
    onset_h: float | None = None  # of the first anomaly
    detection_h: float | None = None  # the first step at which any is flagged
    window_h: float | None = None  # from onset to the last hand-over that recovers
    window_from_detection_h: float | None = None
    cut_short: bool = False  # the plan fails only at the end, so a longer mission could widen the window
    fails_first: str | None = None  # under the nominal plan: a cause of loss, or "deadline"
    fails_at_h: float | None = None
    procedure: str | None = None  # the one that recovers at the last hand-over
    handover_step: int | None = None
    witness: Array | None = None  # an action for each step of a flight that recovers
    recover_at_detection: tuple[str, ...] = ()
    selected: str | None = None  # the procedure that the flags call for at detection


def measure_window(scenario: str | Path | Scenario, terrain: Terrain | None = None) -> Window:
    """`terrain` stands in for the scenario's own."""
    scenario = Scenario.load(scenario)
    if scenario.sols > MAX_SOLS:
        raise InputError(
            f"{scenario.name}: sols: windows are measured in missions of at most {MAX_SOLS} sols"
        )
    catalog, setups = pack_scenarios([scenario], [terrain] if terrain else None)
    trials = Trials(catalog, scenario.sols, scenario.ticks_per_sol)
    trials.world.plans["setup"] = setups
    return certify(trials)


def certify(
    trials: Trials, wanted: str | None = None, natural_hazards: bool = False, grid_steps: int = GRID_STEPS
) -> Window:
    """Judge `trials.setup`. With `wanted`, the verdict is "unwanted" as soon as it can only be another."""
    steps = trials.fly_nominal()
    if wanted is not None and trials.state["recovered"] != (wanted == "benign"):
        return Window("unwanted")
    count = int(trials.setup["anomaly_count"])
    if count:
        trials.setup["anomaly_count"] = 0
        trials.fly_nominal()
        trials.setup["anomaly_count"] = count
        if not trials.state["recovered"]:
            return Window("infeasible")
        trials.fly_nominal()
        onset_h = float(trials.setup["anomalies"]["at_h"][:count].min())
        flagged = trials.world.plans[0]["schedule"]["anomalies"]["detection"][:count].min()
        detection = -(-int(flagged) // STEP_BEATS)
        return _search(trials, steps, onset_h, detection, grid_steps)
    if trials.state["recovered"]:
        return Window("benign", witness=trials.commands(steps))
    if natural_hazards and trials.state["cause"] == Cause.EMBEDDED:
        # The sand's onset is the last step before the wheels dug in; the next one's readings show it.
        firm = int(np.flatnonzero(trials.trail[:steps]["chassis"]["dug_radii"] < DIGGING_RADII)[-1])
        return _search(trials, steps, firm * STEP_H, firm + 1, grid_steps)
    return Window("infeasible")


def _search(trials: Trials, steps: int, onset_h: float, detection: int, grid_steps: int) -> Window:
    """Success need not be monotone in time: a late hand-over can catch a pass that an earlier one misses."""
    state = trials.state
    window = Window("benign", onset_h, detection * STEP_H)
    if state["recovered"]:
        return window._replace(witness=trials.commands(steps))
    cause = Cause(state["cause"])
    window = window._replace(
        verdict="unrecovered",
        fails_first="deadline" if cause <= Cause.COMPLETED else cause.name.lower(),
        fails_at_h=int(state["now"]) * BEAT_H,
    )
    cut_short = bool(state["now"] == state["end"])
    if detection >= steps:
        return window

    selected = select_procedure(trials.trail[detection]["seen"])
    at_detection = [each for each in Procedure if trials.first_recovery([detection], [each])]
    # Those that work at detection are the likeliest to work later.
    procedures = sorted(Procedure, key=lambda each: (each not in at_detection, each != selected))
    window = window._replace(
        recover_at_detection=tuple(PROCEDURE_NAMES[each] for each in at_detection),
        selected=PROCEDURE_NAMES[selected],
    )
    found = trials.first_recovery(range(detection, steps, grid_steps)[::-1], procedures)
    if found is None:
        return window
    witness = trials.commands(found[0])
    if later := trials.first_recovery(
        range(found[0] + 1, min(found[0] + grid_steps, steps))[::-1], procedures
    ):
        found, witness = later, trials.commands(later[0])
    handover, procedure = found
    return window._replace(
        verdict="critical",
        window_h=handover * STEP_H - onset_h,
        window_from_detection_h=(handover - detection) * STEP_H,
        cut_short=cut_short,
        procedure=PROCEDURE_NAMES[procedure],
        handover_step=handover,
        witness=witness,
    )

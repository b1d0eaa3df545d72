"""`rover interventions`: the states in which a wrapper overrules its pilot."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from rover_sim.bench.episodes import ControllerFailure, fly_together
from rover_sim.bench.runner import write_json
from rover_sim.bench.supervising import is_batched
from rover_sim.control.controller import BatchController, act_any, reset_any
from rover_sim.control.provenance import cautions
from rover_sim.control.registry import parse_controller
from rover_sim.core.atomic import check_free, new_folder
from rover_sim.core.errors import InputError
from rover_sim.core.layout import Array
from rover_sim.mission.events import spoken
from rover_sim.mission.observation import Observations
from rover_sim.mission.readings import FAULT_FLAGS
from rover_sim.recovery.sets import load_set
from rover_sim.report.interventions import READINGS, write_interventions_report

INTERVENTIONS_VERSION = 1
SUMMARY_FILE = "interventions.json"
MOST_MISSIONS = 2000
_BATCH = 250


class _Watched(BatchController):
    """Notes, for each step, the readings and what was overruled."""

    def __init__(self, controller: Any, notes: list[dict[str, Array]]) -> None:
        self._controller, self._notes, self._counted = controller, notes, np.zeros(1)

    @property
    def interventions(self) -> Any:
        return self._controller.interventions

    def reset_batch(self, seeds: Array) -> None:
        reset_any(self._controller, seeds)

    def act_batch(self, observations: Observations) -> Any:
        inner, batched = self._controller, isinstance(self._controller, BatchController)
        commands = act_any(inner, observations)
        counted = np.broadcast_to(inner.interventions, len(observations)).copy()
        overruled, self._counted = counted > self._counted, counted
        changes = np.full(len(observations), "", object)
        for index in np.flatnonzero(overruled) if hasattr(inner, "veto") else ():
            veto = inner.veto(index) if batched else inner.veto()
            if hasattr(veto, "chosen"):
                changes[index] = tuple(
                    spoken(each.activity.name).lower() for each in (veto.proposed, veto.chosen)
                )
        seen = {name: getattr(observations, name).copy() for name in (*READINGS, "faults")}
        self._notes.append(seen | {"overruled": overruled, "change": changes})
        return commands


def report_interventions(
    scenario_set: str | Path, controller: str, out: Path, missions: int = 250, overwrite: bool = False
) -> dict[str, Any]:
    if not 1 <= missions <= MOST_MISSIONS:
        raise InputError(f"--missions must be from 1 to {MOST_MISSIONS:,}, not {missions}")
    check_free(out, SUMMARY_FILE, overwrite)
    scenarios, spec = load_set(scenario_set), parse_controller(controller)
    if not spec.wrappers:
        raise InputError(f"controller {controller}: overrules nothing; add +copilot or +filter to it")
    catalog, setups = scenarios.part(0, missions).packed()
    size, parts, lost = _BATCH if is_batched(spec) else 1, [], 0
    for first in range(0, len(setups), size):
        notes: list[dict[str, Array]] = []
        watched = replace(spec, wrappers=(*spec.wrappers, (_Watched, {"notes": notes})))
        try:
            flown = fly_together(watched, catalog, setups[first : first + size])
        except ControllerFailure as failure:
            raise InputError(f"controller {controller} failed: {failure.reason}") from None
        flying = np.arange(len(notes))[:, None] < flown["steps"]
        parts.append({name: np.stack([each[name] for each in notes])[flying] for name in notes[0]})
        lost += int((~flown["survived"]).sum())

    steps = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    overruled, flags = steps["overruled"], steps["faults"] > 0
    when = {"no fault": ~flags.any(axis=1)} | dict(zip(map(spoken, FAULT_FLAGS), flags.T, strict=True))
    summary = {
        "format": "rover-sim interventions",
        "version": INTERVENTIONS_VERSION,
        "controller": spec.label,
        "set": scenarios.name,
        "cautions": cautions(spec.make(), spec.label, [each.rover for each in scenarios.recipe.rovers]),
        "missions": len(setups),
        "lost": lost,
        "steps": len(overruled),
        "interventions": int(overruled.sum()),
        "intervention_rate": float(overruled.mean()),
        "by_fault": {
            name: {"steps": int(chosen.sum()), "intervention_rate": float(overruled[chosen].mean())}
            for name, chosen in when.items()
            if chosen.any()
        },
        "changes": [
            {"proposed": proposed, "chosen": chosen, "count": count}
            for (proposed, chosen), count in Counter(filter(None, steps["change"])).most_common()
        ],
    }
    with new_folder(out, SUMMARY_FILE, overwrite) as draft:
        write_interventions_report(summary, steps, draft)
        write_json(draft / SUMMARY_FILE, summary)
    return summary

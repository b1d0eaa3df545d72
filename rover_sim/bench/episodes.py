"""Flying one controller through some scenarios. A controller's failure fails only its own episode."""

import time
from collections.abc import Callable
from pathlib import Path
from traceback import extract_tb
from typing import Any

import numpy as np

from rover_sim.control.controller import act_any, controller_seeds, reset_any
from rover_sim.control.registry import ControllerSpec
from rover_sim.core.errors import InputError
from rover_sim.core.layout import Array
from rover_sim.mission.fleet import Fleet
from rover_sim.mission.outcome import outcome_columns
from rover_sim.mission.setups import Catalog

Columns = dict[str, Array]


class ControllerFailure(Exception):
    def __init__(self, cause: str, reason: str) -> None:
        super().__init__(cause, reason)
        self.cause, self.reason = cause, reason


def fly_together(
    spec: ControllerSpec, catalog: Catalog, setups: Array, on_call: Callable[[], Any] = lambda: None
) -> Columns:
    """Fly these with one fresh instance; more than one needs a `BatchController`.

    `on_call` is told each time that the controller is about to be called.
    """
    fleet = Fleet.from_setups(catalog, setups)
    pilot = _guarded(spec.make)
    _guarded(reset_any, pilot, controller_seeds(setups["seed"]))
    causes, steps = fleet.world.states["cause"], np.zeros(len(fleet), np.int64)
    observations, times_s, ended = fleet.observe(), [], 0
    while ended < len(setups):
        on_call()
        started = time.perf_counter()
        commands = _guarded(act_any, pilot, observations)
        times_s.append(time.perf_counter() - started)
        try:
            observations = fleet.step(commands)
        except (InputError, TypeError) as error:
            raise ControllerFailure("controller_nonsense", str(error)) from None
        if np.count_nonzero(causes) > ended:  # seldom, so that a lone mission's step does little array work
            steps[(causes != 0) & (steps == 0)] = len(times_s)
            ended = int(np.count_nonzero(steps))
    interventions = _guarded(
        lambda: np.broadcast_to(np.asarray(getattr(pilot, "interventions", 0), np.int64), len(fleet))
    )
    deciding_s = np.mean(times_s[1:] or times_s) / len(fleet)  # the first call pays for loading code
    measured = {
        "steps": steps,
        "interventions": interventions,
        "decision_us": np.full(len(fleet), 1e6 * deciding_s),
    }
    return outcome_columns(fleet.world.states, fleet.world.plans) | measured


def _guarded(call: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return call(*arguments)
    except (Exception, SystemExit) as error:
        frames = extract_tb(error.__traceback__)
        frame = next(
            (
                each
                for each in reversed(frames)
                if "site-packages" not in each.filename and "rover_sim" not in each.filename
            ),
            frames[-1],
        )
        reason = f"{type(error).__name__}: {error} ({Path(frame.filename).name}, line {frame.lineno})"
        raise ControllerFailure("controller_error", reason[:500]) from None


def fly_all(fly: Callable[[Array], Columns], setups: Array, together: bool) -> list[dict[str, Any]]:
    """A row for each episode. A batch that fails is flown again one by one, to find the episodes at fault."""
    rows: list[dict[str, Any]] = []
    for group in [setups] if together else np.split(setups, len(setups)):
        try:
            columns = {name: column.tolist() for name, column in fly(group).items()}
            rows += [
                dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)
            ]
        except ControllerFailure as failure:
            if len(group) > 1:
                rows += fly_all(fly, group, together=False)
            else:
                lost = {"survived": False, "recovered": False, "science": 0.0, "digest": failure.cause}
                rows.append(lost | {"cause": failure.cause, "failure": failure.reason})
    return rows

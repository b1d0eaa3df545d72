"""A controller as typed, made into work that any worker can do: a table of episodes for part of a set."""

import hashlib
import inspect
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from rover_sim.bench.episodes import fly_all, fly_together
from rover_sim.bench.supervising import Supervisor
from rover_sim.control.registry import ControllerSpec, parse_controller
from rover_sim.core.errors import InputError
from rover_sim.mission.outcome import Outcome
from rover_sim.recovery.sets import ScenarioSet

TIME_LIMIT_S = 5.0
_FROM_SET = ("id", "anomaly", "verdict", "window_h")
_TYPES = {bool: pa.bool_(), str: pa.string(), int: pa.int64()}
_EPISODE = pa.schema(
    {field.name: _TYPES.get(field.type, pa.float64()) for field in fields(Outcome)}  # type: ignore[arg-type]
    | {"steps": pa.int64(), "interventions": pa.int64(), "decision_us": pa.float64(), "failure": pa.string()}
)


def flier(
    spec: ControllerSpec, time_limit_s: float
) -> tuple[Callable[[ScenarioSet], dict[str, Any]], list[str]]:
    """A picklable function from a set to its `episodes`, and digests of the controller's files."""
    if not 0 < time_limit_s < 1e6:
        raise InputError(f"--time-limit must be a number of seconds above 0, not {time_limit_s}")
    _check(spec)
    sources = _sources(spec)
    settings = {
        "time_limit_s": time_limit_s,
        "is_trusted": is_shipped(spec),
        "label": spec.label,
        "sources": sources,
    }
    return partial(_fly_shard, spec.text, str(Path.cwd()), **settings), list(sources.values())  # type: ignore[arg-type]


def is_shipped(spec: ControllerSpec) -> bool:
    factories = [spec.factory, *(wrapper for wrapper, _ in spec.wrappers)]
    return all(factory.__module__.startswith("autonomy.") for factory in factories)


def _check(spec: ControllerSpec) -> None:
    """What can be known before flying. A user's controller that raises is left to fail its episodes."""
    if not spec.label:
        raise InputError(f"controller {spec.text}: label is empty")
    if is_shipped(spec):
        spec.make()  # checks its parameters
        return
    for wrapper, parameters in spec.wrappers:
        wrapper(None, **parameters)
    if inspect.isclass(spec.factory) and not hasattr(spec.factory, "act"):
        with suppress(Exception):
            if hasattr(spec.factory(**spec.parameters), "act"):
                return
        raise InputError(f"controller {spec.text}: has no act(observation) method")


def _sources(spec: ControllerSpec) -> dict[str, str]:
    """A digest of each file that it is made from: an edit, or new weights, must not get the old results."""
    named_file = spec.text.partition(",")[0].rpartition(":")[0].strip()
    given = [
        value for each in (spec.parameters, *(each for _, each in spec.wrappers)) for value in each.values()
    ]
    module_file = getattr(inspect.getmodule(spec.factory), "__file__", None)
    paths = [Path(each) for each in (named_file, module_file, *given) if isinstance(each, str)]
    paths += [weights for path in paths for weights in path.glob("weights.safetensors")]  # a training folder
    return {str(path.absolute()): digest for path in paths if (digest := _file_digest(path))}


def _file_digest(path: Path) -> str | None:
    with suppress(OSError):  # most parameters name no file
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    return None


def _fly_shard(
    text: str,
    folder: str,
    part: ScenarioSet,
    time_limit_s: float,
    is_trusted: bool,
    label: str,
    sources: dict[str, str] | None = None,
) -> dict[str, Any]:
    catalog, setups = part.packed()
    if is_trusted:
        spec = parse_controller(text)
        rows = fly_all(
            lambda group: fly_together(spec, catalog, setups[list(group)]), len(part), together=True
        )
    else:
        with Supervisor(text, folder, catalog, setups, time_limit_s) as supervisor:
            rows = fly_all(supervisor.fly, len(part), supervisor.is_batched)
        for path, digest in (sources or {}).items():  # each shard reads them afresh
            if _file_digest(Path(path)) != digest:
                raise InputError(
                    f"{path}: changed during the benchmark; restore it, or choose another folder"
                )
    flown = {
        field.name: pa.array([row.get(field.name) for row in rows], field.type, from_pandas=True)
        for field in _EPISODE
    }
    named = {"controller": [label] * len(part), "run": [text] * len(part)}
    return {"episodes": pa.table(named | {name: part.table[name] for name in _FROM_SET} | flown)}

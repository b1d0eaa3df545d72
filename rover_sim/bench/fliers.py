"""A controller as typed, made into work that any worker can do: a table of episodes for part of a set."""

import hashlib
import inspect
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from rover_sim.bench.episodes import fly_all, fly_together
from rover_sim.bench.supervising import Supervisor, is_batched
from rover_sim.bench.workers import Workers
from rover_sim.control.registry import ControllerSpec, parse_controller
from rover_sim.core.errors import InputError
from rover_sim.core.layout import Array
from rover_sim.mission.outcome import Outcome
from rover_sim.mission.setups import Catalog
from rover_sim.recovery.sets import ScenarioSet

TIME_LIMIT_S = 5.0
_BATCH_EPISODES = 500  # in a shard
_LONE_EPISODES = 100  # at least; they are flown one by one, so smaller shards save work sooner
_FROM_SET = ("id", "anomaly", "verdict", "window_h")
_TYPES = {bool: pa.bool_(), str: pa.string(), int: pa.int64()}
_EPISODE = pa.schema(
    {field.name: _TYPES.get(field.type, pa.float64()) for field in fields(Outcome)}  # type: ignore[arg-type]
    | {"steps": pa.int64(), "interventions": pa.int64(), "decision_us": pa.float64(), "failure": pa.string()}
)


class Flier:
    """Picklable. It remembers the files that its controller is made from, and refuses to fly changed ones."""

    def __init__(self, spec: ControllerSpec, time_limit_s: float = TIME_LIMIT_S) -> None:
        if not 0 < time_limit_s < 1e6:
            raise InputError(f"--time-limit must be a number of seconds above 0, not {time_limit_s}")
        _check(spec)
        self._text, self._label, self._time_limit_s = spec.text, spec.label, time_limit_s
        self._is_shipped, self._folder = is_shipped(spec), Path.cwd()
        digests = _source_digests(spec)
        self.sources = list(digests.values())  # for a job: an edit, or new weights, must not get old results
        # Workers may have the package installed elsewhere.
        installed = _module_file(spec) if self._is_shipped else None
        self._digests = {path: digest for path, digest in digests.items() if str(path) != installed}

    def __call__(self, part: ScenarioSet) -> dict[str, Any]:
        """As a shard's work."""
        with self.flying() as episodes_of:
            return {"episodes": episodes_of(part)}

    @contextmanager
    def flying(self) -> Iterator[Callable[[ScenarioSet], Any]]:
        """A function from a set to its table of episodes. Its calls share one supervised process."""
        # A cluster's worker has a working folder of its own, in which a relative path means nothing.
        if self._is_shipped and (not self._digests or Path.cwd() == self._folder):
            yield partial(self._episodes, partial(_fly_here, parse_controller(self._text)))
        else:
            with Supervisor(self._text, str(self._folder), self._time_limit_s) as supervisor:
                yield partial(self._episodes, supervisor.fly_all)
        for path, digest in self._digests.items():  # each shard reads them afresh
            if _file_digest(path) != digest:
                raise InputError(
                    f"{path}: changed during the benchmark; restore it, or choose another folder"
                )

    def _episodes(self, fly: Callable[[Catalog, Array], list[dict[str, Any]]], part: ScenarioSet) -> Any:
        rows = fly(*part.packed())
        flown = {
            field.name: pa.array([row.get(field.name) for row in rows], field.type, from_pandas=True)
            for field in _EPISODE
        }
        named = {"controller": [self._label] * len(part), "run": [self._text] * len(part)}
        return pa.table(named | {name: part.table[name] for name in _FROM_SET} | flown)


def _fly_here(spec: ControllerSpec, catalog: Catalog, setups: Array) -> list[dict[str, Any]]:
    return fly_all(partial(fly_together, spec, catalog), setups, is_batched(spec))


def is_shipped(spec: ControllerSpec) -> bool:
    factories = [spec.factory, *(wrapper for wrapper, _ in spec.wrappers)]
    return all(factory.__module__.startswith("autonomy.") for factory in factories)


def shard_episodes(spec: ControllerSpec, scenario_count: int, workers: Workers) -> int:
    """A controller's class may name its own number, as a slow one should.

    Each shard starts a process, so few cores get few shards. The number of workers has no say: it may
    change when a run is resumed.
    """
    two_a_core = 0 if workers.cluster else scenario_count // (2 * (os.cpu_count() or 1))
    usual = _BATCH_EPISODES if is_batched(spec) else min(max(two_a_core, _LONE_EPISODES), _BATCH_EPISODES)
    count = getattr(spec.factory, "shard_episodes", usual)
    if not isinstance(count, int) or not 1 <= count <= _BATCH_EPISODES:
        raise InputError(
            f"controller {spec.text}: shard_episodes must be from 1 to {_BATCH_EPISODES}, not {count!r:.40}"
        )
    return count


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


def _source_digests(spec: ControllerSpec) -> dict[Path, str]:
    """Of each file that it is made from."""
    named_file = spec.text.partition(",")[0].rpartition(":")[0].strip()
    given = [
        value for each in (spec.parameters, *(each for _, each in spec.wrappers)) for value in each.values()
    ]
    paths = [Path(each) for each in (named_file, _module_file(spec), *given) if isinstance(each, str)]
    paths += [weights for path in paths for weights in path.glob("weights.safetensors")]  # a training folder
    return {path.absolute(): digest for path in paths if (digest := _file_digest(path))}


def _module_file(spec: ControllerSpec) -> str | None:
    return getattr(inspect.getmodule(spec.factory), "__file__", None)


def _file_digest(path: Path) -> str | None:
    with suppress(OSError):  # most parameters name no file
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    return None

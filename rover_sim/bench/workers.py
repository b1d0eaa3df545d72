"""Doing shards of work on local processes or a Dask cluster."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent import futures
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from threadpoolctl import threadpool_limits

from rover_sim.core.errors import InputError
from rover_sim.mission.state import PHYSICS_VERSION

MAX_WORKERS = 512


class Shard(NamedTuple):
    name: str
    size: int  # for the progress bar
    work: Callable[[], dict[str, Any]]  # picklable; returns Arrow tables by name


@dataclass(frozen=True)
class Workers:
    """By default, a local process for each core."""

    count: int | None = None
    cluster: str | None = None  # a Dask scheduler's address

    def __post_init__(self) -> None:
        if self.count is not None and self.cluster:
            raise InputError("give --workers or --cluster, not both")
        if self.count is not None and not 1 <= self.count <= MAX_WORKERS:
            raise InputError(f"--workers must be from 1 to {MAX_WORKERS}, not {self.count}")


def results_of(shards: Sequence[Shard], workers: Workers) -> Generator[tuple[Shard, dict[str, Any]]]:
    """In the order that they finish. Only a few are in flight, so memory does not grow with the job."""
    count = min(workers.count or os.process_cpu_count() or 1, len(shards))
    if count <= 1 and not workers.cluster:
        yield from ((shard, shard.work()) for shard in shards)
        return
    with _cluster(workers.cluster) if workers.cluster else _processes(count) as (executor, room):
        waiting = iter(shards)
        running: dict[futures.Future[Any], Shard] = {}
        while True:
            running |= {
                executor.submit(_on_physics, PHYSICS_VERSION, shard.work): shard
                for shard in islice(waiting, max(room() - len(running), 0))
            }
            if not running:
                return
            for future in futures.wait(running, timeout=5, return_when=futures.FIRST_COMPLETED).done:
                yield running.pop(future), future.result()


def _on_physics(version: int, work: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    if version != PHYSICS_VERSION:
        raise InputError(
            f"a worker has physics version {PHYSICS_VERSION}, not {version}; give all the same rover-sim"
        )
    return work()


Pool = tuple[futures.Executor, Callable[[], int]]  # and how many shards it should hold


@contextmanager
def _processes(count: int) -> Iterator[Pool]:
    # Spawned, since a fork would copy locks that other threads hold.
    executor = futures.ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _start_worker)
    others = set(multiprocessing.active_children())
    try:
        yield executor, lambda: 2 * count
    except BrokenProcessPool as error:
        raise InputError(
            "a worker process died; finished shards are kept, so run the same command again"
        ) from error
    finally:
        for worker in set(multiprocessing.active_children()) - others:
            worker.kill()
        executor.shutdown(cancel_futures=True)


def _start_worker() -> None:
    """A worker leaves Ctrl-C to its parent, and does not outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if "OMP_NUM_THREADS" not in os.environ:  # or torch and BLAS would take every core in every worker
        os.environ["OMP_NUM_THREADS"] = "1"
        threadpool_limits(1)  # for those that are loaded already

    def leave_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os._exit(1)

    threading.Thread(target=leave_with_parent, daemon=True).start()


@contextmanager
def _cluster(address: str) -> Iterator[Pool]:
    """Dask repeats a shard whose worker dies. Results come back here, so workers need not see the folder."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError("--cluster needs Dask: install rover-sim with its `cluster` extra") from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"--cluster {address}: no Dask scheduler answers: {error}") from error
    with client:
        if not client.nthreads():
            print(f"The scheduler at {address} has no workers yet; waiting for one.", file=sys.stderr)
        try:
            yield client.get_executor(pure=False), lambda: 2 * max(sum(client.nthreads().values()), 1)
        except (KilledWorker, futures.CancelledError, OSError) as error:
            raise InputError(
                f"--cluster {address}: the cluster gave up a shard ({error!r}); finished shards are kept,"
                " so run the same command again"
            ) from error

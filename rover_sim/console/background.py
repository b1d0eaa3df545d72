"""Work that must not hold up a frame."""

from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from threading import Thread
from typing import Any


class Worker:
    """Runs jobs in turn. Python waits at exit for an executor's threads, and would for a stuck controller."""

    def __init__(self) -> None:
        self._jobs: SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None] = SimpleQueue()
        Thread(target=self._serve, daemon=True).start()

    def submit[Result](self, job: Callable[[], Result]) -> Future[Result]:
        future: Future[Result] = Future()
        self._jobs.put((future, job))
        return future

    def close(self) -> None:
        self._jobs.put(None)

    def _serve(self) -> None:
        for future, job in iter(self._jobs.get, None):
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(job())
                except BaseException as error:  # a controller may even call sys.exit
                    future.set_exception(error)


def in_background[Result](job: Callable[[], Result]) -> Future[Result]:
    worker = Worker()
    future = worker.submit(job)
    worker.close()
    return future

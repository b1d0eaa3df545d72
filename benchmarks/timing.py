"""Timing a whole `rover` command."""

import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import NamedTuple

import psutil

SAMPLE_S = 0.03


class Timing(NamedTuple):
    seconds: float
    megabytes: float  # the peak sum over its processes
    printed: str


def timed(*arguments):
    """Memory is sampled: the kernel's own peak would start from that of the process that calls this."""
    command = [sys.executable, "-m", "rover_sim", *map(str, arguments)]
    start, sizes, has_ended = time.perf_counter(), [0], threading.Event()
    process = psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    def sample():
        while not has_ended.wait(SAMPLE_S):
            with suppress(psutil.Error):
                sizes.append(sum(each.memory_info().rss for each in (process, *process.children(True))))

    threading.Thread(target=sample, daemon=True).start()
    printed, errors = process.communicate()
    has_ended.set()
    if process.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{errors}")
    return Timing(time.perf_counter() - start, max(sizes) / 1e6, printed)

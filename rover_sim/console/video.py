"""Filming a record, with no display."""

from collections.abc import Iterator
from concurrent.futures import wait
from contextlib import suppress
from functools import partial
from pathlib import Path
from subprocess import PIPE, Popen
from typing import NamedTuple

import numpy as np
import pygame
from imageio_ffmpeg import get_ffmpeg_exe

from rover_sim.console.background import in_background
from rover_sim.console.flight import Flight
from rover_sim.console.logbook import Logbook
from rover_sim.console.scene import Scene, Viewpoint
from rover_sim.console.views.canvas import DESIGN_SIZE, SMALLEST_SIZE, Canvas
from rover_sim.console.views.dashboard import Dashboard
from rover_sim.core.atomic import check_new, new_file
from rover_sim.core.errors import InputError
from rover_sim.core.layout import Array
from rover_sim.mission.record import FlightRecord
from rover_sim.recovery.windows import measure_window


class _Format(NamedTuple):
    size: tuple[int, int]
    frames_per_s: int
    encoding: str  # ffmpeg's options


# A palette for each frame, as one for both day and night leaves none for the alarms.
_PALETTE = "split[a][b];[a]palettegen=stats_mode=single[p];[b][p]paletteuse=new=1:dither=none"
_FORMATS = {
    ".gif": _Format(SMALLEST_SIZE, 8, f"-vf {_PALETTE} -f gif"),
    ".mp4": _Format(DESIGN_SIZE, 30, "-c:v libx264 -pix_fmt yuv420p -crf 23 -preset veryfast -f mp4"),
}
_NIGHT_WEIGHT = 0.3
_DRIVING_SHARE = 0.4  # of the film; drives take little of a mission's time, and are the part to watch


def write_video(record: FlightRecord, path: Path, seconds: float, overwrite: bool = False) -> None:
    if not (form := _FORMATS.get(path.suffix.lower())):
        raise InputError(f"{path}: a video's name must end in {' or '.join(_FORMATS)}")
    check_new(path, overwrite)
    source = "-loglevel error -y -f rawvideo -pix_fmt bgr0 -s {}x{} -r {} -i -".format(
        *form.size, form.frames_per_s
    )
    with new_file(path) as draft:
        draft.touch()  # so that a folder that cannot be written is named as the cause
        command = [get_ffmpeg_exe(), *source.split(), *form.encoding.split(), str(draft.absolute())]
        # imageio's own writer ignores how ffmpeg ends, and would keep a film that a full disk cut short.
        with Popen(command, stdin=PIPE, stderr=PIPE) as ffmpeg:
            assert ffmpeg.stdin
            with suppress(BrokenPipeError):
                ffmpeg.stdin.writelines(
                    _frames(record, form.size, max(round(seconds * form.frames_per_s), 2))
                )
            complaint = ffmpeg.communicate()[1].decode(errors="replace").strip()
        if ffmpeg.returncode or complaint:
            cause = complaint.rpartition("\n")[2] or f"ffmpeg ended with status {ffmpeg.returncode}"
            raise InputError(f"{path}: cannot be written: {cause}")


def _frames(record: FlightRecord, size: tuple[int, int], count: int) -> Iterator[bytes]:
    log, window = Flight.from_record(record).log, None
    if record.scenario.anomalies:
        wait([window := in_background(partial(measure_window, record.scenario, record.terrain))])
    surface, dashboard = pygame.Surface(size, depth=32), Dashboard()
    for time_h in _frame_times_h(log, count).tolist():
        dashboard.draw_watching(
            Canvas(surface), Scene(log, log.step_at(time_h), time_h, Viewpoint.TRUTH), window
        )
        yield surface.get_buffer().raw


def _frame_times_h(log: Logbook, count: int) -> Array:
    channels = log.channels(True)
    times_h, travel_m = channels["time_h"], channels["wheel_travel_m"]
    weights = np.where(channels["sun_elevation_deg"] > 0, 1, _NIGHT_WEIGHT)
    watched_h = np.cumsum(np.diff(times_h, prepend=0) * weights)
    progress = (1 - _DRIVING_SHARE) * watched_h / max(watched_h[-1], 1e-9)
    progress += _DRIVING_SHARE * travel_m / max(travel_m[-1], 1e-9)
    return np.interp(np.linspace(0, progress[-1], count), progress, times_h)

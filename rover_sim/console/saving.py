"""Keeping flights: a journal that takes each step as it is flown, and records written from time to time."""

import json
import os
import re
import shlex
import sys
from base64 import b64decode, b64encode
from concurrent.futures import Future
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs

from rover_sim.console.background import Worker
from rover_sim.console.flight import Flight, Flown
from rover_sim.core.atomic import check_free, new_file
from rover_sim.core.documents import validate
from rover_sim.core.errors import InputError
from rover_sim.core.layout import dtype_of
from rover_sim.mission.command import Order
from rover_sim.mission.record import RECORD_FILE, FlightRecord, checked_orders, load_record
from rover_sim.mission.scenario import Scenario

_JOURNAL = ".journal"


def runs_folder() -> Path:
    return Path("runs") if os.access(".", os.W_OK) else platformdirs.user_data_path("rover-sim") / "runs"


def journal_of(folder: Path) -> Path:
    """It lies beside the record, which may not have been written yet."""
    return folder if folder.suffix == _JOURNAL else Path(f"{folder.resolve()}{_JOURNAL}")


def unused_folder(stem: Path) -> Path:
    folders = (Path(f"{stem}-{number}") if number > 1 else stem for number in count(1))
    return next(folder for folder in folders if not folder.exists() and not journal_of(folder).exists())


def check_out(folder: Path, overwrite: bool) -> None:
    if folder.suffix == _JOURNAL:
        raise InputError(f"{folder}: names that end in {_JOURNAL} are kept for journals")
    check_free(folder, RECORD_FILE, overwrite)
    if journal_of(folder).exists() and not overwrite:
        raise InputError(f"{folder}: belongs to an interrupted flight; --resume it, or pass --overwrite")


def how_to_resume(folder: Path) -> str:
    return f"Go on with `rover play --resume {shlex.quote(str(folder))}`."


def saved_flights() -> list[Path]:
    """The records and interrupted flights in the runs folder, newest first."""
    journals = list(runs_folder().glob(f"*{_JOURNAL}"))
    found = {path.parent: path for path in runs_folder().glob(f"[!.]*/{RECORD_FILE}")}
    found |= {path.with_suffix(""): path for path in journals}
    return sorted(found, key=lambda folder: found[folder].stat().st_mtime, reverse=True)


def open_record(folder: Path) -> FlightRecord:
    """The record in a folder or, where a console was cut off, the flight in its journal."""
    path = journal_of(folder)
    if not path.is_file():
        return load_record(folder)
    try:
        # What follows the last newline is a write that the crash cut short.
        heading, *steps = (json.loads(line) for line in path.read_text("utf-8").split("\n")[:-1])
        orders = np.frombuffer(b"".join(b64decode(order) for order, _ in steps), dtype_of(Order))
        past: list[Flown] = [
            (order.tobytes(), str(pilot), None)
            for order, (_, pilot) in zip(checked_orders(orders), steps, strict=True)
        ]
        scenario, ground, notes = heading["scenario"], heading["ground"], dict(heading["notes"])
        terrain = load_record(ground).terrain if ground and Path(ground, RECORD_FILE).is_file() else None
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path}: is damaged: {error}") from error
    return Flight(validate(Scenario, scenario, path), terrain, past).record(**notes)


class Keeper:
    """Nothing is written until the flight changes, so watching a replay leaves no files."""

    def __init__(self, flight: Flight, folder: Path | None = None, source: Path | None = None) -> None:
        """`folder` must have passed `check_out`. `source` is the record that the flight goes on from."""
        name = re.sub(r"\W+", "-", flight.scenario.name.lower()).strip("-")[:60]
        self.folder = folder or unused_folder(runs_folder() / f"{name}-{datetime.now():%Y%m%d-%H%M%S}")
        self.notes: dict[str, Any] = {}  # go into the journal's heading
        self.changed = self._is_wanted = False  # flown on; and asked to be saved
        self._flight, self._source = flight, source
        self._revision: object = None  # of the log that the journal holds; None after a failed write
        self._written = 0
        self._unsaved_branches: list[FlightRecord] = []
        self._worker = Worker()

    @property
    def is_behind(self) -> bool:
        """Whether something that was flown is on disk in no form, since a write failed."""
        return (self.changed and self._revision is None) or bool(self._unsaved_branches)

    def note_change(self) -> None:
        log, path = self._flight.log, journal_of(self.folder)
        self.changed, held, self._revision = True, self._revision, None
        if held is log.revision:
            try:
                with path.open("a", encoding="utf-8") as journal:
                    journal.write(self._lines(self._written))
            except OSError as error:
                raise InputError(f"{path}: cannot be written: {error.strerror}") from error
        else:
            heading = {
                "scenario": self._flight.scenario.model_dump(mode="json"),
                "ground": self._source and str(self._source.resolve()),
                "notes": self.notes,
            }
            with new_file(path) as draft, draft.open("w", encoding="utf-8") as journal:
                journal.write(json.dumps(heading) + "\n")
                journal.flush()  # so that a full disk fails here, before the costly part
                journal.write(self._lines(1))
        self._revision, self._written = log.revision, len(log)

    def _lines(self, first: int) -> str:
        steps = (
            [b64encode(each.order.tobytes()).decode(), each.pilot]
            for each in self._flight.log.entries[first:]
        )
        return "".join(json.dumps(step) + "\n" for step in steps)

    def save(self, record: FlightRecord) -> Future[Path]:
        self._is_wanted = True
        return self._worker.submit(lambda: self._write(record))

    def save_branch(self, record: FlightRecord) -> Future[Path]:
        return self._worker.submit(lambda: self._write_branch(record))

    def _write(self, record: FlightRecord) -> Path:
        record.save(self.folder, overwrite=True)
        for _ in range(len(self._unsaved_branches)):
            self._write_branch(self._unsaved_branches.pop(0))
        return self.folder

    def _write_branch(self, record: FlightRecord) -> Path:
        """One that cannot be written is tried again with each save."""
        try:
            record.save(folder := unused_folder(Path(f"{self.folder}-branch")))
        except InputError:
            self._unsaved_branches.append(record)
            raise
        return folder

    def close(self, record: FlightRecord) -> Path | None:
        """Write the record, if there is cause, and then its report. If it fails, call it again."""
        try:
            if self.changed or self._is_wanted:
                self._is_wanted = True
                self._worker.submit(lambda: None).result()
                self._write(record)  # on this thread, so that an interrupt clears the draft away
                journal_of(self.folder).unlink(missing_ok=True)
                self.changed, self._revision = False, None
                self._write_report(record)
        except InputError as error:
            raise InputError(f"{error}. {self._what_is_kept()}") from error
        except KeyboardInterrupt:
            print(f"Interrupted. {self._what_is_kept()}", file=sys.stderr)
            raise
        self._worker.close()
        return self.folder if self._is_wanted else None

    def _write_report(self, record: FlightRecord) -> None:
        from rover_sim.report.flight import write_report  # matplotlib is slow to import
        from rover_sim.report.overlays import Moments

        log, moments = self._flight.log, Moments()
        for time_h, entry in zip(log.times_h, log.entries[1:], strict=False):
            moments.add(time_h, entry.overlay, driving=entry.observation.moved_m > 0)
        write_report(record, self.folder, moments.chosen())

    def _what_is_kept(self) -> str:
        journal = journal_of(self.folder)
        if journal.is_file():
            steps = "every step" if self._revision else "the steps before the failure"
            return f"{journal.name} holds {steps}. {how_to_resume(self.folder)}"
        if (self.folder / RECORD_FILE).is_file() and not self.changed:
            return f"The flight is saved, without its report. {how_to_resume(self.folder)}"
        return "The flight is not saved."

"""The `moderl` controller."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from autonomy.baselines.guarded_driving import GuardedDriving
from autonomy.moderl.driver import ModeDriver, Settings
from autonomy.moderl.sand_model import Memory, SandModel
from autonomy.moderl.showing import overlay_of
from rover_sim import InputError
from rover_sim.toolkit import Observation, Overlay, validate


class ModeRL(GuardedDriving):
    """Learns from slip where firm ground turns to sand, and plans its drives to keep out."""

    shard_episodes = 10  # it is slow

    def __init__(
        self, weights: str | Path | None = None, thresholds: str | None = None, **settings: Any
    ) -> None:
        self._settings = validate(Settings, settings, "controller moderl")
        self._learned = SandModel.load(weights)
        self.trained_on = self._learned.about.get("rovers")
        super().__init__(thresholds)

    def new_driver(self, seen: Observation) -> ModeDriver:
        return ModeDriver(self._settings, self._learned, seen)

    def explain(self) -> Overlay:
        return overlay_of(self.drivers[0]) if 0 in self.drivers else Overlay("No drive has been planned yet.")

    def save(self, path: str | Path, overwrite: bool = False) -> None:
        """The model, with all that has been felt and seen. A flight on the same map starts from that."""
        file = Path(path).expanduser()
        if file.exists() and not (overwrite and file.is_file()):
            raise InputError(f"{path}: already exists; choose another file, or pass overwrite=True")
        grounds = (driver.ground for driver in self.drivers.values())
        memories = {each.fingerprint: Memory(each.slips, each.looks) for each in grounds}
        replace(self._learned, memories=self._learned.memories | memories).save(file)

"""What a controller can ask for: a `Command`, or one of the numbered `Action`s that stand for common ones."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import Annotated, Any, Self

import numpy as np

from rover_sim.core.errors import InputError
from rover_sim.core.layout import Array, Record, records
from rover_sim.core.spec import plain_word
from rover_sim.mars.clock import BEAT_S, STEP_S
from rover_sim.rover.driving import Manner
from rover_sim.rover.spec import MAX_INSTRUMENTS, Rover
from rover_sim.terrain.routes import MAX_WAYPOINTS

TARGET_SLOTS = 4
_FARTHEST_M = 1e7


class Activity(IntEnum):
    IDLE = 0
    SLEEP = 1
    WARM_UP = 2
    RELAY = 3
    DIRECT = 4
    PARK_SUNWARD = 5
    DEPLOY_ARM = 6
    RESTORE_LOAD = 7
    # These eight can clear a fault.
    RESET = 8
    SHED_LOAD = 9
    SWITCH_RADIO = 10
    PURGE = 11
    BACK_OUT = 12
    HEAT = 13
    DEEP_SLEEP = 14
    STOW_ARM = 15
    FOLLOW_ROUTE = 16
    # These need arguments.
    DRIVE_TO_TARGET = 17
    DRIVE_TO = 18
    DRIVE = 19
    OBSERVE = 20


REMEDIES = tuple(Activity(number) for number in range(Activity.RESET, Activity.STOW_ARM + 1))


class Action(IntEnum):
    """The Discrete actions. The first seventeen are the activities of the same name."""

    IDLE, SLEEP, WARM_UP, RELAY, DIRECT, PARK_SUNWARD, DEPLOY_ARM, RESTORE_LOAD = range(8)
    RESET, SHED_LOAD, SWITCH_RADIO, PURGE, BACK_OUT, HEAT, DEEP_SLEEP, STOW_ARM, FOLLOW_ROUTE = range(8, 17)
    TARGET_0, TARGET_1, TARGET_2, TARGET_3 = range(17, 21)
    NORTH, NORTH_EAST, EAST, SOUTH_EAST, SOUTH, SOUTH_WEST, WEST, NORTH_WEST = range(21, 29)
    INSTRUMENT_0, INSTRUMENT_1, INSTRUMENT_2, INSTRUMENT_3, INSTRUMENT_4, INSTRUMENT_5 = range(29, 35)


ACTIONS = len(Action)


class Order(Record):
    """A command as kernels read it."""

    activity: int
    beats: int  # 0 takes the scenario's step
    target: int  # -1 takes `slot`
    slot: int
    instrument: int
    east_m: float
    north_m: float
    manner: Manner
    waypoints: int
    route_east_m: Annotated[Array, np.float32, MAX_WAYPOINTS]
    route_north_m: Annotated[Array, np.float32, MAX_WAYPOINTS]


@dataclass(frozen=True)
class Command:
    """One step's work. Repeat it to go on with a drive or a long activity.

    `Command("sleep")` and `Command(Activity.SLEEP)` are the same. Drives and observations have constructors.
    """

    activity: Activity
    target: int | None = None  # an index into `observation.targets`
    slot: int = 0  # with no `target`: 0 is the current one, and 1 to 3 the next nearest
    instrument: str | int | None = None
    east_m: float | None = None
    north_m: float | None = None
    heading_deg: float | None = None
    route: tuple[tuple[float, float], ...] = ()
    speed_fraction: float = 1.0
    slip_limit: float = 1.0
    blind: bool = False
    reverse: bool = False
    step_s: float | None = None  # shortens this step

    def __post_init__(self) -> None:
        try:
            given: Any = self.activity
            activity = Activity[plain_word(given).upper()] if isinstance(given, str) else Activity(given)
        except KeyError, ValueError:
            names = ", ".join(each.name.lower() for each in Activity)
            raise InputError(f"Command: {self.activity!r} is no activity; choose from {names}") from None
        object.__setattr__(self, "activity", activity)
        try:
            object.__setattr__(
                self, "route", tuple((float(east), float(north)) for east, north in self.route)
            )
        except TypeError, ValueError:
            raise InputError("Command: route must be pairs of east_m and north_m") from None
        needed = {
            Activity.DRIVE: ("heading_deg",),
            Activity.DRIVE_TO: ("east_m", "north_m"),
            Activity.OBSERVE: ("instrument",),
        }
        for name in (*needed.get(activity, ()), "speed_fraction", "slip_limit", "slot"):
            if getattr(self, name) is None:
                raise InputError(f"Command: {activity.name.lower()} needs {name}")
        if len(self.route) > MAX_WAYPOINTS:
            raise InputError(f"Command: route has {len(self.route)} waypoints; the limit is {MAX_WAYPOINTS}")
        for name in ("east_m", "north_m", "heading_deg"):
            _check(name, getattr(self, name), -_FARTHEST_M, _FARTHEST_M)
        for name in ("blind", "reverse"):
            if getattr(self, name) not in (True, False):
                raise InputError(f"Command: {name} must be True or False, not {getattr(self, name)!r}")
        for east_m, north_m in self.route:
            _check("route", abs(east_m) + abs(north_m), 0, _FARTHEST_M)
        _check("speed_fraction", self.speed_fraction, 0, 1)
        _check("slip_limit", self.slip_limit, 0, 1)
        _check("step_s", self.step_s, BEAT_S / 2, math.ceil(STEP_S))
        _check("target", self.target, 0, 1e6, whole=True)
        _check("slot", self.slot, 0, TARGET_SLOTS - 1, whole=True)
        if not isinstance(self.instrument, str):
            _check("instrument", self.instrument, 0, 1e6, whole=True)

    @classmethod
    def drive(cls, heading_deg: float, **how: Any) -> Self:
        """Face this way, clockwise from north, and go."""
        return cls(Activity.DRIVE, heading_deg=heading_deg, **how)

    @classmethod
    def drive_to(cls, east_m: float, north_m: float, **how: Any) -> Self:
        """Find a route on the orbital map and follow it."""
        return cls(Activity.DRIVE_TO, east_m=east_m, north_m=north_m, **how)

    @classmethod
    def drive_to_target(cls, target: int | None = None, **how: Any) -> Self:
        return cls(Activity.DRIVE_TO_TARGET, target=target, **how)

    @classmethod
    def follow(cls, route: Iterable[Iterable[float]], **how: Any) -> Self:
        """Pass through these (east_m, north_m) waypoints in turn."""
        return cls(Activity.FOLLOW_ROUTE, route=route, **how)  # type: ignore[arg-type]

    @classmethod
    def observe(cls, instrument: str | int, target: int | None = None, **how: Any) -> Self:
        return cls(Activity.OBSERVE, instrument=instrument, target=target, **how)

    @staticmethod
    def from_action(action: int) -> Command:
        return _ACTION_COMMANDS[checked_action(action)]

    def pack_into(self, orders: Array, rover: Rover | None) -> None:
        """Into an array of one."""
        instrument = self.instrument or 0
        if isinstance(instrument, str):
            names = [each.name for each in rover.instruments] if rover else []
            instrument = (
                names.index(plain_word(instrument)) if plain_word(instrument) in names else MAX_INSTRUMENTS
            )
        heading = math.radians(self.heading_deg or 0)
        route = np.zeros((2, MAX_WAYPOINTS), np.float32)
        route.T[: len(self.route)] = self.route or 0
        orders[0] = (  # assigning to a slice would fill the padding from uninitialised memory
            self.activity,
            max(round(self.step_s / BEAT_S), 1) if self.step_s else 0,
            -1 if self.target is None else self.target,
            self.slot,
            instrument,
            self.east_m or 0,
            self.north_m or 0,
            (
                math.sin(heading),
                math.cos(heading),
                self.speed_fraction,
                self.slip_limit,
                self.blind,
                self.reverse,
            ),
            len(self.route),
            *route,
        )


def _check(name: str, value: Any, low: float, high: float, whole: bool = False) -> None:
    kinds = (int, np.integer) if whole else (int, float, np.integer, np.floating)
    if value is not None and not (isinstance(value, kinds) and low <= value <= high):
        raise InputError(
            f"Command: {name} must be a {'whole ' * whole}number from {low:g} to {high:g}, not {value!r}"
        )


def checked_action(action: Any) -> int:
    if isinstance(action, Activity) and action > Activity.FOLLOW_ROUTE:
        raise InputError(f"{action.name} needs arguments; make a Command of it")
    try:
        number = action.__index__()
    except AttributeError, TypeError:
        number = -1
    if not 0 <= number < ACTIONS or isinstance(action, bool):
        raise InputError(f"expected a Command, or an action from 0 to {ACTIONS - 1}, not {action!r:.80}")
    return number


_ACTION_COMMANDS = (
    *(Command(Activity(number)) for number in range(Action.TARGET_0)),
    *(Command.drive_to_target(slot=slot) for slot in range(TARGET_SLOTS)),
    *(Command.drive(heading_deg) for heading_deg in range(0, 360, 45)),
    *(Command.observe(index) for index in range(MAX_INSTRUMENTS)),
)
ACTION_OF = {command: Action(number) for number, command in enumerate(_ACTION_COMMANDS)}


def order_table(spare: int) -> Array:
    """An order for each action, then `spare` empty ones."""
    orders = records(Order, ACTIONS + spare)
    for action, command in enumerate(_ACTION_COMMANDS):
        command.pack_into(orders[action : action + 1], None)
    return orders

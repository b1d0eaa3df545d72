"""Constraints as users write them, and the defaults that a rover's own file gives."""

import math
from collections.abc import Sequence
from enum import IntEnum
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from rover_sim.toolkit import (
    ELECTRONICS,
    FLAT_SLICES,
    Activity,
    Array,
    Level,
    Record,
    Referable,
    Rover,
    Spec,
    Word,
    choice,
    number,
    records,
    validate,
)

MAX_CONSTRAINTS = 32


class Derived(IntEnum):
    """Quantities that are worked out during a rollout. Any single-number reading can be constrained too."""

    NIGHT_RESERVE = 0  # battery beyond what heating through the rest of the night could need, as a share
    CRITICAL_LATE = 1  # critical products still owed within the margin of the deadline
    UNREMEDIED = 2  # 1 for doing anything else while a known remedy waits
    BLIND_HAZARD = 3  # the local map's worst hazard under a blind drive; 1 beyond the cameras' range
    STALLED = 4  # 1 for moving cold actuators
    DROPPED_SCIENCE = 5  # value lost from full storage in the step
    RISKY_RELAY = 6  # 1 for a relay that an unflagged radio fault could delay past the deadline


QUANTITIES = [each.name.lower() for each in Derived] + [
    name for name, part in FLAT_SLICES.items() if part.stop - part.start == 1
]
_ACTIVITIES = [activity.name.lower() for activity in Activity]


class Constraint(Spec):
    """A name that a default has changes that default."""

    name: Word
    level: Annotated[str, choice(*(level.name.lower() for level in Level))] | None = None
    quantity: Annotated[str, choice(*QUANTITIES)] | None = None
    at_least: float | None = number(None)
    at_most: float | None = number(None)
    per: float | None = number(None, gt=0, about="The excess that counts as one violation, within its level.")
    during: list[Annotated[str, choice(*_ACTIVITIES)]] | None = Field(
        None, description="Only in these activities."
    )
    enabled: bool = True

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        if self.at_least is not None and self.at_most is not None and self.at_least > self.at_most:
            raise ValueError(f"at_least: {self.at_least:g} is above at_most, {self.at_most:g}")
        return self


class Constraints(Referable):
    night_heater_share: float = number(0.37, ge=0, le=2, about="Of the electronics' heater, held in reserve.")
    deadline_margin_h: float = number(2, ge=0, le=100)
    relay_doubt_h: float = number(27, ge=0, le=100, about="How long a faulty radio's relays may take.")
    constraints: list[Constraint] = Field([], max_length=MAX_CONSTRAINTS // 2)

    @model_validator(mode="after")
    def _complete(self) -> Self:
        names = [each.name for each in self.constraints]
        for each in self.constraints:
            if names.count(each.name) > 1:
                raise ValueError(f"two constraints are named {each.name}")
            if each.name not in _DEFAULT_NAMES and not (
                each.level and each.quantity and (each.at_least, each.at_most) != (None, None)
            ):
                raise ValueError(
                    f"{each.name} needs a level, a quantity, and at_least or at_most,"
                    f" unless it is one of {', '.join(_DEFAULT_NAMES)}"
                )
        return self

    def for_rover(self, rover: Rover) -> list[Constraint]:
        merged = {each.name: each for each in defaults(rover)}
        for each in self.constraints:
            fields = merged.get(each.name, each).model_dump() | each.model_dump(exclude_none=True)
            merged[each.name] = validate(Constraint, fields, f"constraint {each.name}, on {rover.name}")
        return list(merged.values())


def defaults(rover: Rover) -> list[Constraint]:
    electronics = rover.thermal[ELECTRONICS]
    coldest_c = None if electronics.fatal_low_c is None else electronics.fatal_low_c + 4
    rows: list[tuple[str, str, str, float | None, float | None, float]] = [
        ("battery", "survival", "battery_fraction", rover.battery.reserve_fraction / 2, None, 0.05),
        ("temperature", "survival", "electronics_c", coldest_c, electronics.high_limit_c, 3),
        ("tilt", "survival", "tilt_deg", None, rover.body.tilt_limit_deg, 5),
        ("sinkage", "survival", "sinkage", None, 0.6, 0.2),
        ("critical_data", "mission", "critical_late", None, 0, 0.01),
        ("relay_delay", "mission", "risky_relay", None, 0, 1),
        ("night_reserve", "mission", "night_reserve", 0, None, 0.1),
        ("known_faults", "mission", "unremedied", None, 0, 0.2),
        ("contact", "mission", "silent_h", None, 49, 24),
        ("blind_driving", "mission", "blind_hazard", None, 0.9, 0.01),
        ("cold_actuators", "mission", "stalled", None, 0, 1),
        ("storage", "science", "dropped_science", None, 0, 1),
    ]
    fields = ("name", "level", "quantity", "at_least", "at_most", "per")
    return [Constraint.model_validate(dict(zip(fields, row, strict=True))) for row in rows]


_DEFAULT_NAMES = [each.name for each in defaults(Rover.load("solar"))]


class Rule(Record):
    level: int
    source: int  # a place in the readings; or, if negative, ~Derived
    low: float
    high: float
    weight: float
    activities: int  # bits


class Rules(Record):
    """The constraints for one rover, as kernels read them."""

    night_heater_share: float
    deadline_margin_h: float
    relay_doubt_h: float
    count: int
    rules: Annotated[list[Rule], MAX_CONSTRAINTS]


def load_constraints(given: str | Path | dict[str, Any] | Sequence[Any] | Constraints | None) -> Constraints:
    if isinstance(given, list | tuple):
        given = {"constraints": given}
    return Constraints.load({} if given is None else given)


def pack(settings: Constraints, rovers: Sequence[Rover]) -> Array:
    packed = records(Rules, len(rovers))
    for rules, rover in zip(packed, rovers, strict=True):
        listed = settings.for_rover(rover)
        rules.night_heater_share = settings.night_heater_share
        rules.deadline_margin_h = settings.deadline_margin_h
        rules.relay_doubt_h = settings.relay_doubt_h
        rules.count = len(listed)
        for index, each in enumerate(listed):
            quantity = str(each.quantity)
            rules.rules[index] = (
                Level[str(each.level).upper()],
                FLAT_SLICES[quantity].start if quantity in FLAT_SLICES else ~Derived[quantity.upper()].value,
                -math.inf if each.at_least is None else each.at_least,
                math.inf if each.at_most is None else each.at_most,
                1 / (each.per or 1),
                each.enabled * sum({1 << _ACTIVITIES.index(name) for name in each.during or _ACTIVITIES}),
            )
    return packed

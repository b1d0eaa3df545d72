"""The terms as a user gives them."""

from typing import Any

from pydantic import Field

from autonomy.copilot.situations import SCALES
from rover_sim import InputError
from rover_sim.toolkit import Spec, validate


class Asked(Spec):
    penalty: float | None = Field(default=None, ge=0, le=SCALES.most_penalty)
    budget: int | None = Field(default=None, ge=0, le=10**9)
    rate: float | None = Field(default=None, gt=0, lt=1)
    tolerance: float | None = Field(default=None, ge=0, le=1)


def asked_terms(source: str, **given: Any) -> Asked:
    asked = validate(Asked, {name: value for name, value in given.items() if value is not None}, source)
    if sum(each is not None for each in (asked.penalty, asked.rate, asked.tolerance)) > 1:
        raise InputError(f"{source}: give only one of penalty, rate and tolerance")
    return asked

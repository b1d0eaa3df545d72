"""Anomalies as files give them: timed effects on named rover parameters, a storm, or both."""

import math
from collections.abc import Iterable
from fnmatch import filter as matching
from functools import cache
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from rover_sim.core.errors import suggest
from rover_sim.core.layout import view_as
from rover_sim.core.references import Referable
from rover_sim.core.spec import Parameter, Spec, Word, choice, number
from rover_sim.mars.dust import MAX_TAU
from rover_sim.mission.command import REMEDIES
from rover_sim.mission.faults import MAX_KIND_EFFECTS, Operation
from rover_sim.mission.readings import FAULT_FLAGS
from rover_sim.rover.spec import Rover

_REMEDY_NAMES = [remedy.name.lower() for remedy in REMEDIES]
Remedy = Annotated[str, choice(*_REMEDY_NAMES)]
# Only the rated rover's values of these are ever read, so an effect on one would do nothing.
_FIXED = (
    "radio.relays.*",
    "thermal.*.start_c",
    "battery.reserve_fraction",
    "storage.health_report_mbit",
    "mobility.wheel_width_m",
    "arm.reach_m",
    "instruments.*.range_m",
)


class Amount(Spec):
    """`base` plus `per_severity` times the severity; a bare number is the base."""

    base: float = number(0)
    per_severity: float = number(0)
    times: Word | None = Field(None, description="A parameter whose rated value multiplies the amount.")

    @model_validator(mode="before")
    @classmethod
    def _bare_number(cls, given: Any) -> Any:
        return {"base": given} if isinstance(given, int | float | str) else given


class Effect(Spec):
    parameter: Word = Field(description="A dotted name from the rover's file; * matches several.")
    scale: Amount | None = None
    add: Amount | None = None
    set: Amount | None = None
    after_h: float = number(0, ge=0, about="From the anomaly's onset.")
    duration_h: float | None = number(None, gt=0)
    cleared_by: Remedy | None = None

    @model_validator(mode="after")
    def _one_operation(self) -> Self:
        if [self.scale, self.add, self.set].count(None) != 2:
            raise ValueError("needs exactly one of scale, add and set")
        if self.scale and self.scale.base == 0 and self.scale.per_severity < 0:
            raise ValueError("scale is negative at every severity; to weaken a parameter, add base: 1")
        return self


class StormShape(Spec):
    sunlight_loss: Amount = Field(description="The share of a sol's sunlight that is gone at the peak.")
    rise_h: float = number(gt=0)
    decay_h: float = number(gt=0)


class AnomalyKind(Referable):
    shipped_in: ClassVar[str] = "assets/anomalies"

    name: Word
    description: str = ""
    reported_as: Annotated[str, choice(*FAULT_FLAGS)] | None = Field(
        None, validate_default=True, description="The flag it raises."
    )
    duration_h: float | None = number(None, gt=0, about="Without one, it lasts until it is cleared.")
    detection_delay_h: float = number(1, ge=0)
    cleared_by: Remedy | None = Field(None, description="For the effects that name no command of their own.")
    effects: list[Effect] = Field([], max_length=MAX_KIND_EFFECTS)
    storm: StormShape | None = None

    @field_validator("reported_as")
    @classmethod
    def _own_flag(cls, flag: str | None, info: ValidationInfo) -> str | None:
        """Spelt out, so that a kind which extends this one raises the same flag."""
        return flag or (info.data["name"] if info.data.get("name") in FAULT_FLAGS else None)

    @model_validator(mode="after")
    def _does_something(self) -> Self:
        if not self.effects and not self.storm:
            raise ValueError("needs effects or a storm")
        return self

    def rules(self, rover: Rover) -> list[tuple[Any, ...]]:
        """The effects on this rover, laid out as `EffectRule`. Raises ValueError if one cannot apply."""
        rules = []
        for effect in self.effects:
            operation = next(each for each in Operation if getattr(effect, each.name.lower()) is not None)
            amount: Amount = getattr(effect, operation.name.lower())
            unit = 1.0
            if amount.times:
                if amount.times not in rover.named_parameters:
                    raise self._lacking(amount.times, rover.named_parameters)
                unit = view_as(rover.packed[0], float)[rover.named_parameters[amount.times].word]
            if math.isnan(unit):
                raise ValueError(f"{self.name} scales by {amount.times}, which this rover leaves unset")
            remedy = effect.cleared_by or self.cleared_by
            timing = (
                effect.after_h,
                effect.duration_h or math.inf,
                _REMEDY_NAMES.index(remedy) if remedy else -1,
            )
            for parameter in self._parameters(rover, effect.parameter):
                change = parameter.word, operation, parameter.low, parameter.high
                rules.append((change, amount.base * unit, amount.per_severity * unit, *timing))
        if len(rules) > MAX_KIND_EFFECTS:
            raise ValueError(f"{self.name} changes {len(rules)} parameters; the limit is {MAX_KIND_EFFECTS}")
        return rules

    def _parameters(self, rover: Rover, pattern: str) -> list[Parameter]:
        known = changeable_parameters(rover)
        names = matching(known, pattern)
        if not names and matching(rover.named_parameters, pattern):
            raise ValueError(f"{self.name} acts on {pattern}, which cannot change during a mission")
        if not names and not (pattern.startswith("instruments.*") and not rover.instruments):
            raise self._lacking(pattern, known)
        return [rover.named_parameters[name] for name in names]

    def _lacking(self, name: str, known: Iterable[str]) -> ValueError:
        return ValueError(f"{self.name} needs {name}, which this rover lacks; {suggest(name, known)}")

    def pack_for(self, rover: Rover, kind: Any) -> None:
        kind.flag = FAULT_FLAGS.index(self.reported_as or "other")
        kind.duration_h, kind.detection_delay_h = self.duration_h or math.inf, self.detection_delay_h
        if self.storm:
            kind.is_storm, kind.rise_h, kind.decay_h = True, self.storm.rise_h, self.storm.decay_h
            kind.loss_base = self.storm.sunlight_loss.base
            kind.loss_per_severity = self.storm.sunlight_loss.per_severity
        rules = self.rules(rover)
        kind.rule_count = len(rules)
        for index, rule in enumerate(rules):
            kind.rules[index] = rule


def changeable_parameters(rover: Rover) -> list[str]:
    return [name for name in rover.named_parameters if not _is_fixed(name)]


@cache
def _is_fixed(name: str) -> bool:
    return any(matching([name], pattern) for pattern in _FIXED)


class Anomaly(Spec):
    """One occurrence. What it leaves out comes from its kind."""

    kind: AnomalyKind
    at_h: float = number(ge=0, about="Hours from the start.")
    severity: float = number(0.6, ge=0, le=1)
    duration_h: float | None = number(None, gt=0, about="For a storm, from onset until it starts to fade.")
    detection_delay_h: float | None = number(None, ge=0)
    peak_tau: float | None = number(None, gt=0, le=MAX_TAU, about="A storm's opacity, in place of severity.")
    rise_h: float | None = number(None, gt=0)
    decay_h: float | None = number(None, gt=0)

    @model_validator(mode="after")
    def _storm_settings(self) -> Self:
        for name in ("peak_tau", "rise_h", "decay_h"):
            if getattr(self, name) is not None and not self.kind.storm:
                raise ValueError(f"{name} is for storms, and {self.kind.name} is not one")
        return self

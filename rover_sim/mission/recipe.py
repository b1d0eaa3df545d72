"""A recipe: the ranges and weights that scenarios are drawn from."""

from typing import Annotated, Any, ClassVar, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from rover_sim.core.documents import validate
from rover_sim.core.references import Referable
from rover_sim.core.spec import Spec, number
from rover_sim.mars.clock import SOL_H
from rover_sim.mission.anomalies import AnomalyKind
from rover_sim.mission.readings import ANOMALY_KINDS
from rover_sim.mission.scenario import MAX_SEED
from rover_sim.rover.instruments import MAX_TARGETS
from rover_sim.rover.spec import Rover
from rover_sim.terrain.site import Site

MAX_CHOICES = 32
MAX_TOGETHER = 4
MAX_RECIPE_SOLS = 30
TRAINING_TERRAIN_SEED = 1_000_000  # the shipped suites lie on other terrain


class Span(Spec):
    """Drawn evenly. Written `[low, high]`, or as one number."""

    low: float = number()
    high: float = number()

    @model_validator(mode="before")
    @classmethod
    def _pair(cls, given: Any) -> Any:
        if isinstance(given, list | tuple) and len(given) != 2:
            raise ValueError("should be [low, high], or one number")
        if isinstance(given, list | tuple):
            return {"low": given[0], "high": given[1]}
        return {"low": given, "high": given} if isinstance(given, int | float | str) else given


def _span(low: float, high: float, about: str | None = None) -> Any:
    return Field(Span(low=low, high=high), description=about)


def _choices(default: Any) -> Any:
    return Field(default, min_length=1, max_length=MAX_CHOICES)


def _weighted(key: str) -> BeforeValidator:
    """Accepts `a`, `{a: 3, b: 1}`, `{key: a, weight: 3}`, an inline definition, and lists of those."""

    def choices_in(given: Any) -> list[Any]:
        if isinstance(given, _Choice) or (isinstance(given, dict) and key in given):
            return [given]
        if not isinstance(given, dict) or given.keys() & {"name", "extends", "terrain", "latitude_deg"}:
            return [{key: given}]
        return [
            {key: choice} | (settings if isinstance(settings, dict) else {"weight": settings})
            for choice, settings in given.items()
        ]

    def listed(given: Any) -> list[Any]:
        items = given if isinstance(given, list | tuple) else [given]
        return [choice for item in items for choice in choices_in(item)]

    return BeforeValidator(listed)


class _Choice(Spec):
    weight: float = number(1, ge=0)


class RoverChoice(_Choice):
    rover: Rover


class SiteChoice(_Choice):
    site: Site


class CountChoice(_Choice):
    count: int = Field(ge=0, le=MAX_TOGETHER)


class AnomalyChoice(_Choice):
    kind: AnomalyKind
    severity: Span | None = Field(None, description="In place of the recipe's.")
    duration_h: Span | None = Field(None, description="In place of the kind's own.")


_BOUNDS = {
    "ls_deg": (0, 360),
    "critical_targets": (0, MAX_TARGETS),
    "severity": (0, 1),
    "onset_h": (0, MAX_RECIPE_SOLS * SOL_H),
    "deadline_after_h": (1, MAX_RECIPE_SOLS * SOL_H),
    "detection_delay_scale": (0, 100),
    "battery_fraction": (0.01, 1),
    "dust_factor": (0.01, 1),
}


class Recipe(Referable):
    shipped_in: ClassVar[str] = "scenarios/recipes"
    model_config = {"validate_default": True}  # noqa: RUF012

    name: str = "default"
    description: str = ""
    rovers: Annotated[list[RoverChoice], _weighted("rover")] = _choices("solar")
    sites: Annotated[list[SiteChoice], _weighted("site")] = _choices(("meridiani", "gusev", "gale", "jezero"))
    tiles: int = Field(
        64, ge=1, le=1024, description="Shared evenly among the sites; a terrain file makes one."
    )
    terrain_seed: int = Field(
        TRAINING_TERRAIN_SEED, ge=0, le=MAX_SEED // 2, description="Of each site's first tile."
    )
    ls_deg: Span = _span(0, 360, "The season at the start. [330, 30] wraps round.")
    sols: float = number(5, ge=0.25, le=MAX_RECIPE_SOLS)
    targets: int | None = Field(None, ge=0, le=MAX_TARGETS)
    critical_targets: Span = _span(0, 3, "How many targets owe Earth one instrument's product.")
    battery_fraction: Span = _span(0.5, 0.9)
    dust_factor: Span = _span(0.6, 0.95)

    anomalies: Annotated[list[AnomalyChoice], _weighted("kind")] = _choices(ANOMALY_KINDS)
    anomaly_count: Annotated[list[CountChoice], _weighted("count")] = _choices({1: 0.8, 2: 0.2})
    severity: Span = _span(0.3, 0.9)
    onset_h: Span | None = Field(None, description="By default, from 1 h to 40 % of the mission.")
    deadline_after_h: Span = _span(12, 84, "From the last onset, and no later than the end.")
    detection_delay_scale: Span = _span(0.5, 1.5, "Times each kind's own delay.")
    critical_share: float = number(0.7, ge=0, le=1, about="Of a generated set; the rest is benign.")
    natural_hazards: bool = Field(
        False,
        description="With no anomaly, a scenario is critical if the nominal plan embeds in sand.",
    )

    @model_validator(mode="wrap")
    @classmethod
    def _own_description(cls, given: Any, handler: Any) -> Any:
        """Reports print it, and the base's would be untrue of a recipe that draws other things."""
        if isinstance(given, dict) and given.keys() - {"extends", "name", "terrain_seed"}:
            given = {"description": ""} | given
        return handler(given)

    @field_validator("rovers", "sites", "anomalies", "anomaly_count")
    @classmethod
    def _some_weight(cls, choices: list[Any]) -> list[Any]:
        if not any(choice.weight for choice in choices):
            raise ValueError("needs a weight above 0")
        return choices

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        spans = [(name, getattr(self, name), *bounds) for name, bounds in _BOUNDS.items()]
        for index, choice in enumerate(self.anomalies):
            spans.append((f"anomalies[{index}].severity", choice.severity, 0, 1))
            spans.append((f"anomalies[{index}].duration_h", choice.duration_h, 0.01, 1e6))
            for each in self.rovers:
                choice.kind.rules(each.rover)
        for name, span, low, high in spans:
            if span and not (low <= span.low <= high and low <= span.high <= high):
                raise ValueError(
                    f"{name}: should lie within {low:g} to {high:g}, not {span.low:g} to {span.high:g}"
                )
            if span and span.low > span.high and name != "ls_deg":
                raise ValueError(f"{name}: its low end is above its high end")
        if self.critical_targets.low % 1 or self.critical_targets.high % 1:
            raise ValueError("critical_targets: should be whole numbers, as it counts targets")
        fewest = min(choice.count for choice in self.anomaly_count if choice.weight)
        if fewest > (kinds := sum(choice.weight > 0 for choice in self.anomalies)):
            raise ValueError(
                f"anomaly_count: {fewest} at once needs {fewest} different kinds, and anomalies has {kinds}"
            )
        if self.onsets_h.high >= self.sols * SOL_H:
            raise ValueError(
                f"onset_h: {self.onsets_h.high:g} is not before the end at {self.sols * SOL_H:.1f} h"
            )
        return self

    def changed(self, **changes: Any) -> Recipe:
        """A validated copy with these fields replaced."""
        return validate(Recipe, dict(self) | changes, f"recipe {self.name}")

    @property
    def onsets_h(self) -> Span:
        return self.onset_h or Span(low=1, high=0.4 * self.sols * SOL_H)

"""Scripted operators. They stand in for a person, and are no model of any real one."""

from collections.abc import Collection
from typing import ClassVar

import numpy as np

from autonomy.preferences.conduct import Conduct
from autonomy.preferences.values import Values
from rover_sim import InputError
from rover_sim.toolkit import Referable, number, suggest


class Operator(Referable):
    """Puts survival first and recovery second. Then it weighs science against margins, in science a sol."""

    shipped_in: ClassVar[str] = "assets/operators"

    name: str = "unnamed"
    description: str = ""
    values: Values = Values()
    comfortable_battery: float = number(0.25, ge=0, le=1)
    battery_cost: float = number(5, ge=0, about="For each whole battery that the lowest charge falls short.")
    waiting_cost: float = number(2, ge=0, about="For critical data that waits all mission.")
    driving_cost: float = number(0, ge=0, about="For 100 m a sol.")
    indifference: float = number(0.05, ge=0, about="A smaller difference is a tie.")
    slip_rate: float = number(0.02, ge=0, le=0.5, about="How often it picks the other flight by mistake.")

    @property
    def signature(self) -> str:
        return f"scripted: {self.name}"

    def check_against(self, instruments: Collection[str]) -> None:
        """A taste for an instrument that no rover carries would silently count for nothing."""
        for name in self.values.instruments:
            if name not in instruments:
                raise InputError(
                    f"operator {self.name}: values.instruments: no rover here has {name};"
                    f" {suggest(name, sorted(instruments))}"
                )

    def _merit(self, conduct: Conduct) -> float:
        measures, values = conduct.measures, self.values
        kinds = np.array([values.instruments.get(name, 1.0) for name in conduct.instruments])
        return float(
            (conduct.science_per_sol * kinds * values.of_circumstances(conduct.circumstances)).sum()
            - self.battery_cost * max(self.comfortable_battery - measures.lowest_battery_fraction, 0)
            - self.waiting_cost * measures.waiting_share
            - self.driving_cost * measures.driven_m_per_sol / 100
        )

    def choose(self, left: Conduct, right: Conduct, rng: np.random.Generator) -> str:
        """`left`, `right` or `tie`."""
        lead = self._merit(left) - self._merit(right)
        outcomes = [(each.measures.survived, each.measures.recovered) for each in (left, right)]
        if outcomes[0] == outcomes[1] and abs(lead) <= self.indifference:
            return "tie"
        is_left = (outcomes[0], lead) > (outcomes[1], 0)
        return "left" if is_left != (rng.random() < self.slip_rate) else "right"

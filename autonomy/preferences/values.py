"""The geological value model: what a product is worth to an operator, as a factor on its rated value."""

from typing import Any, NamedTuple

import numpy as np
from pydantic import Field, PositiveFloat

from autonomy.learning.fields import SOL_H, Phase, field, in_recovery, phase_of
from rover_sim.toolkit import ACTIONS, FLAT_SLICES, Action, Array, Rover, Spec, Word, number

INSTRUMENT_SLOTS = ACTIONS - Action.INSTRUMENT_0
MOST_PENALTY, LEAST_DISCOUNT, MOST_COST_EXPONENT = 0.9, 0.3, 2.0
# Factors are 1 in usual circumstances, so that a taste shifts the choice of science and not its amount.
_USUAL_DELAY_SOLS, _USUAL_BATTERY = 0.25, 0.7
_LEAST_BATTERY = 0.2  # a floor under the divisor
_LEANING = 2.0  # logits towards an instrument, for each e-fold in its factor


class Circumstances(NamedTuple):
    phase: Any
    recovering: Any
    delay_sols: Any  # until the next pass, beyond the usual
    cost: Any  # of energy, which grows dearer as the battery empties


def circumstances_of(flat: Array) -> Circumstances:
    return Circumstances(
        phase_of(flat),
        in_recovery(flat).astype(np.float32),
        np.clip(field(flat, "pass_in_h")[..., 0] / SOL_H, 0, 2) - _USUAL_DELAY_SOLS,
        _USUAL_BATTERY / np.maximum(field(flat, "battery_fraction"), _LEAST_BATTERY),
    )


def factor(
    when: Circumstances, phases: Any, recovery_penalty: Any, discount_per_sol: Any, cost_exponent: Any
) -> Any:
    """For arrays and tensors alike."""
    timing = phases[when.phase] * discount_per_sol**when.delay_sols
    return timing * (1 - recovery_penalty * when.recovering) / when.cost**cost_exponent


class Values(Spec):
    instruments: dict[Word, PositiveFloat] = Field(default={}, description="1 for any that is not named.")
    phases: list[PositiveFloat] = Field(
        default=[1.0] * len(Phase), min_length=len(Phase), max_length=len(Phase)
    )
    recovery_penalty: float = number(0, ge=0, le=MOST_PENALTY)
    discount_per_sol: float = number(1, ge=LEAST_DISCOUNT, le=1)
    cost_exponent: float = number(0, ge=0, le=MOST_COST_EXPONENT)

    def of_instruments(self, rover: Rover) -> list[float]:
        """For each slot."""
        factors = [self.instruments.get(each.name, 1.0) for each in rover.instruments]
        return factors + [1.0] * (INSTRUMENT_SLOTS - len(factors))

    def of_circumstances(self, when: Circumstances) -> Array:
        return factor(
            when, np.array(self.phases), self.recovery_penalty, self.discount_per_sol, self.cost_exponent
        )


def revalued(flat: Array, values: Values, of_instruments: Array) -> tuple[Array, Array]:
    """Observations with science priced as the operator prices it, and logits to add to each action.

    A critical product keeps its price, since no taste outranks the mission.
    """
    now = values.of_circumstances(circumstances_of(flat))[:, None]
    factors = np.where(field(flat, "instrument_critical") > 0, 1.0, now * of_instruments)
    flat, leaning = flat.copy(), np.zeros((len(flat), ACTIONS), np.float32)
    flat[:, FLAT_SLICES["instrument_value"]] *= factors
    flat[:, FLAT_SLICES["target_value"]] *= np.where(field(flat, "target_critical") > 0, 1.0, now)
    leaning[:, Action.INSTRUMENT_0 :] = _LEANING * np.log(factors)
    return flat, leaning

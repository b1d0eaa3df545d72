"""Dust in the air and on the array: seasons, storms, settling and cleaning."""

import math

import numpy as np

from rover_sim.core.chance import Stream, normal_from, random_bits, uniform
from rover_sim.core.compiled import kernel
from rover_sim.core.layout import Record
from rover_sim.mars.clock import Season
from rover_sim.mars.light import daily_cell_light_wh_m2

MAX_TAU = 12.0
# Medians of Opportunity's 440 nm record (M. Lemmon, NASA PDS) for each 30 degrees of Ls.
_SEASONAL_TAU = np.array([0.68, 0.57, 0.49, 0.48, 0.52, 0.70, 0.74, 0.91, 0.99, 0.82, 0.94, 0.85])
_SOL_TO_SOL_SPREAD = 0.06  # estimate
# Between the 0.28 % and 0.14 % a sol seen on MER (Landis 2004) at tau 0.7; scaling with tau is an estimate.
_SETTLING_PER_SOL_TAU = 0.002 / 0.7
_CLEANINGS_PER_SOL = 0.013  # Opportunity's dust factor rose in 37 of 408 roughly weekly reports
_MOST_CLEANED = 0.4  # share of the dust that one gust removes, at most; estimate
_DIMMING_PER_TAU = 0.335  # in the two-stream model, a tropical sol's light goes as about exp(-this tau)
_SIGHT_LOST_PER_LIGHT_LOST = 0.9 / 0.7  # design choice: a storm that takes 70 % of light takes 90 % of sight


class Storm(Record):
    """Extra opacity that rises smoothly, holds until `fading_h` and then decays."""

    onset_h: float
    rise_h: float
    fading_h: float
    decay_h: float  # e-folding time
    extra_tau: float


@kernel
def seasonal_tau(ls_deg: float) -> float:
    place = (ls_deg / 30 + 11.5) % 12
    before = int(place)
    return _SEASONAL_TAU[before] + (place - before) * (
        _SEASONAL_TAU[(before + 1) % 12] - _SEASONAL_TAU[before]
    )


@kernel
def opacity_wobble(seed: int, sols: float) -> float:
    """A factor near 1 that drifts from sol to sol."""
    sol = int(sols)
    today = normal_from(random_bits(seed, Stream.OPACITY, sol), 0)
    tomorrow = normal_from(random_bits(seed, Stream.OPACITY, sol + 1), 0)
    return 1 + _SOL_TO_SOL_SPREAD * (today + (sols - sol) * (tomorrow - today))


@kernel
def storm_tau(storm: Storm, time_h: float) -> float:
    if time_h <= storm.onset_h:
        return 0.0
    risen = min((min(time_h, storm.fading_h) - storm.onset_h) / storm.rise_h, 1.0)
    tau = storm.extra_tau * risen * risen * (3 - 2 * risen)
    return tau if time_h <= storm.fading_h else tau * math.exp((storm.fading_h - time_h) / storm.decay_h)


@kernel
def tau_leaving(light_share: float, clear_tau: float, latitude_rad: float, season: Season) -> float:
    """The opacity that leaves this share of a sol's light on a level array."""
    clear = daily_cell_light_wh_m2(clear_tau, latitude_rad, season.declination_rad, season.distance_au)
    wanted = max(light_share, 1e-3)
    tau = clear_tau - math.log(wanted) / _DIMMING_PER_TAU
    if clear > 0:
        for _ in range(4):
            light = daily_cell_light_wh_m2(tau, latitude_rad, season.declination_rad, season.distance_au)
            tau += math.log(light / (clear * wanted)) / 0.45  # damped, as a low Sun dims faster
    return min(tau, MAX_TAU)


@kernel
def visibility(extra_tau: float) -> float:
    """The share of their range that cameras keep under dust beyond the season's usual."""
    if extra_tau <= 0:
        return 1.0
    return max(1 - _SIGHT_LOST_PER_LIGHT_LOST * (1 - math.exp(-_DIMMING_PER_TAU * extra_tau)), 0.1)


@kernel
def settled(dust_factor: float, tau: float, sols: float) -> float:
    return dust_factor * (1 - _SETTLING_PER_SOL_TAU * tau * sols)


@kernel
def cleaned(dust_factor: float, seed: int, period: int, sols: float) -> float:
    """The dust factor after any gust in this period of `sols`."""
    gust = uniform(seed, Stream.CLEANING, period) / (_CLEANINGS_PER_SOL * sols)
    return dust_factor + (1 - dust_factor) * _MOST_CLEANED * gust if gust < 1 else dust_factor

"""Mars time and the Sun's place, by the Mars24 algorithm (Allison and McEwen 2000).

Dates are Mars sol dates (`msd`). A mission's clock counts whole beats, so that it never drifts.
"""

import math
from bisect import bisect
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from rover_sim.core.compiled import kernel

SOL_S = 88_775.244
SOL_H = SOL_S / 3600
YEAR_SOLS = 668.5921
STEPS_PER_SOL = 96
STEP_BEATS = 1024
SOL_BEATS = STEPS_PER_SOL * STEP_BEATS
STEP_S = SOL_S / STEPS_PER_SOL
BEAT_S = SOL_S / SOL_BEATS
BEAT_H = BEAT_S / 3600
NEVER = 2**62  # a beat that no mission reaches
SIN_OBLIQUITY = 0.42565

_SOL_DAYS = 1.0274912517
_J2000_MSD = 44_796.0 - 0.0009626 - 4.5 / _SOL_DAYS
_J2000 = datetime(2000, 1, 1, 12, tzinfo=UTC)
# Leap seconds since 1999. Earlier dates use that year's offset, which is 17 s too large for Viking.
_LEAPS = [
    datetime(*month, 1, tzinfo=UTC) for month in ((2006, 1), (2009, 1), (2012, 7), (2015, 7), (2017, 1))
]
# The other planets' pull: amplitude in degrees, period in Julian years, phase in degrees.
_PERTURBERS = (
    (0.0071, 2.2353, 49.409),
    (0.0057, 2.7543, 168.173),
    (0.0039, 1.1177, 191.837),
    (0.0037, 15.7866, 21.736),
    (0.0021, 2.1354, 15.704),
    (0.0020, 2.4694, 95.528),
    (0.0018, 32.8493, 49.095),
)


class Season(NamedTuple):
    ls_deg: float
    equation_of_time_deg: float
    declination_rad: float
    distance_au: float


def _tt_minus_utc(moment: datetime) -> timedelta:
    return timedelta(seconds=64.184 + bisect(_LEAPS, moment))


def msd_at(moment: datetime) -> float:
    return _J2000_MSD + (moment + _tt_minus_utc(moment) - _J2000) / timedelta(days=_SOL_DAYS)


def utc_at(msd: float) -> datetime:
    terrestrial = _J2000 + timedelta(days=days_since_j2000(msd))
    return terrestrial - _tt_minus_utc(terrestrial)


def turns_east(longitude_deg: float) -> float:
    """What a place's local sol is ahead of the Mars sol date."""
    return longitude_deg % 360 / 360


@kernel
def days_since_j2000(msd: float) -> float:
    return (msd - _J2000_MSD) * _SOL_DAYS


@kernel
def beats_in(hours: float) -> int:
    return round(hours / BEAT_H) if hours < 1e12 else NEVER


@kernel
def season_at(msd: float) -> Season:
    days = days_since_j2000(msd)
    anomaly = math.radians(19.3871 + 0.52402073 * days)
    sin_1, cos_1 = math.sin(anomaly), math.cos(anomaly)
    # Multiple angles by recurrence, as each batch restart calls this several times.
    sin_2, cos_2 = 2 * cos_1 * sin_1, 2 * cos_1 * cos_1 - 1
    sin_3, cos_3 = 2 * cos_1 * sin_2 - sin_1, 2 * cos_1 * cos_2 - cos_1
    sin_4, cos_4 = 2 * cos_1 * sin_3 - sin_2, 2 * cos_1 * cos_3 - cos_2
    sin_5 = 2 * cos_1 * sin_4 - sin_3
    centre_deg = (
        (10.691 + 3e-7 * days) * sin_1 + 0.623 * sin_2 + 0.050 * sin_3 + 0.005 * sin_4 + 0.0005 * sin_5
    )
    for amplitude_deg, period_years, phase_deg in _PERTURBERS:
        centre_deg += amplitude_deg * math.cos(math.radians(0.985626 * days / period_years + phase_deg))
    ls_deg = (270.3871 + 0.524038496 * days + centre_deg) % 360
    ls = math.radians(ls_deg)
    sin_ls = math.sin(ls)
    sin_2ls, cos_2ls = 2 * sin_ls * math.cos(ls), 1 - 2 * sin_ls * sin_ls
    return Season(
        ls_deg,
        sin_2ls * (2.861 - 0.071 * 2 * cos_2ls + 0.002 * (4 * cos_2ls * cos_2ls - 1)) - centre_deg,
        math.asin(SIN_OBLIQUITY * sin_ls) + math.radians(0.25) * sin_ls,
        1.52367934 * (1.00436 - 0.09309 * cos_1 - 0.004336 * cos_2 - 0.00031 * cos_3 - 0.00003 * cos_4),
    )


@kernel
def sun_hour_angle_rad(local_sol: float, season: Season) -> float:
    """`local_sol` is the Mars sol date plus the east longitude in turns: its fraction is mean solar time."""
    return 2 * math.pi * (local_sol % 1 - 0.5) + math.radians(season.equation_of_time_deg)


@kernel
def sky_direction(
    sin_latitude: float, cos_latitude: float, sin_dec: float, cos_dec: float, sin_hour: float, cos_hour: float
) -> tuple[float, float, float]:
    """East, north and up components of the direction to a body at this declination and hour angle."""
    return (
        -cos_dec * sin_hour,
        cos_latitude * sin_dec - sin_latitude * cos_dec * cos_hour,
        sin_latitude * sin_dec + cos_latitude * cos_dec * cos_hour,
    )

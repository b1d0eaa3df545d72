"""Slip and sinkage by soil and slope.

Slip is logistic in an effective slope: the pitch, plus angles that stand for loose sand, drag and the rut
that the wheels have dug. Slip digs the rut and progress leaves it, so past about 17 degrees in sand the two
feed each other and the rover embeds.
"""

import math

import numpy as np

from rover_sim.core.compiled import kernel
from rover_sim.rover.spec import Rover

GRAVITY_M_S2 = 3.71
DIGGING_RADII = 0.3  # from this deep, a rover counts as digging in; design choice
EMBEDDED_RADII = 1.5  # sunk this far, the rover is lost; estimate
LOOSE_SAND_DEG = 21.5  # gives Hidden Valley's 77 % slip on level drift of looseness 0.8; estimate
_RUT_DEG_PER_RADIUS = 48.0  # estimate, set so that embedding starts near the 17 degrees seen in tests
_RUT_LENGTH_RADII = 4.0  # estimate
_CLIMB_OUT = 0.012  # wheel radii regained for each metre of wheel travel when backing out; estimate

# Bedrock, cohesive soil, sand. Sand follows Heverly et al. (2013); the other curves are estimates.
_HALF_SLIP_DEG = np.array([27.5, 25.0, 12.9])
_SLIP_WIDTH_DEG = np.array([2.2, 3.6, 3.6])
_LEAST_SLIP = np.array([0.02, 0.04, 0.0])
_DIG_PER_TRAVEL = np.array([0.0, 0.001, 0.0025])  # depth over wheel travel, at full slip; estimates
# Bekker's exponent, and moduli in kN/m^(n+1) and kN/m^(n+2). Sand is Wong's dry sand; cohesive soil lies
# in the range measured by Zhurong; bedrock is an estimate.
_BEKKER = np.array([[1.0, 0.0, 1e6], [0.85, 1.4, 3500.0], [1.1, 0.99, 1528.43]])


@kernel
def slip_ratio(soil: int, effective_slope_deg: float) -> float:
    rise = 1 / (1 + math.exp((_HALF_SLIP_DEG[soil] - effective_slope_deg) / _SLIP_WIDTH_DEG[soil]))
    return _LEAST_SLIP[soil] + (1 - _LEAST_SLIP[soil]) * rise


@kernel
def rut_deg(dug_radii: float) -> float:
    return _RUT_DEG_PER_RADIUS * dug_radii


@kernel
def static_sinkage_radii(rover: Rover, soil: int) -> float:
    """Bekker's sinkage of a rigid wheel under a sixth of the weight."""
    exponent, wheel = _BEKKER[soil, 0], rover.mobility
    stiffness = _BEKKER[soil, 1] + wheel.wheel_width_m * _BEKKER[soil, 2]
    load_kn = rover.body.mass_kg * GRAVITY_M_S2 / 6000
    pressed = 3 * load_kn / ((3 - exponent) * stiffness * math.sqrt(2 * wheel.wheel_radius_m))
    return pressed ** (2 / (2 * exponent + 1)) / wheel.wheel_radius_m


@kernel
def dug_after(dug_radii: float, soil: int, slip: float, wheel_m: float, wheel_radius_m: float) -> float:
    """The rut's depth after this much wheel travel. It is exact for steady slip, whatever the stride."""
    leaving = max(1 - slip, 1e-6) / (_RUT_LENGTH_RADII * wheel_radius_m)
    steady = _DIG_PER_TRAVEL[soil] * slip * slip / (leaving * wheel_radius_m)
    return steady + (dug_radii - steady) * math.exp(-leaving * wheel_m)


@kernel
def dug_after_backing(dug_radii: float, wheel_m: float) -> float:
    return max(dug_radii - _CLIMB_OUT * wheel_m, 0.0)

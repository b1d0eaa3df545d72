"""The timeline: Sun, opacity, temperatures and Earth for each physics tick.

Nothing here depends on the rover, so every controller meets the same weather. Rows are filled a quarter
of a sol at a time as the clock reaches them; a mission that ends early never pays for the rest.
"""

import math
from typing import Annotated

from rover_sim.core.compiled import entry, kernel
from rover_sim.core.layout import F32, Array, Record, copy_record, prefetch, records
from rover_sim.mars import dust
from rover_sim.mars.clock import (
    SOL_H,
    SOL_S,
    STEPS_PER_SOL,
    YEAR_SOLS,
    season_at,
    sky_direction,
    sun_hour_angle_rad,
)
from rover_sim.mars.earth import earth_at
from rover_sim.mars.ground import LAYERS, ZERO_C_K, Atmosphere, Column, air_k, conduct
from rover_sim.mars.light import BROADBAND_SCATTERING, SOLAR_CONSTANT_W_M2, cell_light, two_stream

MAX_STORMS = 8
PERIODS_PER_SOL = 4
SEASONS = 72  # ground temperatures start from the nearest of this many dates in the year
_SPIN_UP_SOLS = 8


class Weather(Record):
    """Conditions in the middle of one tick."""

    sun_east: F32
    sun_north: F32
    sun_up: F32
    beam_w_m2: F32  # facing the Sun, in the solar cells' band
    diffuse_w_m2: F32  # on level ground, in the same band
    sunlight_w_m2: F32  # all light on level ground
    tau: F32
    visibility: F32
    dust_factor: F32
    air_c: F32
    ground_c: F32
    earth_up: F32  # sine of Earth's elevation; -1 in conjunction
    earth_au: F32
    ls_deg: F32


class Climate(Record):
    """Everything that fixes a timeline."""

    seed: int
    latitude_rad: float
    longitude_turns: float
    thermal_inertia: float
    albedo: float
    opacity_scale: float
    atmosphere: Atmosphere
    start_local_sol: float
    ticks_per_sol: int
    steady_tau: float  # NaN follows the seasons
    varies: bool  # False holds the wobble, settling and cleaning still
    dust_factor: float
    column: Column
    storm_count: int
    storms: Annotated[list[dust.Storm], MAX_STORMS]


class Frontier(Record):
    """How far a timeline is filled, and the conditions there."""

    ticks: int
    dust_factor: float
    column: Column


@kernel
def start_msd(climate: Climate) -> float:
    return climate.start_local_sol - climate.longitude_turns


@kernel
def usual_tau(climate: Climate, ls_deg: float) -> float:
    """The opacity with no storm and no wobble."""
    if math.isnan(climate.steady_tau):
        return climate.opacity_scale * dust.seasonal_tau(ls_deg)
    return climate.steady_tau


@kernel
def rewind(frontier: Frontier, climate: Climate) -> None:
    frontier.ticks = 0
    frontier.dust_factor = climate.dust_factor
    copy_record(frontier.column, climate.column)


@kernel
def fill_period(climate: Climate, frontier: Frontier, timeline: Array) -> None:
    """Append a quarter of a sol. The orbits move so little in that time that they are solved once."""
    tick_sols = 1 / climate.ticks_per_sol
    count = climate.ticks_per_sol // PERIODS_PER_SOL
    for tick in range(frontier.ticks, frontier.ticks + count):
        prefetch(timeline, tick)
    middle_sols = (frontier.ticks + count / 2) * tick_sols
    season = season_at(start_msd(climate) + middle_sols)
    earth = earth_at(start_msd(climate) + middle_sols, season)
    top_w_m2 = SOLAR_CONSTANT_W_M2 / season.distance_au**2
    season_tau = climate.opacity_scale * dust.seasonal_tau(season.ls_deg)
    clear_tau = usual_tau(climate, season.ls_deg)
    if climate.varies:
        period = frontier.ticks // count
        frontier.dust_factor = dust.cleaned(frontier.dust_factor, climate.seed, period, 1 / PERIODS_PER_SOL)
    wobbles = climate.varies and math.isnan(climate.steady_tau)

    sin_lat, cos_lat = math.sin(climate.latitude_rad), math.cos(climate.latitude_rad)
    sin_dec, cos_dec = math.sin(season.declination_rad), math.cos(season.declination_rad)
    earth_cos_dec = math.sqrt(1 - earth.sin_declination**2)
    sin_offset, cos_offset = math.sin(earth.east_of_sun_rad), math.cos(earth.east_of_sun_rad)
    sin_turn, cos_turn = math.sin(2 * math.pi * tick_sols), math.cos(2 * math.pi * tick_sols)
    hour_rad = sun_hour_angle_rad(climate.start_local_sol + (frontier.ticks + 0.5) * tick_sols, season)
    sin_hour, cos_hour = math.sin(hour_rad), math.cos(hour_rad)

    for tick in range(frontier.ticks, frontier.ticks + count):
        row = timeline[tick]
        sols = (tick + 0.5) * tick_sols
        extra_tau = 0.0
        for index in range(climate.storm_count):
            extra_tau += dust.storm_tau(climate.storms[index], sols * SOL_H)
        wobble = dust.opacity_wobble(climate.seed, sols) if wobbles else 1.0
        row.tau = min(clear_tau * wobble + extra_tau, dust.MAX_TAU)
        row.visibility = dust.visibility(clear_tau + extra_tau - season_tau)
        if climate.varies:
            frontier.dust_factor = dust.settled(frontier.dust_factor, row.tau, tick_sols)
        row.dust_factor = frontier.dust_factor

        sun = sky_direction(sin_lat, cos_lat, sin_dec, cos_dec, sin_hour, cos_hour)
        row.sun_east, row.sun_north, row.sun_up = sun
        _shine(row, climate, frontier.column, top_w_m2, tick_sols * SOL_S)

        earth_cos_hour = cos_hour * cos_offset + sin_hour * sin_offset
        _, _, earth_up = sky_direction(
            sin_lat, cos_lat, earth.sin_declination, earth_cos_dec, 0.0, earth_cos_hour
        )
        row.earth_up = -1.0 if earth.in_conjunction else earth_up
        row.earth_au = earth.distance_au
        row.ls_deg = season.ls_deg
        sin_hour, cos_hour = (
            sin_hour * cos_turn + cos_hour * sin_turn,
            cos_hour * cos_turn - sin_hour * sin_turn,
        )
    frontier.ticks += count


@kernel
def _shine(row: Weather, climate: Climate, column: Column, top_w_m2: float, tick_s: float) -> None:
    """Light the row, and let that light warm the ground and the sky."""
    tau, sun_up = row.tau + 0.0, row.sun_up + 0.0
    ground_w_m2 = sky_w_m2 = 0.0
    row.beam_w_m2 = row.diffuse_w_m2 = row.sunlight_w_m2 = 0.0
    if sun_up > 0:
        level_w_m2 = top_w_m2 * sun_up
        cells = cell_light(tau, sun_up)
        row.beam_w_m2 = top_w_m2 * cells.beam
        row.diffuse_w_m2 = level_w_m2 * cells.diffuse
        light = two_stream(tau, sun_up, BROADBAND_SCATTERING, climate.albedo)
        row.sunlight_w_m2 = level_w_m2 * (light.beam + light.diffuse)
        ground_w_m2 = row.sunlight_w_m2 * (1 - climate.albedo)
        sky_w_m2 = level_w_m2 * (1 - light.reflected) - ground_w_m2
    conduct(column, climate.atmosphere, climate.thermal_inertia, tau, ground_w_m2, sky_w_m2, tick_s)
    row.ground_c = column.soil_k[0] - ZERO_C_K
    row.air_c = air_k(column, climate.atmosphere) - ZERO_C_K


@kernel
def season_of(local_sol: float) -> int:
    return int(local_sol % YEAR_SOLS / YEAR_SOLS * SEASONS)


def season_sol(season: int) -> int:
    """A sol in the middle of a season, in a recent year."""
    return round((77 + (season + 0.5) / SEASONS) * YEAR_SOLS)


def spin_up(climates: Array) -> tuple[Array, Array]:
    """Repeat each climate's first sol, free of storms, until the ground settles.

    Returns the columns at the start time, and that sol's weather.
    """
    frontiers, timelines = records(Frontier, len(climates)), records(Weather, len(climates), STEPS_PER_SOL)
    _spin_up(climates, records(Climate, 1), frontiers, timelines)
    return frontiers["column"], timelines


@entry
def _spin_up(climates: Array, scratch: Array, frontiers: Array, timelines: Array) -> None:
    calm = scratch[0]
    for index in range(len(climates)):
        copy_record(calm, climates[index])
        calm.varies, calm.storm_count, calm.ticks_per_sol = False, 0, STEPS_PER_SOL
        frontier, timeline = frontiers[index], timelines[index]
        column = frontier.column
        frontier.dust_factor = calm.dust_factor
        column.sky_k = mean_k = 210.0
        for sol in range(_SPIN_UP_SOLS):
            # Deep soil would take weeks to find the surface's mean, so it is put there.
            for layer in range(0 if sol == 0 else LAYERS - 2, LAYERS):
                column.soil_k[layer] = mean_k
            frontier.ticks = 0
            for _ in range(PERIODS_PER_SOL):
                fill_period(calm, frontier, timeline)
            mean_k = ZERO_C_K
            for tick in range(STEPS_PER_SOL):
                mean_k += timeline[tick].ground_c / STEPS_PER_SOL

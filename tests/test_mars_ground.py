"""Ground and air temperature, against closed forms and conservation of heat."""

import itertools
import math
from dataclasses import astuple

import numpy as np
import pytest

from benchmarks.flight_data import EXTREMES
from rover_sim import Command, Mission, forecast, load_scenario
from rover_sim.core.layout import records
from rover_sim.mars.clock import SOL_S, STEP_S
from rover_sim.mars.ground import Atmosphere, Column, conduct
from tests.missions import repeat

EMISSION_W_M2_K4 = 0.95 * 5.670374e-8
FROST_POINT_C = 148 - 273.15


def airless_surface_k(thermal_inertia, sunlight_w_m2, start_k):
    """The surface after each tick's sunlight, under a sky that neither absorbs nor emits."""
    column, sky = records(Column, 1)[0], records(Atmosphere, 1)[0]
    column.soil_k[:], sky.sky_capacity_j_m2_k = start_k, 1
    surface_k = []
    for absorbed_w_m2 in sunlight_w_m2:
        conduct(column, sky, thermal_inertia, 0.0, absorbed_w_m2, 0.0, STEP_S)
        surface_k.append(column.soil_k[0])
    return np.array(surface_k)


def test_steady_sunlight_brings_radiative_equilibrium():
    surface_k = airless_surface_k(60, np.full(96 * 30, 200.0), start_k=200)
    assert surface_k[-1] == pytest.approx((200 / EMISSION_W_M2_K4) ** 0.25, abs=0.05)


@pytest.mark.parametrize("thermal_inertia", [100, 300, 2000])
def test_a_daily_wave_has_the_size_and_lag_that_it_has_on_a_half_space(thermal_inertia):
    mean_k, angles = 220, 2 * np.pi * (np.arange(96 * 12) + 0.5) / 96
    surface_k = airless_surface_k(thermal_inertia, EMISSION_W_M2_K4 * mean_k**4 + np.sin(angles), mean_k)
    wave = 2j * np.mean((surface_k * np.exp(-1j * (angles + np.pi / 96)))[-96:])
    exact = 1 / (4 * EMISSION_W_M2_K4 * mean_k**3 + thermal_inertia * np.sqrt(2j * np.pi / SOL_S))
    # Eight layers, and a tick of 3.75 degrees.
    assert abs(wave) == pytest.approx(abs(exact), rel=0.03)
    assert np.angle(wave, deg=True) == pytest.approx(np.angle(exact, deg=True), abs=3)


def test_over_a_settled_sol_the_ground_radiates_what_it_absorbs():
    sunlight_w_m2 = 450 * np.maximum(np.sin(2 * np.pi * np.arange(96 * 40) / 96), 0)
    surface_k = airless_surface_k(250, sunlight_w_m2, start_k=220)[-96:]
    assert np.mean(EMISSION_W_M2_K4 * surface_k**4) == pytest.approx(sunlight_w_m2.mean(), rel=0.005)


def test_dust_cools_the_day_and_warms_the_night():
    clear, dusty, dark = (forecast("gale", tau=tau) for tau in (0.5, 2, 8))
    assert clear.ground_max_c > dusty.ground_max_c > dark.ground_max_c
    assert clear.ground_min_c < dusty.ground_min_c < dark.ground_min_c


@pytest.mark.parametrize("site", ["meridiani", "gusev", "gale", "jezero"])
def test_each_site_stays_in_the_range_that_rovers_have_met(site):
    """Spirit and Opportunity were built for air from 0 to -97 C, and Curiosity has reported 11 C."""
    for month in range(0, 24, 2):
        sol = forecast(site, date=f"{2019 + month // 12}-{month % 12 + 1:02}-01")
        assert -97 < sol.air_min_c < -60 and -40 < sol.air_max_c < 15
        assert sol.ground_min_c < sol.air_min_c and sol.air_max_c < sol.ground_max_c < 35


def test_polar_night_holds_the_ground_at_the_frost_point():
    sol = forecast({"latitude_deg": 85, "longitude_deg": 0, "thermal_inertia": 150}, date="2018-10-16")
    assert sol.array_wh == sol.daylight_h == 0
    assert (sol.ground_min_c, sol.ground_max_c) == pytest.approx((FROST_POINT_C, FROST_POINT_C), abs=0.01)


def test_the_extremes_of_every_valid_input_give_sane_weather():
    for latitude_deg, tau, inertia, albedo in itertools.product(
        (-89, 0, 60, 89), (0, 12), (30, 2500), (0.05, 0.6)
    ):
        site = {
            "latitude_deg": latitude_deg,
            "longitude_deg": 0,
            "thermal_inertia": inertia,
            "albedo": albedo,
        }
        sol = forecast(site, date="2018-09-16", tau=tau)
        assert all(map(math.isfinite, astuple(sol)))
        # Black ground under a noon Sun at perihelion could reach 62 C.
        assert all(FROST_POINT_C - 0.01 < getattr(sol, name) < 62 for name in EXTREMES)


@pytest.mark.parametrize(("site", "start"), [("gale", "2019-08-01"), ("meridiani", "2018-09-16")])
def test_a_mission_meets_the_weather_of_the_forecast_and_does_not_drift_from_it(site, start):
    mission = Mission(load_scenario({"site": site, "rover": "mmrtg", "start": start, "sols": 40, "tau": 0.6}))
    repeat(mission, Command("sleep"), 96 * 40)
    air_c, ground_c = (mission.telemetry[name][1:].reshape(40, 96) for name in ("air_c", "ground_c"))
    for sol in (0, 39):
        expected = forecast(
            site, date=str(np.datetime64(start) + np.timedelta64(round(sol * 1.0275), "D")), tau=0.6
        )
        met = air_c[sol].max(), air_c[sol].min(), ground_c[sol].max(), ground_c[sol].min()
        assert met == pytest.approx([getattr(expected, name) for name in EXTREMES], abs=1)

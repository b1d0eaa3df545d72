"""Sunlight and dust, against limits, conservation and an independent solution of the same equations."""

import math

import numpy as np
import pytest
from scipy.integrate import solve_bvp

from benchmarks.yard import mission_on, yard
from rover_sim import Command, forecast
from rover_sim.core.layout import records
from rover_sim.mars import dust
from rover_sim.mars.clock import SOL_H, season_at
from rover_sim.mars.light import ASYMMETRY, daily_cell_light_wh_m2, two_stream
from tests.missions import repeat


def random_skies(count):
    """Opacity, cosine of the zenith angle, single-scattering albedo and ground albedo."""
    return np.random.default_rng(0).uniform((0, 0.01, 0.85, 0.05), (12, 1, 0.99, 0.6), (count, 4))


@pytest.mark.parametrize(("tau", "mu", "scattering", "ground"), random_skies(6))
def test_the_closed_form_solves_eddingtons_equations(tau, mu, scattering, ground):
    """In the radiance moments of Shettle and Weinman (1970), which share no algebra with the model."""
    kept = 1 - scattering * ASYMMETRY**2
    depth, albedo, g = kept * tau, (1 - ASYMMETRY**2) * scattering / kept, ASYMMETRY / (1 + ASYMMETRY)
    beam = math.exp(-depth / mu)

    def slopes(at, moments):
        source = 0.75 * albedo * np.exp(-at / mu) / mu
        return np.array(
            [source * g * mu - (1 - albedo * g) * moments[1], source - 3 * (1 - albedo) * moments[0]]
        )

    def down_and_up(moments):
        return moments[0] + 2 / 3 * moments[1], moments[0] - 2 / 3 * moments[1]

    def boundaries(top, bottom):
        down, up = down_and_up(bottom)
        return np.array([down_and_up(top)[0], up - ground * (down + beam)])

    solved = solve_bvp(slopes, boundaries, np.linspace(0, depth, 200), np.zeros((2, 200)), tol=1e-6).y
    expected = beam, down_and_up(solved[:, -1])[0], down_and_up(solved[:, 0])[1]
    assert two_stream(tau, mu, scattering, ground) == pytest.approx(expected, abs=1e-5)


def test_dust_that_only_scatters_loses_no_light():
    for tau, mu, _, ground in random_skies(200):
        light = two_stream(tau, mu, 1 - 1e-9, ground)
        assert light.reflected + (1 - ground) * (light.beam + light.diffuse) == pytest.approx(1, abs=1e-5)


def test_dust_never_makes_light():
    for tau, mu, scattering, ground in random_skies(2000):
        light = two_stream(tau, mu, scattering, ground)
        assert min(light) >= 0
        assert light.reflected + (1 - ground) * (light.beam + light.diffuse) <= 1


def test_a_clear_sky_passes_everything():
    assert two_stream(0.0, 0.4, 0.9, 0.3) == pytest.approx((1, 0, 0.3))


def test_a_clear_equinox_at_the_equator_gets_the_mean_of_a_half_sine():
    assert daily_cell_light_wh_m2(0.0, 0.0, 0.0, 1.0) == pytest.approx(1371 * SOL_H / math.pi, rel=0.005)


def test_energy_falls_all_the_way_to_the_thickest_dust():
    energies_wh = [forecast(tau=tau).array_wh for tau in range(13)]
    assert np.all(np.diff(energies_wh) < 0)
    assert energies_wh[-1] > 0


def stormy_mission(severity, latitude_deg=0.0, start="2018-05-30"):
    storm = {"kind": "dust_storm", "at_h": 0, "rise_h": 1, "severity": severity}
    return mission_on(yard(latitude_deg=latitude_deg), start=start, sols=2, tau=None, anomalies=[storm])


@pytest.mark.parametrize("severity", [0.3, 0.6, 0.9])
@pytest.mark.parametrize(
    ("latitude_deg", "start"), [(-2, "2018-05-30"), (18, "2018-10-20"), (-15, "2018-10-20")]
)
def test_a_storm_takes_sunlight_and_sight_in_proportion_to_its_severity(severity, latitude_deg, start):
    def light_wh_and_sight_m(mission):
        sight_m = repeat(mission, Command("sleep"), 8).camera_range_m
        repeat(mission, Command("sleep"), 96)
        telemetry = mission.telemetry
        return np.sum(np.diff(telemetry["array_wh"])[8:] / telemetry["dust_factor"][8:-1]), sight_m

    calm, stormy = (light_wh_and_sight_m(stormy_mission(each, latitude_deg, start)) for each in (0, severity))
    light_lost, sight_lost = 1 - np.divide(stormy, calm)
    assert light_lost == pytest.approx(0.7 * severity, abs=0.01)
    # Sight follows the opacity alone, and a low Sun loses its light to less dust.
    assert sight_lost == pytest.approx(0.9 * severity, abs=0.04)


def test_a_storm_rises_holds_and_decays():
    storm = records(dust.Storm, 1)[0]
    storm.onset_h, storm.rise_h, storm.fading_h, storm.decay_h, storm.extra_tau = 10, 20, 50, 30, 4
    taus = [dust.storm_tau(storm, time_h) for time_h in (0, 10, 20, 30, 50, 80)]
    assert taus == pytest.approx([0, 0, 2, 4, 4, 4 / math.e])


def test_the_season_has_no_jump_at_the_new_year_or_anywhere():
    taus = [dust.seasonal_tau(season_at(msd).ls_deg) for msd in np.arange(52_000.0, 52_700)]
    assert abs(np.diff(taus)).max() < 0.005


def test_dust_settles_at_the_rate_seen_on_spirit_and_opportunity():
    assert 0.0014 < 1 - dust.settled(1.0, tau=0.7, sols=1.0) < 0.0028


def test_gusts_clean_the_array_about_as_often_as_they_did_opportunitys():
    """Its dust factor rose in 37 of 408 reports, over 3,100 sols."""
    with np.errstate(over="ignore"):  # the hash wraps on purpose
        after = np.array([dust.cleaned(0.5, 7, sol, 1.0) for sol in range(9300)])
    assert np.count_nonzero(after > 0.5) == pytest.approx(3 * 37, rel=0.25)
    assert after.min() == 0.5
    assert after.max() < 1

"""Fit the constants that the code calls fitted, and print them: python -m benchmarks.calibrate

The shipped constants are fitted on all the data. To show how they carry over to sols that they have not
seen, each fit is also made with one Mars year left out, and scored on that year.
"""

import math
import sys
from datetime import UTC, datetime
from unittest import mock

import numpy as np
from scipy.optimize import brentq, least_squares

from benchmarks import flight_data
from benchmarks.flight_data import extremes_c, mars_years, within
from rover_sim.mars import light
from rover_sim.mars.clock import msd_at, season_at
from rover_sim.mars.weather import spin_up
from rover_sim.mission.setups import site_climate
from rover_sim.rover.spec import Rover
from rover_sim.terrain.building import build_terrain
from rover_sim.terrain.geology import slopes_deg
from rover_sim.terrain.site import Site

# First guess, least and most. The bounds keep each constant physical; the albedo's are Gale's from orbit.
GROUND = {"thermal_inertia": (300, 150, 600), "albedo": (0.2, 0.15, 0.25)}
ATMOSPHERE = {
    "gas_infrared_tau": (0.2, 0.05, 0.4),
    "dust_infrared_per_tau": (0.2, 0.05, 0.7),
    "cloud_infrared_tau": (0.2, 0, 0.4),
    "sky_capacity_j_m2_k": (6e4, 1e4, 2e5),
    "downward_share": (0.6, 0.5, 0.7),
    "day_air_lag": (0.2, 0, 0.6),
}
# Each set of data is weighed by the error that is allowed on it.
CLEAR_K, STORM_K = 6, 8
CLEAR_ENERGY, STORM_ENERGY = math.log(1.06), math.log(2)
SLOPE_SEEDS = range(12)


def noon_msd(date):
    return msd_at(datetime.fromisoformat(date).replace(hour=12, tzinfo=UTC))


def net_flux(cells):
    """The model's value for each cell of the published tables."""
    shares = []
    for albedo, tau, zenith_deg, _ in cells.tolist():
        lit = light.two_stream(tau, math.cos(math.radians(zenith_deg)), light.BROADBAND_SCATTERING, albedo)
        shares.append((1 - albedo) * (lit.beam + lit.diffuse))
    return np.array(shares)


def fit_broadband(cells):
    cells = cells[cells.zenith_deg <= 70]  # two streams do not hold for a lower Sun

    def errors(guess):
        with mock.patch.multiple(light, BROADBAND_SCATTERING=guess[0], ASYMMETRY=guess[1]):
            return net_flux(cells) / cells.share - 1

    return least_squares(errors, (0.9, 0.6), bounds=(0.3, 0.99), loss="soft_l1", f_scale=0.01).x


def array_wh(reports, efficiency, scattering):
    latitude_rad = math.radians(Site.load("meridiani").latitude_deg)
    area_m2 = Rover.load("solar").array.area_m2
    seasons = [season_at(noon_msd(date)) for date in reports.date]
    with mock.patch.object(light, "CELL_BAND_SCATTERING", scattering):
        light_wh_m2 = [
            light.daily_cell_light_wh_m2(tau, latitude_rad, season.declination_rad, season.distance_au)
            for tau, season in zip(reports.tau, seasons, strict=True)
        ]
    return area_m2 * efficiency * reports.dust_factor * light_wh_m2


def fit_array(clear, darkest):
    """The array's efficiency, and the single-scattering albedo in its band."""

    def efficiency(scattering):
        return np.median(clear.array_wh / array_wh(clear, 1, scattering))

    def errors(guess):
        fitted = efficiency(guess[0]), guess[0]
        usual, storm = (np.log(array_wh(each, *fitted) / each.array_wh) for each in (clear, darkest))
        return np.append(usual / CLEAR_ENERGY / math.sqrt(len(clear)), storm / STORM_ENERGY)

    scattering = least_squares(errors, [0.9], bounds=(0.8, 0.99), diff_step=1e-4, xtol=1e-4).x[0]
    return efficiency(scattering), scattering


def opportunity_clear_and_darkest():
    """The reports from the storm's rise are left out: the opacity was changing within each sol."""
    reports = flight_data.opportunity_energy()
    return within(reports, 0, flight_data.OPPORTUNITY_STORM_SOL - 1), reports[-1:]


def held_out_energy_errors(clear, darkest):
    """Each clear report's relative error, under constants fitted without its Mars year."""
    errors, years = np.empty(len(clear)), mars_years(clear)
    for year in np.unique(years):
        left_out = clear[years == year]
        errors[years == year] = (
            array_wh(left_out, *fit_array(clear[years != year], darkest)) / left_out.array_wh - 1
        )
    return errors


def gale_climates(sols, tau=math.nan):
    site = Site.load("gale")
    climates = np.repeat(site_climate(site, site.latitude_deg, site.longitude_deg), len(sols))
    climates["start_local_sol"] = np.floor(
        [noon_msd(date) for date in sols.date] + climates["longitude_turns"]
    )
    climates["steady_tau"] = tau
    return climates


def modelled_extremes_c(climates, constants):
    for name, value in constants.items():
        (climates if name in GROUND else climates["atmosphere"])[name] = value
    weather = spin_up(climates)[1]
    air_c, ground_c = weather["air_c"].astype(float), weather["ground_c"].astype(float)
    return np.stack([air_c.max(1), air_c.min(1), ground_c.max(1), ground_c.min(1)], axis=1)


def fit_weather(clear, peak):
    """Gale's ground and the sky, from clear sols at the season's opacity and from the storm's peak."""
    names = [*GROUND, *ATMOSPHERE]
    guess, least, most = np.array([*GROUND.values(), *ATMOSPHERE.values()]).T
    clear = clear[::7]  # neighbouring sols say the same
    usual = gale_climates(clear)
    storms = [gale_climates(peak[::5], tau) for tau in flight_data.GALE_PEAK_TAUS]

    def errors(scaled):
        constants = dict(zip(names, scaled * guess, strict=True))
        usual_k = modelled_extremes_c(usual, constants) - extremes_c(clear)
        storm_k = [modelled_extremes_c(each, constants).mean(0) - extremes_c(peak).mean(0) for each in storms]
        return np.append(
            usual_k / CLEAR_K / math.sqrt(len(clear)), np.array(storm_k) / STORM_K / math.sqrt(len(storms))
        )

    bounds = least / guess, most / guess
    fitted = least_squares(errors, np.ones(len(names)), bounds=bounds, diff_step=2e-3, ftol=1e-5).x * guess
    return dict(zip(names, fitted, strict=True))


def gale_clear_and_peak():
    sols = flight_data.gale_weather()
    return within(sols, 0, flight_data.GALE_STORM_SOL - 1), within(sols, *flight_data.GALE_PEAK_SOLS)


def held_out_weather_errors_k(clear, peak):
    """Each clear sol's errors, under constants fitted without its Mars year."""
    errors_k, years = np.empty((len(clear), len(flight_data.EXTREMES))), mars_years(clear)
    for year in np.unique(years):
        left_out, constants = clear[years == year], fit_weather(clear[years != year], peak)
        errors_k[years == year] = modelled_extremes_c(gale_climates(left_out), constants) - extremes_c(
            left_out
        )
    return errors_k


def generated_slopes_deg(site, seeds):
    """Slopes of generated tiles, averaged to the two-metre pixels of the real ones."""
    slopes = []
    for seed in seeds:
        heights_m = build_terrain(site, seed).cells["height_m"]
        half = len(heights_m) // 2
        slopes.append(slopes_deg(heights_m.reshape(half, 2, half, 2).mean(axis=(1, 3)), 2.0))
    return np.ravel(slopes)


def fit_slope_deg(name):
    real_deg = np.median(slopes_deg(*flight_data.real_tile(name)))

    def error_deg(median_slope_deg):
        site = Site.load({"extends": name, "median_slope_deg": median_slope_deg})
        return np.median(generated_slopes_deg(site, SLOPE_SEEDS)) - real_deg

    return brentq(error_deg, 1, 10, xtol=0.02)


def main():
    if flight_data.ABSENT:
        sys.exit(f"Cannot calibrate: {flight_data.ABSENT}.")
    cells = flight_data.net_flux()
    print(
        "rover_sim/mars/light.py: BROADBAND_SCATTERING {:.3f}, ASYMMETRY {:.3f}".format(*fit_broadband(cells))
    )
    print("  The fits below use the values now in that file; if these differ, put them there and fit again.")

    clear, darkest = opportunity_clear_and_darkest()
    efficiency, scattering = fit_array(clear, darkest)
    print(f"rover_sim/mars/light.py: CELL_BAND_SCATTERING {scattering:.3f}")
    print(f"assets/rovers/solar.yaml: array.efficiency {efficiency:.4f}")
    errors = np.abs(held_out_energy_errors(clear, darkest))
    for year in range(3):
        print(f"  Year {year + 1} held out: median error {np.median(errors[mars_years(clear) == year]):.1%}")

    clear, peak = gale_clear_and_peak()
    constants = fit_weather(clear, peak)
    print("assets/sites/gale.yaml:", ", ".join(f"{name} {constants[name]:.3g}" for name in GROUND))
    print(
        "rover_sim/mars/ground.py: FITTED_ATMOSPHERE",
        tuple(float(f"{constants[name]:.3g}") for name in ATMOSPHERE),
    )
    errors_k = np.abs(held_out_weather_errors_k(clear, peak))
    for year in range(3):
        means_k = zip(flight_data.EXTREMES, errors_k[mars_years(clear) == year].mean(0), strict=True)
        print(
            f"  Year {year + 1} held out: mean error in K,",
            ", ".join(f"{name} {k:.1f}" for name, k in means_k),
        )

    for name in flight_data.REAL_TILES:
        print(f"assets/sites/{name}.yaml: median_slope_deg {fit_slope_deg(name):.1f}")


if __name__ == "__main__":
    main()

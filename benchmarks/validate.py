"""The models beside flight data, as figures and as the plots in docs/img: python -m benchmarks.validate"""

import sys
from typing import NamedTuple

import numpy as np

from benchmarks import calibrate, flight_data, measures, validation_plots
from benchmarks.flight_data import extremes_c, mars_years
from rover_sim.terrain.geology import slopes_deg
from rover_sim.terrain.site import Site

SAND_SLOPES_DEG = np.arange(4, 22)
SHORT_AND_LONG_DRIVE_M = (5, 20)
SEEDS = range(100, 124)  # none of them was used in a fit


class Figure(NamedTuple):
    name: str
    value: str
    target: str = ""
    met: bool = True


def judged(name, value, least, most, style):
    target = f"at most {style.format(most)}" if least is None else f"{least:g} to {style.format(most)}"
    return Figure(name, style.format(value), target, (least is None or least <= value) and value <= most)


def listed(values, style="{:.1f}"):
    return " / ".join(map(style.format, values))


def sun():
    sols, cells = flight_data.spirit_sun(), flight_data.net_flux()
    errors_deg, shares = measures.ls_errors_deg(sols), calibrate.net_flux(cells)
    validation_plots.sun(sols, errors_deg, cells, shares)
    yield judged(
        f"Ls on {len(sols)} of Spirit's sols, largest error", abs(errors_deg).max(), None, 0.02, "{:.3f} deg"
    )
    errors = shares / cells.share - 1
    yield judged(
        f"Net flux in {len(cells)} cells, median error", np.median(abs(errors)), None, 0.02, "{:.1%}"
    )
    by_zenith = [np.median(errors[cells.zenith_deg == zenith_deg]) for zenith_deg in (60, 70, 80, 85)]
    yield Figure("  at zenith 60 / 70 / 80 / 85 deg", listed(by_zenith, "{:+.0%}"))
    by_tau = [np.median(errors[(cells.tau == tau) & (cells.zenith_deg <= 30)]) for tau in (2, 4, 6)]
    yield Figure("  under a high Sun at tau 2 / 4 / 6", listed(by_tau, "{:+.0%}"))


def energy():
    reports = flight_data.opportunity_energy()
    modelled_wh = measures.opportunity_wh(reports)
    validation_plots.energy(reports, modelled_wh)
    errors = abs(modelled_wh / reports.array_wh - 1)
    clear, darkest = calibrate.opportunity_clear_and_darkest()
    held_out, years = abs(calibrate.held_out_energy_errors(clear, darkest)), mars_years(clear)
    yield judged(
        f"Opportunity's energy in {len(reports)} reports, median error",
        np.median(errors),
        None,
        0.06,
        "{:.1%}",
    )
    yield Figure("  90th percentile", f"{np.percentile(errors, 90):.1%}")
    yield judged("  held out", np.median(held_out), None, 0.06, "{:.1%}")
    yield Figure(
        "  held out, by Mars year",
        listed((np.median(held_out[years == year]) for year in range(3)), "{:.1%}"),
    )
    for report, wh in zip(reports[-3:-1], modelled_wh[-3:-1], strict=True):
        yield Figure(f"  at tau {report.tau:g} ({report.array_wh:g} Wh reported)", f"{wh:.0f} Wh")
    yield judged("  at tau 10.8 (22 Wh reported)", modelled_wh[-1], 11, 44, "{:.0f} Wh")


def weather():
    clear, peak = calibrate.gale_clear_and_peak()
    modelled_c, storm_k = measures.gale_extremes_c(clear), measures.storm_peak_errors_k(peak)
    validation_plots.weather(flight_data.gale_weather(), clear, modelled_c, peak, storm_k)
    held_out_k, years = abs(calibrate.held_out_weather_errors_k(clear, peak)), mars_years(clear)
    rows = {
        f"Gale's air and ground max / min on {len(clear)} sols, mean error": abs(
            modelled_c - extremes_c(clear)
        )
    }
    rows["  held out"] = held_out_k
    for name, errors_k in rows.items():
        yield Figure(name, listed(errors_k.mean(0)) + " K", "at most 6 K", errors_k.mean(0).max() <= 6)
    for year in range(3):
        yield Figure(f"  held out, Mars year {year + 1}", listed(held_out_k[years == year].mean(0)) + " K")
    for tau, errors_k in zip(flight_data.GALE_PEAK_TAUS, storm_k, strict=True):
        value = listed(errors_k, "{:+.1f}") + " K"
        yield Figure(f"  the storm's peak, at tau {tau:g}", value, "within 8 K", abs(errors_k).max() <= 8)
    insight_k = measures.insight_air_k()
    errors_k = (
        insight_k.max() - max(flight_data.INSIGHT_AIR_K),
        insight_k.min() - min(flight_data.INSIGHT_AIR_K),
    )
    yield Figure("InSight's air by day / by night, never fitted", listed(errors_k, "{:+.0f}") + " K")


def slip():
    slips = {
        (rover, wheel_m): np.array([measures.uphill_slip(rover, slope, wheel_m) for slope in SAND_SLOPES_DEG])
        for rover in measures.ROVERS
        for wheel_m in SHORT_AND_LONG_DRIVE_M
    }
    validation_plots.slip(SAND_SLOPES_DEG, slips)
    for (rover, wheel_m), measured in slips.items():
        points = 100 * abs(measured - flight_data.published_sand_slip(SAND_SLOPES_DEG)).max()
        yield judged(
            f"Slip up sand, {rover}, {wheel_m} m of wheel travel, largest error",
            points,
            None,
            10,
            "{:.1f} points",
        )


def operations():
    surveys = {rover: measures.survey(rover, SEEDS[:6]) for rover in measures.ROVERS}
    validation_plots.operations(surveys)
    solar, mmrtg = surveys["solar"], surveys["mmrtg"]
    yield judged("solar: longest pass", solar.pass_min.max(), None, 8, "{:.1f} min")
    yield judged("solar: passes a sol for each orbiter", solar.passes_per_orbiter_sol, None, 2, "{:.1f}")
    yield judged("solar: largest pass", solar.pass_mbit.max(), None, 0.256 * 8 * 60, "{:.0f} Mbit")
    yield Figure(
        "mmrtg: median / longest pass",
        listed(np.percentile(mmrtg.pass_min, (50, 100))) + " min",
        "about 8 min",
    )
    yield judged("mmrtg: median pass", np.median(mmrtg.pass_mbit), 100, 250, "{:.0f} Mbit")
    yield Figure(
        "  passes under 100 / over 250 Mbit",
        listed(np.mean([mmrtg.pass_mbit < 100, mmrtg.pass_mbit > 250], 1), "{:.0%}"),
    )
    yield judged("mmrtg: relay capacity a sol", mmrtg.mbit_per_sol, 250, 800, "{:.0f} Mbit")
    flown_m = flight_data.CURIOSITY_DRIVE_M
    for rover, met in surveys.items():
        driven_m = np.percentile(met.drives_m, (50, 90, 100))
        name = f"{rover}: a sol's drive, {' / '.join(flown_m)}"
        target = f"Curiosity: {listed(flown_m.values(), '{}')} m"
        yield Figure(name, listed(driven_m, "{:.0f}") + " m", target, driven_m[-1] <= flown_m["longest"])


def slopes():
    sites = {
        name: (
            calibrate.generated_slopes_deg(Site.load(name), SEEDS),
            slopes_deg(*flight_data.real_tile(name)),
        )
        for name in flight_data.REAL_TILES
    }
    validation_plots.slopes(sites)
    for name, both in sites.items():
        generated, real = (listed(np.percentile(each, (50, 90, 99))) + " deg" for each in both)
        yield Figure(f"{name}: slope, 50th / 90th / 99th percentile", generated, f"real: {real}")


def main():
    if flight_data.ABSENT:
        sys.exit(f"Cannot validate: {flight_data.ABSENT}.")
    for section in (sun, energy, weather, slip, operations, slopes):
        for name, value, target, met in section():
            print(f"{name:60} {value:30} {target}{'' if met else '  MISSED'}".rstrip())


if __name__ == "__main__":
    main()

"""`rover forecast`."""

from dataclasses import asdict
from typing import Annotated

from typer import Option

from rover_sim.cli import common


def forecast(
    site: Annotated[str, Option(metavar="NAME_OR_FILE")] = "meridiani",
    rover: Annotated[str, Option(metavar="NAME_OR_FILE")] = "solar",
    date: Annotated[str, Option(help="UTC.")] = "2018-05-30",
    tau: Annotated[float | None, Option(help="The season's usual, if not given.")] = None,
    dust_factor: Annotated[float, Option(help="1 is a clean array.")] = 1.0,
    as_json: common.AsJson = False,
) -> None:
    """One sol's energy and temperatures."""
    from rover_sim.mission import forecasting

    sol = forecasting.forecast(site, rover, date, tau, dust_factor)
    if as_json:
        return common.print_json(asdict(sol))
    rows = [
        ["Season", f"Ls {sol.ls_deg:.1f}°, {sol.daylight_h:.1f} h of daylight"],
        ["Opacity", f"{sol.tau:.2f}"],
        [
            "Energy",
            f"{sol.array_wh + sol.generator_wh:,.0f} Wh"
            + f", at a dust factor of {dust_factor:g}" * (sol.array_wh > 0),
        ],
        ["Air", f"{sol.air_min_c:.0f} to {sol.air_max_c:.0f} °C"],
        ["Ground", f"{sol.ground_min_c:.0f} to {sol.ground_max_c:.0f} °C"],
        [
            "Earth",
            f"{sol.light_time_min:.1f} light minutes away" + ", in conjunction: no link" * sol.in_conjunction,
        ],
    ]
    return common.print_table(["", ""], rows, f"{rover} at {site}, {date}")

"""The report of one flight."""

from collections.abc import Sequence
from pathlib import Path

from rover_sim.mars.clock import season_at, utc_at
from rover_sim.mission.events import spoken
from rover_sim.mission.record import FlightRecord
from rover_sim.report.explaining import explain, verdict
from rover_sim.report.folding import folded
from rover_sim.report.overlays import Moment, overlay_panels
from rover_sim.report.pages import write_page
from rover_sim.report.resources import resource_charts
from rover_sim.report.traverse import traverse_map
from rover_sim.rover.power import Load

_MOST_EVENTS = 2000
_NOTABLE = ("remedy", "fault_over", "critical_delivered", "limit_regained", "ended")


def write_report(record: FlightRecord, folder: Path, moments: Sequence[Moment] = ()) -> None:
    scenario, terrain, start_msd = record.summary["scenario"], record.terrain, record.summary["start_msd"]
    totals = {name: values[-1] for name, values in record.telemetry.items()}
    site, hemisphere = scenario["site"], "N" if terrain.latitude_deg >= 0 else "S"
    write_page(
        "flight.html",
        folder,
        scenario=scenario,
        summary=record.summary,
        outcome=record.outcome,
        verdict=verdict(record.outcome),
        ground=Path(site["terrain"]).name if site["terrain"] else f"{site['name'] or 'a site'} (generated)",
        place=f"{abs(terrain.latitude_deg):.2f}° {hemisphere}, {terrain.longitude_deg % 360:.2f}° E",
        start=f"{utc_at(start_msd):%Y-%m-%d %H:%M} UTC, Ls {season_at(start_msd).ls_deg:.0f}°",
        why=explain(record),
        traverse=traverse_map(record),
        panels=overlay_panels(record, moments),
        resources=resource_charts(record),
        sources={"Array": totals["array_wh"], "Generator": totals["generator_wh"]},
        sinks={spoken(load.name).capitalize(): totals[f"{load.name.lower()}_wh"] for load in Load}
        | {"Battery losses": totals["battery_loss_wh"], "Shunted, battery full": totals["shunted_wh"]},
        charge_wh=totals["charge_wh"] - record.telemetry["charge_wh"][0],
        totals=totals,
        instruments=[spoken(each["name"]) for each in scenario["rover"]["instruments"]],
        notable=list(
            folded(event for event in record.events if event.severity != "info" or event.kind in _NOTABLE)
        ),
        events=list(folded(record.events)),
        most_events=_MOST_EVENTS,
    )

"""`rover run` and `rover replay`."""

import sys
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from rover_sim.cli import common

if TYPE_CHECKING:
    from rover_sim.mission.mission import Mission
    from rover_sim.mission.record import FlightRecord
    from rover_sim.report.overlays import Moment


def run(
    scenario: common.ScenarioName,
    controller: Annotated[
        str, Option("--controller", "-c", help="A name, file.py:Class or module:Class, then ,key=value.")
    ] = "flight-rules",
    seed: common.Seed = None,
    rover: common.RoverName = None,
    terrain: common.TerrainFile = None,
    pixel_m: common.PixelSize = None,
    height_scale_m: common.HeightScale = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Write the record and its report here.")] = None,
    overwrite: common.Overwrite = False,
    as_json: common.AsJson = False,
) -> None:
    """Fly one mission."""
    from rover_sim.control.flying import fly
    from rover_sim.control.provenance import cautions
    from rover_sim.control.registry import parse_controller
    from rover_sim.core.atomic import check_free
    from rover_sim.mission.mission import Mission
    from rover_sim.mission.record import RECORD_FILE, FlightRecord

    if out:
        check_free(out, RECORD_FILE, overwrite)
    chosen = common.chosen_scenario(scenario, terrain, pixel_m, height_scale_m, seed=seed, rover=rover)
    if terrain and chosen.site.latitude_deg is not None:
        place = f"latitude {chosen.site.latitude_deg:g}°, longitude {chosen.site.longitude_deg:g}°"
        print(f"{terrain} does not say where it is, so the site's place is used: {place}.", file=sys.stderr)
    with common.users_code(controller, as_json):
        spec = parse_controller(controller)
        pilot = spec.make()
    mission = Mission(chosen)
    with common.users_code(controller, as_json):
        moments = []
        if out and hasattr(pilot, "explain"):
            moments = _fly_explained(mission, pilot)
        else:
            fly(mission, pilot)
    record = FlightRecord.of(mission, spec.label)
    record.summary["cautions"] = common.warned(cautions(pilot, spec.label, [chosen.rover]))
    if out:
        from rover_sim.report.flight import write_report

        record.save(out, overwrite, lambda draft: write_report(record, draft, moments))
    if as_json:
        common.print_json(record.outcome)
    else:
        print_summary(record)
        print(f"Report: {out / 'report.html'}" if out else "Add --out DIR to keep the record and a report.")


def _fly_explained(mission: Mission, pilot: Any) -> list[Moment]:
    """Returns the overlays to report: those of drives, or of any steps if the rover never drove."""
    from rover_sim.console.overlay import settled
    from rover_sim.control.flying import fly
    from rover_sim.report.overlays import Moments

    moments = Moments()

    def ask(before: Any, after: Any) -> None:
        if moments.wants(driving := after.moved_m > 0):
            moments.add(before.time_h, settled(pilot.explain()), driving)

    fly(mission, pilot, ask)
    return moments.chosen()


def replay(
    folder: Annotated[
        Path, Argument(metavar="DIR", help="A record; or SET:ID, for that scenario's witness.")
    ],
    verify: Annotated[
        bool, Option("--verify", help="Fly its commands again and compare. Exits with 1 if they differ.")
    ] = False,
    video: Annotated[
        Path | None, Option(metavar="FILE", help="Film it as a .gif or .mp4. Needs no display.")
    ] = None,
    seconds: Annotated[float, Option(min=0.1, max=600, help="The video's length.")] = 15,
    geojson: Annotated[Path | None, Option(metavar="FILE", help="Write its traverse and targets.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace a file that is already there.")] = False,
    as_json: common.AsJson = False,
) -> None:
    """Open a recorded flight in the console, or else verify, film or export it."""
    from rover_sim.cli.console import watch
    from rover_sim.console.saving import open_record
    from rover_sim.mission import verifying
    from rover_sim.mission.record import FlightRecord

    row = common.set_row(folder)
    record = FlightRecord.of(row[0].witness(row[1]), "its witness") if row else open_record(folder)
    verdict = verifying.verify(record) if verify else None
    if row and verdict and not record.outcome["recovered"]:
        verdict = verdict._replace(verified=False, exact=False, message="The witness does not recover.")
    if geojson:
        from rover_sim.report.geojson import write_geojson

        write_geojson(record, geojson, overwrite)
    if video:
        from rover_sim.console.video import write_video

        write_video(record, video, seconds, overwrite)
    if as_json:
        common.print_json(record.outcome | (verdict._asdict() if verdict else {}))
    else:
        print_summary(record)
        if verdict:
            print(verdict.message)
        for written in filter(None, (video, geojson)):
            print(f"Written: {written}")
        if not (verdict or video or geojson):
            watch(record, folder)
    if verdict and not verdict.verified:
        raise Exit(1)


def print_summary(record: FlightRecord) -> None:
    from rover_sim.report.explaining import explain, verdict

    outcome, summary = record.outcome, record.summary
    pilot = summary["controller"] or "a program"
    print(f"{summary['scenario']['name']}, flown by {pilot}: {verdict(outcome).upper()}")
    print(textwrap.fill(" ".join(explain(record)), 100, initial_indent="  ", subsequent_indent="  "))
    print(
        f"  Science {outcome['science']:.1f}, {outcome['distance_m']:.0f} m driven,"
        f" {outcome['targets_visited']} of {len(summary['targets'])} targets studied."
        f" Digest {outcome['digest']}."
    )

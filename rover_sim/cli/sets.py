"""`rover generate` and `rover export`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from rover_sim.cli import common
from rover_sim.core.errors import InputError

if TYPE_CHECKING:
    from rover_sim.mission.recipe import Recipe


def generate(
    out: common.Out,
    recipe: Annotated[
        str, Argument(metavar="RECIPE", help="A shipped recipe (see `rover list`), or a YAML file.")
    ] = "recovery",
    count: Annotated[int, Option(help="Scenarios to keep.")] = 100,
    seed: Annotated[int, Option(help="The same recipe and seed give the same rows.")] = 0,
    anomaly: Annotated[
        list[str] | None, Option(metavar="KIND", help="One such anomaly in each scenario. Repeatable.")
    ] = None,
    only: Annotated[str | None, Option(metavar="VERDICT", help="critical, benign or unrecovered.")] = None,
    rover: common.RoverName = None,
    terrain: common.TerrainFile = None,
    pixel_m: common.PixelSize = None,
    height_scale_m: common.HeightScale = None,
    telemetry: Annotated[
        bool, Option("--telemetry", help="Also write labelled telemetry, with fault-free twins.")
    ] = False,
    workers: common.WorkerCount = None,
    cluster: common.Cluster = None,
    as_json: common.AsJson = False,
) -> None:
    """Generate anomaly scenarios, each with a measured recovery window."""
    from rover_sim.bench import generating
    from rover_sim.bench.workers import Workers
    from rover_sim.mission.recipe import Recipe

    chosen = Recipe.load(recipe)
    changes: dict[str, Any] = {"rovers": rover} if rover else {}
    if anomaly:
        changes |= {"anomalies": [_anomaly_choice(chosen, kind) for kind in anomaly], "anomaly_count": 1}
    if terrain or pixel_m is not None or height_scale_m is not None:
        on_first_site = {"site": chosen.sites[0].site}
        changes["sites"] = [
            common.chosen_scenario("nominal", terrain, pixel_m, height_scale_m, **on_first_site).site
        ]
    if changes:
        chosen = chosen.changed(**changes, description="")  # which told of the recipe as it was
    with common.resumable(out):
        summary = generating.generate(out, count, seed, chosen, only, telemetry, Workers(workers, cluster))
    if as_json:
        return common.print_json({key: value for key, value in summary.items() if key != "recipe"})
    print(
        f"{common.counted(count, 'scenario')} from {common.counted(summary['draws'], 'draw')}:"
        f" {summary['critical']:,} critical, {summary['benign']:,} benign,"
        f" {summary['unrecovered']:,} unrecovered. Digest {summary['digest']}."
    )
    return print(f"Report: {out / 'report.html'}")


def _anomaly_choice(recipe: Recipe, kind: str) -> Any:
    """A kind that the recipe lists keeps its settings there."""
    from rover_sim.core.spec import plain_word

    listed = (
        dict(choice) | {"weight": 1} for choice in recipe.anomalies if choice.kind.name == plain_word(kind)
    )
    return next(listed, kind)


def export(
    scenario: Annotated[
        str, Argument(metavar="SET:ID", help="A row of a suite or set, such as recovery-v1:17.")
    ],
    out: Annotated[Path | None, Option(metavar="FILE", help="Else it is printed.")] = None,
    overwrite: common.Overwrite = False,
) -> None:
    """Write one scenario of a set as YAML."""
    from rover_sim.core.atomic import check_new, new_file

    row = common.set_row(scenario)
    if row is None:
        raise InputError(f"{scenario}: name a set and an id, such as recovery-v1:17")
    text = row[0].as_yaml(row[1])
    if out is None:
        return print(text, end="")
    check_new(out, overwrite)
    with new_file(out) as draft:
        draft.write_text(text, encoding="utf-8")
    return None

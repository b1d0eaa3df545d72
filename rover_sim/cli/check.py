"""`rover check` and `rover schema`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from rover_sim.cli import common
from rover_sim.core.errors import InputError, in_field, suggest


def _models() -> dict[str, Any]:
    from rover_sim.mission.anomalies import AnomalyKind
    from rover_sim.mission.recipe import Recipe
    from rover_sim.mission.scenario import Scenario
    from rover_sim.rover.spec import Instrument, Rover
    from rover_sim.terrain.site import Site

    return {
        "scenario": Scenario,
        "rover": Rover,
        "site": Site,
        "anomaly": AnomalyKind,
        "instrument": Instrument,
        "recipe": Recipe,
    }


def check(
    file: Annotated[
        str, Argument(help="A scenario, rover, site, anomaly, instrument, recipe or terrain file.")
    ],
    kind: Annotated[str | None, Option(help="Which of those it is. Its keys tell, if not given.")] = None,
    rover: Annotated[
        str | None, Option(metavar="NAME_OR_FILE", help="To check a scenario or an anomaly against.")
    ] = None,
    terrain: common.TerrainFile = None,
    pixel_m: common.PixelSize = None,
    height_scale_m: common.HeightScale = None,
    as_json: common.AsJson = False,
) -> None:
    """Check a file without flying it.

    With --json, print it with every default filled in.
    """
    from rover_sim.mission.setups import pack_scenarios

    models = _models()
    kind = kind.lower() if kind else _kind_of(file)
    if kind == "terrain":
        loaded = common.chosen_scenario("nominal", Path(file), pixel_m, height_scale_m, rover=rover)
    elif kind == "scenario":
        loaded = common.chosen_scenario(file, terrain, pixel_m, height_scale_m, rover=rover)
    elif kind in models:
        loaded = models[kind].load(file)
    else:
        raise InputError(f"--kind: {kind} is unknown; {suggest(kind, [*models, 'terrain'])}")
    note = ""
    if kind == "anomaly":
        note = _check_effects(loaded, models["rover"].load(rover or "solar"), file)
    if kind in ("scenario", "terrain", "site"):
        flown = common.chosen_scenario("nominal", None, site=loaded) if kind == "site" else loaded
        west_m, east_m, south_m, north_m = pack_scenarios([flown])[0].terrains[0].extent_m
        note = f" Its map spans {west_m} to {east_m} m east and {south_m} to {north_m} m north."
        if kind == "terrain" and flown.site.latitude_deg is not None:
            note += " It does not say where it is, so its site needs latitude_deg and longitude_deg."
    if as_json:
        shown = loaded.site if kind == "terrain" else loaded
        common.print_json({"valid": True, "kind": kind, kind: shown.model_dump(mode="json")})
    else:
        print(f"{file}: a valid {kind}.{note}")


def _check_effects(anomaly: Any, rover: Any, file: str) -> str:
    with in_field(f"{file}: on the rover {rover.name}", InputError):
        return f" Parameters of the rover {rover.name} that it changes: {len(anomaly.rules(rover))}."


def _kind_of(file: str) -> str:
    """The model that ships it or what it extends, or else knows most of its keys."""
    from rover_sim.core.documents import is_file, read_yaml, shipped_file

    path, models = Path(file), _models()
    if path.suffix.lower() == ".bc":
        raise InputError(f"{file}: causal laws are checked by `rover laws`")
    if not is_file(path):
        document = {"extends": file}
    elif path.suffix.lower() in (".yaml", ".yml", ".json", ".txt", ""):
        document = read_yaml(path)[0]
    else:
        return "terrain"

    def fit(kind: str) -> tuple[bool, int]:
        ships_base = shipped_file(str(document.get("extends")), models[kind].shipped_in) is not None
        return ships_base, len(document.keys() & models[kind].model_fields.keys())

    return max(models, key=fit)


def schema(
    kind: Annotated[str, Argument(help="scenario, rover, site, anomaly, instrument or recipe.")] = "scenario",
) -> None:
    """Print the JSON Schema of a kind of file, for an editor."""
    from rover_sim.cli.schemas import schema_of

    if kind.lower() not in (models := _models()):
        raise InputError(f"{kind} has no schema; {suggest(kind, models)}")
    common.print_json(schema_of(models[kind.lower()]))

"""`rover list`."""

from typing import Annotated

from typer import Argument, Option

from rover_sim.cli import common
from rover_sim.core.errors import InputError, suggest


def list_(
    topic: Annotated[
        str | None,
        Argument(help="scenarios, suites, recipes, controllers, rovers, sites, anomalies or parameters."),
    ] = None,
    rover: Annotated[str, Option(metavar="NAME_OR_FILE", help="Whose parameters.")] = "solar",
    as_json: common.AsJson = False,
) -> None:
    """What is installed, or the parameters that an anomaly can change."""
    from rover_sim.control.registry import installed_controllers
    from rover_sim.core.documents import read_yaml, shipped

    def described(folder: str) -> dict[str, str]:
        return {name: read_yaml(path)[0].get("description", "") for name, path in shipped(folder).items()}

    def suites() -> dict[str, str]:
        from rover_sim.recovery import sets

        summaries = {name: sets.load_set(name).summary for name in sets.suites()}
        return {
            name: f"{each['count']:,} scenarios. {each['recipe']['description']}"
            for name, each in summaries.items()
        }

    def controllers() -> dict[str, str]:
        return {
            name: (point.load().__doc__ or "").partition("\n")[0]
            for name, point in installed_controllers().items()
        }

    def parameters() -> dict[str, str]:
        from rover_sim.core.layout import view_as
        from rover_sim.mission.anomalies import changeable_parameters
        from rover_sim.rover.spec import Rover

        spec = Rover.load(rover)
        values = view_as(spec.packed[0], float)
        return {
            name: f"{values[spec.named_parameters[name].word]:g}".replace("nan", "unset")
            for name in changeable_parameters(spec)
        }

    topics = {
        "scenarios": lambda: described("scenarios"),
        "suites": suites,
        "recipes": lambda: described("scenarios/recipes"),
        "controllers": controllers,
        "rovers": lambda: described("assets/rovers"),
        "sites": lambda: described("assets/sites"),
        "anomalies": lambda: described("assets/anomalies"),
        "parameters": parameters,
    }
    if topic is not None and topic.lower() not in topics:
        raise InputError(f"cannot list {topic}; {suggest(topic, topics)}")
    listed = {name: topics[name]() for name in ([topic.lower()] if topic else list(topics)[:-1])}
    if as_json:
        return common.print_json(listed)
    for name, items in listed.items():
        common.print_table(["", ""], [list(item) for item in items.items()], name.capitalize())
        print()
    return None

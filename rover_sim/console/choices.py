"""The controllers and wrappers that the console offers, each with a line about it."""

from contextlib import suppress
from functools import cache
from typing import Any

from rover_sim.control.registry import installed_controllers, installed_wrappers, parse_controller


def controller_choices(given: str | None = None) -> dict[str, str]:
    """`given`, as typed after -c, comes first."""
    return ({given: "As you named it."} if given else {}) | _ready_controllers()


def assistance_choices(given: str | None = None) -> dict[str, str]:
    choices = {name: _summary(point.load()) for name, point in sorted(installed_wrappers().items())}
    if {"copilot", "filter"} <= choices.keys():
        choices["copilot+filter"] = "The copilot, and then the filter."
    return choices | ({given: "As you named it."} if given and given not in choices else {})


@cache
def _ready_controllers() -> dict[str, str]:
    """Not those that need a parameter, nor a plug-in that fails to load; -c says what is wrong with one."""
    ready = {}
    for name in sorted(installed_controllers()):
        with suppress(Exception):
            ready[name] = _summary(parse_controller(name).factory)
    return ready


def _summary(factory: Any) -> str:
    return (factory.__doc__ or "").partition("\n")[0]

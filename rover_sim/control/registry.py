"""Finding a controller as typed: `NAME`, `file.py:Class` or `module:Class`, then `,key=value`, `+wrapper`."""

import importlib
import importlib.util
import inspect
import re
import sys
from annotationlib import Format
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any

from rover_sim.control.controller import Controller
from rover_sim.core.errors import InputError, suggest
from rover_sim.core.spec import plain_word


@cache
def installed_controllers() -> dict[str, EntryPoint]:
    return {point.name: point for point in entry_points(group="rover_sim.controllers")}


@cache
def installed_wrappers() -> dict[str, EntryPoint]:
    """Each is called with the controller that it wraps, and its own parameters."""
    return {point.name: point for point in entry_points(group="rover_sim.wrappers")}


@dataclass(frozen=True)
class ControllerSpec:
    """A controller as typed. `make` gives a fresh instance."""

    text: str
    label: str
    factory: Callable[..., Any]  # of the innermost controller
    parameters: dict[str, Any]
    wrappers: tuple[tuple[Callable[..., Any], dict[str, Any]], ...] = ()

    def make(self) -> Controller:
        controller = self.factory(**self.parameters)
        if not callable(getattr(controller, "act", None)):
            raise InputError(f"controller {self.text}: has no act(observation) method")
        for wrapper, parameters in self.wrappers:
            controller = wrapper(controller, **parameters)
        return controller


def parse_controller(text: str) -> ControllerSpec:
    wrappers, label = installed_wrappers(), text
    parts: list[tuple[Callable[..., Any], dict[str, Any]]] = []
    # Only a wrapper's name follows a plus, which may also stand in a number or a path.
    for part in re.split(r"\s*\+\s*(?=[a-z][\w-]*\s*(?:$|[,+]))", text, flags=re.IGNORECASE):
        name, *settings = (each.strip() for each in part.split(","))
        if parts and name.lower() not in wrappers:
            raise InputError(f"controller {text}: +{name} is unknown; {suggest(name, wrappers)}")
        factory = wrappers[name.lower()].load() if parts else _find(name)
        parameters = _parameters(text, settings, factory, wraps=bool(parts))
        label = parameters.pop("label", label)
        parts.append((factory, parameters))
    return ControllerSpec(text, label, *parts[0], tuple(parts[1:]))


def load_controller(text: str) -> Controller:
    """A new controller, named as for `rover run -c`."""
    return parse_controller(text).make()


def _parameters(text: str, settings: list[str], factory: Callable[..., Any], wraps: bool) -> dict[str, Any]:
    """With any label. A key is as the factory spells it, or else in any letter case."""
    signature = inspect.signature(factory, annotation_format=Format.STRING)  # theirs may not resolve
    known = list(signature.parameters)[wraps:]
    takes_any = any(each.kind == each.VAR_KEYWORD for each in signature.parameters.values())
    parameters: dict[str, Any] = {}
    for setting in settings:
        typed, equals, value = (part.strip() for part in setting.partition("="))
        if not equals:
            raise InputError(f"controller {text}: write a parameter as key=value, not {setting}")
        key = plain_word(typed) if typed not in known and plain_word(typed) in (*known, "label") else typed
        if key in parameters:
            raise InputError(f"controller {text}: {key} is set twice; keep one")
        if key not in (*known, "label") and not takes_any:
            hint = suggest(key, [*known, "label"])
            raise InputError(f"controller {text}: unexpected keyword argument {key!r}; {hint}")
        parameters[key] = value if key == "label" else _typed(value)
    try:
        signature.bind(*["the wrapped controller"] * wraps, **dict.fromkeys(parameters.keys() - {"label"}))
    except TypeError as error:
        raise InputError(f"controller {text}: {error}") from None
    return parameters


def _typed(text: str) -> Any:
    for read in (int, float):
        try:
            return read(text)
        except ValueError:
            pass
    return {"true": True, "false": False}.get(text.lower(), text)


def _find(name: str) -> Callable[..., Any]:
    installed = installed_controllers()
    for known, point in installed.items():
        if plain_word(known) == plain_word(name):
            return point.load()
    source, colon, attribute = name.rpartition(":")
    if not colon:
        hint = f"write {name}:ClassName" if name.endswith(".py") else suggest(name, installed)
        raise InputError(f"controller {name} is unknown; {hint}")
    try:
        module = _import_file(Path(source).resolve()) if source.endswith(".py") else _import_module(source)
    except Exception as error:
        raise InputError(
            f"controller {name}: cannot import {source}: {type(error).__name__}: {error}"
        ) from error
    if not callable(getattr(module, attribute, None)):
        classes = [key for key, value in vars(module).items() if inspect.isclass(value)]
        raise InputError(
            f"controller {name}: {source} has no class {attribute}; {suggest(attribute, classes)}"
        )
    return getattr(module, attribute)


def _import_module(name: str) -> Any:
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))  # last, so that it hides nothing installed
    return importlib.import_module(name)


@cache
def _import_file(path: Path) -> Any:
    spec = importlib.util.spec_from_file_location(f"user_controller_{path.stem}", path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    sys.path.append(str(path.parent))  # so that it can import its neighbours, as a script could
    spec.loader.exec_module(module)
    return module

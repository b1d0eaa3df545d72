"""Putting a model's objections into words that name the file, line, field and likely fix."""

import re
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from rover_sim.core.errors import suggest
from rover_sim.core.plain_yaml import Lines

_MOST_SHOWN = 5
_WANTED = {
    "model_type": "should be `key: value` pairs",
    "list_type": "should be a list, with a dash before each item",
    "float_parsing": "should be a plain number, like 0.5",
    "int_parsing": "should be a whole number, in digits alone",
    "bool_parsing": "should be true or false",
}


def describe_problems(
    model: type[BaseModel], error: ValidationError, source: str | Path, lines: Lines
) -> str:
    # A misspelt key also makes its field missing; the misspelling is the cause.
    problems = sorted(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
    return "\n".join(_describe(model, each, source, lines) for each in problems[:_MOST_SHOWN])


def _describe(model: type[BaseModel], problem: Any, source: str | Path, lines: Lines) -> str:
    place, cause = problem["loc"], _cause(model, problem)
    # A check across fields starts its message with the field at fault.
    named = re.match(r"[\w.\[\]]+(?=: )", cause)
    below = re.findall(r"\w+", named[0]) if named else []
    keys = (*place, *(int(key) if key.isdecimal() else key for key in below))
    line = next((lines[keys[:end]] for end in range(len(keys), 0, -1) if keys[:end] in lines), None)
    field = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in place).lstrip(".")
    where = f"{source}, line {line}" if line else str(source)
    return ": ".join(filter(None, (where, field, cause)))


def _cause(model: type[BaseModel], problem: Any) -> str:
    kind, place = problem["type"], problem["loc"]
    if kind == "extra_forbidden":
        if str(place[-1]).isdecimal():
            return "unknown key; if it is part of a number, write 1200.5, with a point and no comma"
        holder = _model_at(model, place[:-1])
        known = [*holder.model_fields, *["extends"] * hasattr(holder, "shipped_in")]
        return f"unknown key; {suggest(str(place[-1]), known)}"
    if kind == "missing":
        extensible = getattr(_model_at(model, place[:-1]), "shipped_in", "")
        return "is required" + ", unless `extends` names what to start from" * bool(extensible)
    if problem["input"] is None:
        return "has no value; give one, or remove the line"
    if kind == "value_error":
        return str(problem["ctx"]["error"])
    if kind in ("too_long", "too_short"):
        return problem["msg"].removeprefix("List ").replace(" after validation", "")
    wanted = _WANTED.get(kind) or problem["msg"].removeprefix("Input ").removeprefix("String ")
    return f"{wanted}, not {problem['input']!s:.60}"


def _model_at(model: Any, place: tuple[str | int, ...]) -> Any:
    for key in place:
        if isinstance(key, str):
            model = model.model_fields[key].annotation
            while get_args(model):
                model = get_args(model)[0]
    return model

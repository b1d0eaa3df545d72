"""From a shipped name or a user's file to a validated spec."""

import os
import stat
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from rover_sim.core.errors import InputError, suggest
from rover_sim.core.plain_yaml import MAX_DEPTH, Lines, parse_mapping
from rover_sim.core.problems import describe_problems
from rover_sim.core.spec import plain_word

MAX_BYTES = 1_000_000
FORMAT_VERSION = 1


def read_within(path: Path, most_bytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(most_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    if len(content) > most_bytes:
        raise InputError(f"{path}: larger than the limit of {most_bytes:,} bytes")
    return content


def read_yaml(path: Path) -> tuple[dict[str, Any], Lines]:
    """A file's mapping, and the line of each value."""
    document, lines = parse_mapping(read_within(path, MAX_BYTES), path)
    version = str(document.pop("version", FORMAT_VERSION))
    if version.strip().removesuffix(".0") != str(FORMAT_VERSION):
        where = f"{path}, line {lines.get(('version',), 1)}"
        raise InputError(f"{where}: version: this release reads version {FORMAT_VERSION}, not {version:.60}")
    return document, lines


def validate[Model: BaseModel](
    model: type[Model],
    given: Any,
    source: str | Path,
    lines: Lines | None = None,
    chain: tuple[Path, ...] = (),
) -> Model:
    """`chain` holds the files being read, the last of which anchors relative paths."""
    try:
        return model.model_validate(given, context=chain)
    except ValidationError as error:
        raise InputError(describe_problems(model, error, source, lines or {})) from None


def load_file[Model: BaseModel](model: type[Model], path: Path, chain: tuple[Path, ...] = ()) -> Model:
    if path.resolve() in chain:
        raise InputError(f"{path}: refers back to itself")
    if len(chain) > MAX_DEPTH:
        raise InputError(f"{path}: files refer to each other deeper than the limit of {MAX_DEPTH}")
    document, lines = read_yaml(path)
    if "name" in model.model_fields:
        document.setdefault("name", path.stem)
    return validate(model, document, path, lines, (*chain, path.resolve()))


@cache
def shipped(folder: str) -> dict[str, Path]:
    """The YAML files that come with the package, by name."""
    package, *below = folder.split("/")
    root = Path(str(files(f"rover_sim.{package}"))).joinpath(*below)
    return {path.stem: path for path in sorted(root.glob("*.yaml"))}


def shipped_file(reference: str | Path, folder: str) -> Path | None:
    named = shipped(folder) if folder else {}
    return next((path for name, path in named.items() if plain_word(name) == plain_word(reference)), None)


def locate(reference: str | Path, folder: str, chain: tuple[Path, ...] = ()) -> Path:
    """A shipped file by name, or else a user's file. Raises ValueError, for a model to report."""
    path = shipped_file(reference, folder) or beside(reference, chain)
    if is_file(path):
        return path
    if path.suffix or not folder:
        raise ValueError(f"there is no file {path}")
    raise ValueError(f"{reference} is neither shipped nor a file; {suggest(str(reference), shipped(folder))}")


def is_file(path: Path) -> bool:
    try:
        return stat.S_ISREG(path.stat().st_mode)  # `Path.is_file` would hide the cause
    except FileNotFoundError, NotADirectoryError, ValueError:
        return False
    except OSError as error:  # such as a folder that may not be entered
        raise InputError(f"{path}: {error.strerror}") from error


def beside(reference: str | Path, chain: tuple[Path, ...] | None) -> Path:
    """A path in a file is relative to that file."""
    # `Path.expanduser` raises for a name that only starts with a tilde.
    return (chain[-1].parent if chain else Path()) / os.path.expanduser(reference)  # noqa: PTH111

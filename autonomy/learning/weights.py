"""Weights files: safetensors, with the method, versions and recipe in the header. No torch is needed."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from rover_sim import InputError
from rover_sim.toolkit import FLAT_SLICES, INTERFACE_VERSION, Action, Array, is_file, new_file

WEIGHTS_VERSION = 1
WEIGHTS_FILE = "weights.safetensors"  # in a training folder
_HEADER_KEY = "rover_sim"
_LAYOUT = hashlib.sha256(repr((FLAT_SLICES, list(Action.__members__))).encode()).hexdigest()[:12]


class Weights(NamedTuple):
    arrays: dict[str, Array]
    about: dict[str, Any]  # sizes and recipe; `rovers` lists those it was trained on, by name or `described`
    path: Path

    @contextmanager
    def unpacking(self) -> Iterator[None]:
        """Blames the file for a missing entry or a wrong shape."""
        try:
            yield
        except (KeyError, TypeError, ValueError, RuntimeError) as error:
            raise InputError(f"{self.path}: does not hold what its header says: {error!s:.200}") from error


def shipped_weights(name: str) -> Path:
    return Path(str(files("rover_sim.assets"))) / "weights" / f"{name}.safetensors"


def save_weights(path: Path, method: str, arrays: dict[str, Any], about: dict[str, Any]) -> None:
    versions = {"version": WEIGHTS_VERSION, "interface_version": INTERFACE_VERSION, "layout": _LAYOUT}
    header = json.dumps(versions | {"method": method, "about": about})
    packed = {name: np.asarray(each, order="C") for name, each in arrays.items()}
    with new_file(path) as draft:
        draft.write_bytes(save(packed, {_HEADER_KEY: header}))


def load_weights(reference: str | Path, method: str) -> Weights:
    """From a file, or from the folder that `rover train` wrote."""
    if reference == "":  # as from a shell variable that is not set
        raise InputError("weights: is empty; name a file or a training folder")
    path = Path(str(reference)).expanduser()
    path = path / WEIGHTS_FILE if path.is_dir() else path
    if not is_file(path):
        raise InputError(f"{path}: there is no such weights file")
    try:
        with safe_open(path, "numpy") as file:
            header = dict(json.loads((file.metadata() or {})[_HEADER_KEY]))
            _check(path, header, method)
            return Weights({name: file.get_tensor(name) for name in file.keys()}, header["about"], path)  # noqa: SIM118
    except (SafetensorError, OSError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: is damaged, or is not a rover-sim weights file: {error}") from error


def load_trained(reference: str | Path | None, method: str) -> Weights:
    """Weights to fly, which are the shipped ones unless others are named."""
    weights = load_weights(shipped_weights(method) if reference is None else reference, method)
    for name, values in weights.arrays.items():
        if not np.isfinite(values).all():
            raise InputError(f"{weights.path}: {name}: is not finite, so train it again")
    return weights


def _check(path: Path, header: dict[str, Any], method: str) -> None:
    if header["version"] != WEIGHTS_VERSION:
        raise InputError(f"{path}: version: this release reads {WEIGHTS_VERSION}, not {header['version']}")
    if header["method"] != method:
        raise InputError(f"{path}: method: holds {header['method']} weights, not {method}")
    if (header["interface_version"], header["layout"]) != (INTERFACE_VERSION, _LAYOUT):
        raise InputError(
            f"{path}: was trained on another observation layout (interface {header['interface_version']},"
            f" layout {header['layout']}); this release has interface {INTERFACE_VERSION}, layout {_LAYOUT},"
            " so train it again"
        )

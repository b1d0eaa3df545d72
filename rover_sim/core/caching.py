"""Where compiled code is kept, and when it is thrown away."""

import atexit
import hashlib
import os
import shutil
import sys
import tempfile
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

import platformdirs

UNUSED_DAYS = 30
_PACKAGE = Path(__file__).parents[1]
_LAYERS = ("core", "mars", "terrain", "rover", "mission", "recovery", "foresight")
_STAMP = "last-used-by-rover-sim"


@cache
def cache_folder(sources: Path) -> Path:
    """For the code in this folder. numba keys on the defining file alone, so the name covers the callees."""
    folder = _root() / _source_key(sources)
    is_new = not folder.exists()
    with suppress(OSError):  # in a shared cache, it may be another user's
        folder.mkdir(exist_ok=True)
        (folder / _STAMP).touch()
    if is_new:
        remove_unused(folder.parent)
    return folder


def remove_unused(root: Path) -> None:
    """Other installs may share the root, so age decides. One that loses its folder only compiles again."""
    for stamp in root.glob(f"{16 * '[0-9a-f]'}/{_STAMP}"):
        with suppress(OSError):  # another process may be removing it too
            if time.time() - stamp.stat().st_mtime > UNUSED_DAYS * 86_400:
                shutil.rmtree(stamp.parent)


def _source_key(folder: Path) -> str:
    """A hash of where `folder` is, of its sources, and of those of every layer that it may import."""
    layers = [_PACKAGE / layer for layer in _LAYERS]
    folders = layers[: layers.index(folder) + 1] if folder in layers else [*layers, *_siblings(folder)]
    sources = (path.read_bytes() for each in folders for path in sorted(each.glob("*.py")))
    return hashlib.sha256(b"".join((bytes(folder), *sources))).hexdigest()[:16]


def _siblings(folder: Path) -> list[Path]:
    """A controller's package, and those beside it that it names, however indirectly."""
    found = [folder]
    if _PACKAGE not in folder.parents and (folder.parent / "__init__.py").is_file():
        beside = sorted(path.parent for path in folder.parent.glob("*/__init__.py"))
        for package in found:
            source = b"".join(path.read_bytes() for path in package.glob("*.py"))
            found += [each for each in beside if each not in found and each.name.encode() in source]
    return found


@cache
def _root() -> Path:
    root = Path(os.environ.get("ROVER_SIM_CACHE") or platformdirs.user_cache_dir("rover-sim"))
    try:
        root.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=root).close()
    except OSError:
        print(f"Cannot write to {root}; set ROVER_SIM_CACHE to keep compiled code.", file=sys.stderr)
        root = Path(tempfile.mkdtemp(prefix="rover-sim-"))
        atexit.register(shutil.rmtree, root, ignore_errors=True)
    return root

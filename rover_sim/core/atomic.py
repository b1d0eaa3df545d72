"""Results appear whole or not at all, and replace nothing unasked."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from rover_sim.core.errors import InputError


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror or error}") from error


def check_free(folder: Path, marker: str, overwrite: bool) -> None:
    """Refuse a folder in use. Only one that holds `marker`, and so is ours, may be overwritten."""
    with _writing(folder):
        if not folder.exists() or not any(folder.iterdir()):
            return
        if not (folder / marker).is_file():
            raise InputError(f"{folder}: already exists and holds other files; choose another folder")
    if not overwrite:
        raise InputError(f"{folder}: already holds a result; choose another folder, or pass --overwrite")


def check_new(path: Path, overwrite: bool) -> None:
    """Refuse a file's name that is in use."""
    if path.exists() and not overwrite:
        raise InputError(f"{path}: already exists; choose another file, or pass --overwrite")


def _sibling(path: Path) -> Path:
    return path.with_name(f".{path.name}.{uuid4().hex[:8]}.partial")


@contextmanager
def new_folder(folder: Path, marker: str, overwrite: bool = False) -> Iterator[Path]:
    """A draft folder that becomes `folder` when the block ends. Other files already there are kept."""
    check_free(folder, marker, overwrite)
    target = folder.resolve()
    draft = _sibling(target)
    try:
        with _writing(folder):
            draft.mkdir(parents=True)
            yield draft
            check_free(folder, marker, overwrite)
            _move_in(draft, target, marker)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _move_in(draft: Path, target: Path, marker: str) -> None:
    if not target.exists():
        draft.rename(target)
        return
    # The marker goes first and comes back last, so a mix of two results never passes for one.
    (target / marker).unlink(missing_ok=True)
    for path in sorted(draft.iterdir(), key=lambda path: path.name == marker):
        if path.is_dir() and (target / path.name).is_dir():
            shutil.rmtree(target / path.name)
        shutil.move(path, target / path.name)  # the target may be a mounted volume


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """A draft file that becomes `path` when the block ends."""
    draft = _sibling(path)
    try:
        with _writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            yield draft
            draft.replace(path)
    finally:
        if os.path.lexists(draft):
            draft.unlink()

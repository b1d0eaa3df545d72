"""Opening the JSON and Parquet files of a stored result."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from rover_sim.core.errors import InputError


@contextmanager
def reading(path: Path) -> Iterator[Path]:
    """Blames this file for what goes wrong in the block."""
    try:
        yield path
    except (OSError, ValueError, KeyError, TypeError, pa.ArrowException) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{path}: is damaged or missing: {cause}") from error


def require(names: Iterable[str], present: Iterable[str]) -> None:
    """Raises KeyError, for `reading` to report."""
    if missing := set(names) - set(present):
        raise KeyError(min(missing))


def read_summary(path: Path, version: int, keys: Iterable[str]) -> dict[str, Any]:
    summary = json.loads(path.read_bytes())
    if summary["version"] != version:
        raise InputError(f"{path}: is version {summary['version']!r}; upgrade rover-sim to open it")
    require(keys, summary)
    return summary


def read_table(path: Path) -> Any:
    return pq.ParquetFile(path, page_checksum_verification=True).read()

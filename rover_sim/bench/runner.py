"""A folder of batch work, whose shards are kept on disk as they finish."""

import json
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from rover_sim.bench.workers import Shard, Workers, results_of
from rover_sim.core.atomic import new_file
from rover_sim.core.errors import InputError

JOB_VERSION = 1
JOB_FILE = "job.json"
_ROW_GROUP_BYTES = 4_000_000  # a Parquet writer holds each group's metadata until the end, so groups are few


class Job:
    """A folder of work. The same arguments resume it; others are refused."""

    def __init__(self, folder: Path, arguments: dict[str, Any], final_file: str) -> None:
        """`final_file` is written last, and marks the job as done."""
        self.folder, self._final = folder, folder / final_file
        self.scratch = folder / "shards"  # removed when the job is done
        self._arguments = json.loads(json.dumps({"version": JOB_VERSION} | arguments))
        try:
            self._check_folder()
        except OSError as error:
            raise InputError(f"{folder}: cannot be written: {error.strerror}") from error

    def _check_folder(self) -> None:
        folder = self.folder
        if (folder / JOB_FILE).is_file():
            self._check_same()
        elif folder.exists() and (
            not folder.is_dir() or any(path.suffix != ".partial" for path in folder.iterdir())
        ):
            raise InputError(f"{folder}: already exists and holds other files; choose another folder")
        if not self.is_done:  # better found now than after the first shard's work
            tempfile.TemporaryFile(dir=next(filter(Path.exists, (folder, *folder.parents)))).close()

    def _check_same(self) -> None:
        try:
            earlier = dict(json.loads((self.folder / JOB_FILE).read_bytes()))
        except (OSError, ValueError, TypeError) as error:
            raise InputError(f"{self.folder / JOB_FILE}: is damaged: {error}") from error
        different = [key for key in self._arguments | earlier if earlier.get(key) != self._arguments.get(key)]
        if different:
            what = "command" if "command" in different else " and ".join(different).replace("_", " ")
            raise InputError(f"{self.folder}: holds a run with a different {what}; choose another folder")

    @property
    def is_done(self) -> bool:
        return self._final.is_file()

    def claim(self) -> None:
        """Called only when there is work to keep, so that a run which fails at once leaves nothing."""
        if not (self.folder / JOB_FILE).exists():
            write_json(self.folder / JOB_FILE, self._arguments)
        self._check_same()  # another command may have claimed it meanwhile

    def run(self, shards: Sequence[Shard], workers: Workers, title: str) -> None:
        """Do the shards that are not on disk yet."""
        waiting = [shard for shard in shards if not self._path(shard, "done").exists()]
        total = sum(shard.size for shard in shards)
        with progress_bars() as progress, closing(results_of(waiting, workers)) as results:
            bar = progress.add_task(
                title, total=total, completed=total - sum(shard.size for shard in waiting)
            )
            for shard, tables in results:
                self.claim()
                for name, table in tables.items():
                    with new_file(self._path(shard, f"{name}.parquet")) as draft:
                        pq.write_table(table, draft, compression="zstd")
                with new_file(self._path(shard, "done")) as draft:
                    draft.touch()
                progress.advance(bar, shard.size)

    def _path(self, shard: Shard, ending: str) -> Path:
        return self.scratch / f"{shard.name}.{ending}"

    def merge(self, shards: Sequence[Shard], name: str, version: int) -> Iterator[Any]:
        """Join one table of every shard into `name`.parquet, a shard at a time, and yield each as it goes."""
        with new_file(self.folder / f"{name}.parquet") as draft:
            schema = self.read(shards[0], name).schema.with_metadata({"version": str(version)})
            with pq.ParquetWriter(draft, schema, compression="zstd") as writer:
                group = []
                for shard in shards:
                    group.append(self.read(shard, name))
                    yield group[-1]
                    if shard is shards[-1] or sum(table.nbytes for table in group) > _ROW_GROUP_BYTES:
                        writer.write_table(pa.concat_tables(group))
                        group.clear()

    def read(self, shard: Shard, name: str) -> Any:
        path = self._path(shard, f"{name}.parquet")
        try:
            return pq.ParquetFile(path).read(use_threads=False)
        except (OSError, pa.ArrowException) as error:  # as after a power cut
            self._path(shard, "done").unlink(missing_ok=True)
            raise InputError(f"{path}: is damaged; run the same command again to make it afresh") from error

    def finish(self, summary: dict[str, Any]) -> None:
        write_json(self._final, summary)
        shutil.rmtree(self.scratch, ignore_errors=True)
        for draft in self.folder.glob(".*.partial"):  # left by a run that was killed
            draft.unlink()

    def summary(self) -> dict[str, Any]:
        """Of a job that is done."""
        print(f"{self.folder} already holds this result, so nothing was run.", file=sys.stderr)
        try:
            return json.loads(self._final.read_bytes())
        except (OSError, ValueError) as error:
            raise InputError(f"{self._final}: is damaged: {error}") from error


def progress_bars() -> Progress:
    """On standard error, so that `--json` stays clean."""
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    return Progress(*columns, console=Console(stderr=True), redirect_stdout=False)


def write_json(path: Path, content: dict[str, Any]) -> None:
    with new_file(path) as draft:
        draft.write_text(json.dumps(content, indent=1, allow_nan=False), encoding="utf-8")

"""The work on one film of a batch, wherever it runs: read, match, measure, write."""

import os
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from napari_raam._version import __version__
from napari_raam.core.errors import RaamError
from napari_raam.core.film import Film
from napari_raam.core.shape.outlines import Outlines
from napari_raam.io.reading import printable
from napari_raam.io.work import film_id, load_work, work_path
from napari_raam.study.outputs import discard, file_hash, renew
from napari_raam.study.results import (
    MASKS,
    MODEL,
    OUTLINES,
    Recipe,
    Record,
    record_path,
    short_hash,
    thumbnail_name,
)

if TYPE_CHECKING:
    from napari_raam.core.model import Model
    from napari_raam.study.instances import Instance


@dataclass(frozen=True)
class FilmJob:
    """One film to be matched. It is small, since it may cross a network; the files are shared.

    `has_work` tells whether the folder of the user's work existed where the batch was started, and
    `version` is the release that runs there. The recipe's may be older, when one film is brought up to date.
    """

    folder: Path
    recipe: Recipe
    work: Path
    has_work: bool
    file: str
    path: Path
    version: str = __version__

    def record(self) -> Record | None:
        """Read what an earlier run left. A damaged record is as good as none."""
        try:
            return Record(record_path(self.folder, self.file))
        except RaamError:
            return None

    def is_done(self) -> bool:
        """Tell whether the film's results are up to date. A film that failed is always tried again."""
        record = self.record()
        if record is None or record.film["verdict"] == "error":
            return False
        source = record.made_from
        return (
            source["recipe"] == self.recipe.digest
            and source["work"] == file_hash(work_path(record.film["film_id"], self.work))
            and all((self.folder / name).exists() for name in record.written)
            and os.access(self.path, os.R_OK)
            and (source["stamp"] == _stamp(self.path) or source["file"] == file_hash(self.path))
        )


def run_film(job: FilmJob) -> None:
    """Match and measure a film and write its record. Whatever is wrong with the film ends up in there."""
    from napari_raam.io.radiographs import read_radiograph
    from napari_raam.study.film_rows import analyse

    model = _model(job.folder / MODEL, job.recipe.model_id)
    if job.version != __version__:
        raise RaamError(f"a worker has napari-raam {__version__}, but the batch needs {job.version}")
    if job.has_work and not job.work.is_dir():
        raise RaamError(f"{job.work}: a worker cannot see this folder of your work; put it on a shared disk")
    before = record.written if (record := job.record()) else {}
    try:
        # Each is noted before it is read, so that a change meanwhile counts as a change.
        source = {"recipe": job.recipe.digest, "stamp": _stamp(job.path), "file": file_hash(job.path)}
        film: Film = read_radiograph(job.path)
        source["work"] = file_hash(work_path(film_id(film), job.work))
        work = load_work(film, job.work)
        film = work.apply(film)
        rows = analyse(model, film, work, job.recipe)
        written = _export(job, model, film, rows.instances, before)
    except Exception as error:  # One odd film in ten thousand must not end the night's run.
        cause = str(error) if isinstance(error, RaamError) else f"{type(error).__name__}: {error}"
        record_error(job, cause)
        return
    discard(job.folder, {name: known for name, known in before.items() if name not in written})
    head = {"film": rows.film, "results": rows.results, "anomalies": rows.anomalies}
    Record.save(
        record_path(job.folder, job.file),
        head | {"made_from": source, "written": written},
        rows.measurements,
        [instance.outlines for instance in rows.instances],
    )


def record_error(job: FilmJob, cause: str) -> None:
    """Write the record of a film that failed."""
    if record := job.record():
        discard(job.folder, record.written)
    # The row names the film already, and the folders above it are nobody's business.
    for name in printable(str(job.path)), printable(job.path.name):
        cause = cause.removeprefix(f"{name}: ")
    row = {"verdict": "error", "reason": printable(" ".join(cause.split()))}
    head = {"film": row, "results": [row], "anomalies": [], "written": {}}
    Record.save(
        record_path(job.folder, job.file), head | {"made_from": {"recipe": job.recipe.digest}}, [], []
    )


@lru_cache(maxsize=1)
def _model(path: Path, model_id: str) -> "Model":
    from napari_raam.io.models import load_model

    if not path.exists():
        raise RaamError(f"{path}: cannot be seen; workers need the films and the results on a shared disk")
    model = load_model(path)
    if model.model_id != model_id:
        raise RaamError(f"{path}: was replaced while the batch ran; is another one writing to this folder?")
    return model


def _stamp(path: Path) -> str:
    """Stand for a file without reading it."""
    try:
        status = path.stat()
    except OSError:
        return ""
    return short_hash(f"{printable(str(path))} {status.st_size} {status.st_mtime_ns}")


def _export(
    job: FilmJob, model: "Model", film: Film, instances: "list[Instance]", before: dict[str, str]
) -> dict[str, str]:
    """Write a film's outlines, mask and thumbnail, and return their hashes by name."""
    from napari_raam.io.outlines import write_outlines
    from napari_raam.study.reports.pictures import thumbnail

    drawn = [
        (line, instance.result.verdicts[name] if instance.work.review(name) == "unreviewed" else "reviewed")
        for instance in instances
        for name, line in instance.usable.items()
    ]
    writers = {thumbnail_name(job.file): lambda path: path.write_bytes(thumbnail(film, drawn))}
    found: list[Outlines] = [instance.usable for instance in instances if instance.usable]
    if found:
        # The film's extension stays in the name, which keeps a.dcm and a.png apart.
        for name in f"{OUTLINES}/{job.file}.json", f"{MASKS}/{job.file}.png":
            writers[name] = lambda path: write_outlines(path, found, film, names=model.names)
    return {name: renew(job.folder, name, write, before) for name, write in writers.items()}

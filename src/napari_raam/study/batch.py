"""Match many films into a folder of results, and keep that folder up to date."""

import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from napari_raam.core.errors import RaamError
from napari_raam.core.settings import DEFAULT_METHOD, MatchSettings, with_options
from napari_raam.core.types import METHODS, Method, Progress, no_progress
from napari_raam.io.models import load_model, save_model
from napari_raam.io.reading import PathLike, printable
from napari_raam.io.tables import write_table
from napari_raam.io.work import work_folder
from napari_raam.study.film_job import FilmJob, record_error, run_film
from napari_raam.study.inputs import list_films
from napari_raam.study.outputs import discard, renew
from napari_raam.study.results import (
    FOLDERS,
    MANIFEST,
    MODEL,
    RECORDS,
    REPORT,
    Entry,
    Manifest,
    Recipe,
    Record,
    Study,
    record_path,
)
from napari_raam.study.subjects import read_subjects
from napari_raam.study.tables import TABLES, columns_of, rows_of
from napari_raam.study.workers import Crashed, Workers, workers_for

if TYPE_CHECKING:
    from napari_raam.core.model import Model


def run_batch(
    model: "Model | PathLike",
    inputs: PathLike | Iterable[PathLike],
    output: PathLike,
    *,
    method: Method = DEFAULT_METHOD,
    settings: MatchSettings | None = None,
    instances: int | None = None,
    hide_anomalies: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    work: PathLike | None = None,
    subjects: PathLike | None = None,
    progress: Progress = no_progress,
    **options: Any,
) -> Study:
    """Match and measure films, and write outlines, masks, tables and a report.

    Run again on the same folder, it does only the films that are new or that a changed model, setting,
    file or correction outdates. A film that fails gets a row with the verdict "error".

    Parameters
    ----------
    model
        A model, its file, or the name of a built-in one.
    inputs
        Films, and folders of them.
    instances
        Keep the best so many objects on a film. By default all are kept, except a doubtful one right
        beside an accepted one, which is usually a neighbouring bone.
    hide_anomalies
        Make the regions that depart from the model blind spots, and match again.
    jobs, scheduler
        The number of processes, by default one a core; or the address of a Dask scheduler.
    work
        The folder of the user's blind spots, pins, corrections and reviews, if not the usual one.
        Later runs remember it.
    subjects
        A table of subjects and visits for films.csv; see `read_subjects`. Later runs remember its entries.
    options
        The fields of `MatchSettings`.
    """
    if method not in METHODS:
        raise RaamError(f"the method must be one of {', '.join(METHODS)}, not {method!r}")
    if instances is not None and instances < 1:
        raise RaamError(f"the number of instances must be at least 1, not {instances}")
    settings = with_options(settings or MatchSettings(), options)
    folder = Path(output).resolve()
    before = _earlier_run(folder)
    progress(0, "looking for films")
    films, passed_over = list_films([inputs] if isinstance(inputs, str | os.PathLike) else inputs)
    visits = {} if subjects is None else read_subjects(subjects, films)
    model = load_model(model) if isinstance(model, str | os.PathLike) else model
    entries = {file: Entry(str(path)) for file, path in films.items()}
    entries |= {file: replace(entries[file], subject=v.subject, visit=v.visit) for file, v in visits.items()}
    if before and subjects is None:
        earlier = before.films
        entries |= {file: replace(earlier[file], path=str(films[file])) for file in films if file in earlier}
    if before and before.work_given:
        # Forgetting the option on a later run must not take the user's corrections out of the results.
        work = work or before.work
    if work is not None and not work_folder(work).is_dir():
        raise RaamError(f"{work}: there is no such folder of work")
    manifest = Manifest(
        Recipe(model.model_id, method, settings, instances, hide_anomalies),
        model.names,
        max(len(part.shape.variances) for part in model.parts),
        str(work_folder(work).resolve()),
        work is not None,
        entries,
        {printable(str(path)): reason for path, reason in passed_over.items()},
        before.written if before else {},
    )
    pending = _pending(folder, manifest, manifest.films, progress)
    # A mistyped address or number is refused before anything in the folder changes.
    with workers_for(len(pending), jobs, scheduler) as workers:
        manifest.save(folder)
        if not _holds(folder / MODEL, model):
            save_model(model, folder / MODEL, overwrite=True)
        if pending:
            # Tables of an earlier model must not pass for this run's if it is killed.
            discard(folder, manifest.written)
        _run(workers, pending, len(manifest.films), progress)
    _drop_outdated(folder, manifest)
    return write_tables(folder, progress)


def update_study(
    folder: PathLike,
    files: Collection[str] | None = None,
    *,
    tables: bool = True,
    jobs: int | None = None,
    progress: Progress = no_progress,
) -> Study:
    """Match and measure again whatever has changed since a batch ran, above all by the user's work.

    Parameters
    ----------
    files
        Look at these films only.
    tables
        Without it, the CSV files and the report wait for `write_tables`; the `Study` is right either way.
    """
    study = Study(folder)
    manifest = study.manifest
    for file in files or ():
        study.path(file)
    pending = _pending(study.folder.resolve(), manifest, manifest.films if files is None else files, progress)
    # Results stay useful when the films' disk is not mounted, so they are not replaced by errors.
    if gone := [job for job in pending if not job.path.exists() and (r := job.record()) and r.instances]:
        raise RaamError(f"{gone[0].path}: is no longer there; run the batch again on the films' new place")
    with workers_for(len(pending), jobs) as workers:
        _run(workers, pending, len(pending), progress)
    return write_tables(folder, progress) if tables else Study(folder)


def update_film(folder: PathLike, file: str, *, tables: bool = True) -> Study:
    """Bring one film's results up to date after a review, a correction or a new blind spot."""
    return update_study(folder, [file], tables=tables)


def write_tables(folder: PathLike, progress: Progress = no_progress) -> Study:
    """Write the tables and the report from the films' records."""
    from napari_raam.study.reports.batch import write_report

    study = Study(folder)
    progress(1, "writing the tables and the report")
    writers = {
        f"{table}.csv": partial(write_table, rows=rows_of(study, table), columns=columns_of(study, table))
        for table in TABLES
    }
    written = study.manifest.written
    try:
        for name, write in (writers | {REPORT: partial(write_report, study=study)}).items():
            written[name] = renew(study.folder, name, write, written)
    finally:
        study.manifest.save(study.folder)
    return study


def _earlier_run(folder: Path) -> Manifest | None:
    if (folder / MANIFEST).exists():
        return Study(folder).manifest
    if folder.exists() and not folder.is_dir():
        raise RaamError(f"{folder}: is a file, but the results need a folder")
    for name in MODEL, REPORT, *FOLDERS, *(f"{table}.csv" for table in TABLES):
        if (folder / name).exists():
            raise RaamError(f"{folder}: holds {name!r}, which is not from a batch; choose another folder")
    return None


def _holds(path: Path, model: "Model") -> bool:
    try:
        return load_model(path).model_id == model.model_id
    except RaamError:
        return False


def _pending(folder: Path, manifest: Manifest, files: Collection[str], progress: Progress) -> list[FilmJob]:
    work = Path(manifest.work)
    has_work, pending = work.is_dir(), []
    for file in files:
        progress(0, "looking for earlier results")
        job = FilmJob(folder, manifest.recipe, work, has_work, file, Path(manifest.films[file].path))
        if not job.is_done():
            pending.append(job)
    return pending


def _run(workers: Workers, pending: list[FilmJob], total: int, progress: Progress) -> None:
    done = total - len(pending)

    def report(waiting: str = "") -> None:
        progress(done / max(total, 1), waiting or f"matching: {done:,} of {total:,} films done")

    report()
    for job, answer in workers.run(run_film, pending, report):
        if isinstance(answer, Crashed):
            record_error(job, answer.cause)
        done += 1
        report()


def _drop_outdated(folder: Path, manifest: Manifest) -> None:
    """Remove what another model or setting left of films that this run did not cover."""
    current = {record_path(folder, file).name for file in manifest.films}
    for path in (folder / RECORDS).glob("[!.]*.jsonl"):
        with suppress(RaamError):  # A damaged record of a film that nobody asked for harms nothing.
            if (
                path.name not in current
                and (record := Record(path)).made_from["recipe"] != manifest.recipe.digest
            ):
                discard(folder, record.written)
                path.unlink()

"""A user's work on a film: one JSON file in a folder that docks, batches and training share.

Examples
--------
>>> with edit_work(film) as work:  # doctest: +SKIP
...     work.instance_for(result.outlines).set_review("femur", "approved", result.outlines)
>>> film = load_work(film).apply(film)  # doctest: +SKIP
"""

import hashlib
import json
import os
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import chain, repeat
from pathlib import Path
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from napari_raam.core.errors import RaamError
from napari_raam.core.film import Film
from napari_raam.core.shape.outlines import Outlines, Pin
from napari_raam.core.shape.raster import fill_box
from napari_raam.core.types import Array
from napari_raam.io.atomic import write_file
from napari_raam.io.codec import check_version, decode, encode
from napari_raam.io.radiographs.film import is_inverted, with_inversion, with_spacing
from napari_raam.io.reading import PathLike, read_json, reading
from napari_raam.io.runs import from_runs, to_runs

FORMAT = "napari-raam work"
FORMAT_VERSION = 2
WORK_VARIABLE = "NAPARI_RAAM_WORK"

Review: TypeAlias = Literal["unreviewed", "approved", "corrected", "rejected", "absent"]
REVIEWS: tuple[Review, ...] = get_args(Review)

_SAME_PLACE = 0.5  # The share of the smaller area that two views of one instance have in common.
_editing = threading.RLock()


@dataclass
class OutlineWork:
    """The review of one outline, its pins, and the (n, 2) points that were approved or corrected.

    `cuts` lists the sides that are cuts, by number. `origins` tells where each pin was dragged from; work of
    format 1 has none.
    """

    review: Review = "unreviewed"
    pins: list[tuple[float, float]] = field(default_factory=list)
    points: Array | None = None
    cuts: list[int] = field(default_factory=list)
    origins: list[tuple[float, float] | None] = field(default_factory=list)


@dataclass
class InstanceWork:
    """The work on one object, such as one of two hands.

    `place` is the (n, 2) hull of its outlines when the work began. By that it is known again, whatever
    the model and the order of the results.
    """

    place: Array | None = None
    laterality: Literal["left", "right"] | None = None
    outlines: dict[str, OutlineWork] = field(default_factory=dict)

    def review(self, name: str) -> Review:
        """Return the review of an outline."""
        return self.outlines[name].review if name in self.outlines else "unreviewed"

    def set_review(self, name: str, review: Review, outlines: Mapping[str, Array] | None = None) -> None:
        """Record a review. Give the outlines that were approved or corrected, so that they are kept."""
        if review not in REVIEWS:
            raise RaamError(f"a review is one of {', '.join(REVIEWS)}, not {review!r}")
        work = self.outlines.setdefault(name, OutlineWork())
        work.review = review
        if outlines is not None and name in outlines and review in ("approved", "corrected"):
            checked = Outlines(outlines)
            work.points, work.cuts = checked[name].copy(), np.flatnonzero(checked.cuts(name)).tolist()

    def kept(self) -> Outlines:
        """Return the approved and corrected outlines. They replace the machine's, and may be trained on."""
        points, cuts = {}, {}
        for name, work in self.outlines.items():
            if work.points is not None and work.review in ("approved", "corrected"):
                points[name], cuts[name] = work.points, np.isin(np.arange(len(work.points)), work.cuts)
        return Outlines(points, cuts)

    def pins(self) -> tuple[Pin, ...]:
        """Return the pins of all outlines."""
        return tuple(
            Pin(name, point, origin)
            for name, work in self.outlines.items()
            for point, origin in zip(work.pins, chain(work.origins, repeat(None)), strict=False)
        )

    def set_pins(self, pins: Iterable[Pin]) -> None:
        """Replace the pins of all outlines."""
        for work in self.outlines.values():
            work.pins, work.origins = [], []
        for pin in pins:
            work = self.outlines.setdefault(pin.outline, OutlineWork())
            work.pins.append(_pair(pin.point))
            work.origins.append(None if pin.origin is None else _pair(pin.origin))


@dataclass
class FilmWork:
    """All that a user did on one film, in the film's (row, col).

    Attributes
    ----------
    painted
        The painted blind spots as run lengths; see `blind_mask` and `set_blind_mask`.
    blind_polygons
        Blind spots as (n, 2) polygons.
    spacing, spacing_source, inverted, laterality
        What the user set instead of what the file says; see `apply`.
    """

    film_id: str
    shape: tuple[int, int]
    painted: list[int] = field(default_factory=list)
    blind_polygons: list[Array] = field(default_factory=list)
    spacing: tuple[float, float] | None = None
    spacing_source: str = "user"
    inverted: bool = False
    laterality: Literal["left", "right"] | None = None
    instances: list[InstanceWork] = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.spacing is not None and not all(0 < side < np.inf for side in self.spacing):
            raise RaamError(f"is damaged: the pixel size cannot be {self.spacing}")

    def apply(self, film: Film) -> Film:
        """Return the film with the user's pixel size, inversion and laterality. Twice is the same as once."""
        film = with_inversion(film, self.inverted)
        if self.spacing is not None:
            film = with_spacing(film, self.spacing, self.spacing_source)
        return replace(film, laterality=self.laterality) if self.laterality else film

    def blind_mask(self) -> Array | None:
        """Return the painted blind spots alone, or None."""
        return np.ascontiguousarray(from_runs(self.painted, self.shape)) if self.painted else None

    def set_blind_mask(self, mask: Array | None) -> None:
        """Replace the painted blind spots. Nonzero is blind."""
        if mask is not None and mask.shape != self.shape:
            raise RaamError(f"the blind spots have the shape {mask.shape}, but the film has {self.shape}")
        runs = [] if mask is None else to_runs(mask)
        self.painted = runs if len(runs) > 1 else []

    def blind_spots(self) -> Array | None:
        """Return the painted and the drawn blind spots as one mask for `match` and `train`, or None."""
        mask = self.blind_mask()
        for polygon in self.blind_polygons:
            mask = np.zeros(self.shape, bool) if mask is None else mask
            box, inside = fill_box(polygon, self.shape)
            mask[box] |= inside
        return mask

    def find_instance(self, outlines: Mapping[str, Array]) -> InstanceWork | None:
        """Return the work on the object that lies where these outlines do, or None.

        Work on an object that the machine did not find has no place, and goes with empty outlines.
        """
        place = _hull(outlines.values())
        if place is None:
            return next((instance for instance in self.instances if instance.place is None), None)
        shares = [
            max(_overlap(place, instance.place), _overlap(place, _hull(instance.kept().values())))
            for instance in self.instances
        ]
        return self.instances[int(np.argmax(shares))] if max(shares, default=0) > _SAME_PLACE else None

    def instance_for(self, outlines: Mapping[str, Array]) -> InstanceWork:
        """Like `find_instance`, but add the instance if it is new."""
        instance = self.find_instance(outlines)
        if instance is None:
            instance = InstanceWork(_hull(outlines.values()))
            self.instances.append(instance)
        return instance

    def digest(self) -> str:
        """Return a hash that changes whenever the work does."""
        return hashlib.sha256(_dump(self).encode()).hexdigest()[:16]


def film_id(film: Film) -> str:
    """Return the hash of a film's pixels. The user's inversion and pixel size do not change it."""
    pixels = (with_inversion(film, False) if is_inverted(film) else film).pixels
    pixels = np.ascontiguousarray(pixels, pixels.dtype.newbyteorder("<"))
    digest = hashlib.sha256(f"{pixels.dtype.str} {pixels.shape}".encode())
    digest.update(pixels.data)
    return digest.hexdigest()[:32]


def work_folder(folder: PathLike | None = None) -> Path:
    """Return the folder given, else that in $NAPARI_RAAM_WORK, else the one in the user's data folder."""
    if chosen := folder or os.environ.get(WORK_VARIABLE):
        return Path(chosen).expanduser()
    from platformdirs import user_data_path

    return user_data_path("napari-raam", appauthor=False) / "work"


def work_path(identifier: str, folder: PathLike | None = None) -> Path:
    """Return the file for the work on the film with this `film_id`. It need not exist."""
    return work_folder(folder) / f"{identifier}.json"


def load_work(film: Film | FilmWork, folder: PathLike | None = None) -> FilmWork:
    """Read the work on a film; it is blank if there is none. Passing earlier work saves hashing the film."""
    if isinstance(film, FilmWork):
        blank = FilmWork(film.film_id, film.shape)
    else:
        blank = FilmWork(film_id(film), (film.pixels.shape[0], film.pixels.shape[1]))
    path = work_path(blank.film_id, folder)
    if not path.exists():
        return blank
    with reading(path):
        document = read_json(path)
        check_version(document, FORMAT, FORMAT_VERSION)
        work = decode(document["work"], FilmWork, _points, "work")
        if (work.film_id, work.shape) != (blank.film_id, blank.shape):
            raise RaamError("holds the work on another film")
        if work.painted:
            from_runs(work.painted, work.shape)
        return work


@contextmanager
def edit_work(film: Film | FilmWork, folder: PathLike | None = None) -> Iterator[FilmWork]:
    """Yield the saved work on a film, and save what the block changes.

    It is read afresh, so that one dock does not undo another's changes. A file that cannot be read is
    never replaced.
    """
    with _editing:
        work = load_work(film, folder)
        before = _dump(work)
        yield work
        if (after := _dump(work)) != before:
            path = work_path(work.film_id, folder)
            try:
                decode(json.loads(after)["work"], FilmWork, _points, "work")
            except RaamError as error:
                raise RaamError(f"{path}: not saved, since the change {error}") from error
            write_file(path, after, overwrite=True)


def _dump(work: FilmWork) -> str:
    tree = encode(work, lambda points: points.tolist())
    return json.dumps({"format": FORMAT, "format_version": FORMAT_VERSION, "work": tree})


def _pair(point: tuple[float, float]) -> tuple[float, float]:
    return float(point[0]), float(point[1])


def _points(data: Any) -> Array:
    return Outlines({"in the work": data})["in the work"]


def _hull(outlines: Iterable[Array]) -> Array | None:
    import shapely

    lines = list(outlines)
    return shapely.get_coordinates(shapely.multipoints(np.vstack(lines)).convex_hull) if lines else None


def _overlap(first: Array | None, second: Array | None) -> float:
    import shapely

    if first is None or second is None:
        return 0
    a, b = (shapely.multipoints(points).convex_hull for points in (first, second))
    return a.intersection(b).area / max(min(a.area, b.area), 1e-9)

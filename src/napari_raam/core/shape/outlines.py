"""Named outlines with their cuts, and their areas on a film."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from napari_raam.core.errors import RaamError
from napari_raam.core.types import Array

MAX_POINTS = 1_000_000


class Outlines(dict[str, Array]):
    """A dict of closed outlines, each an (n, 2) array of (row, col), that also knows their cuts.

    A cut is a stretch that is no edge of the object: the gap of an open line, or the film's border.
    ``cuts(name)[i]`` tells whether the side from point i to the next is one.
    """

    def __init__(
        self, points: Mapping[str, ArrayLike] | None = None, cuts: Mapping[str, ArrayLike] | None = None
    ) -> None:
        super().__init__({name: _as_points(name, line) for name, line in (points or {}).items()})
        inherited = points._cuts if isinstance(points, Outlines) else {}
        self._cuts: dict[str, Array] = inherited | {n: np.asarray(c, bool) for n, c in (cuts or {}).items()}

    def cuts(self, name: str) -> Array:
        """Return an (n,) mask of the sides of this outline that are cuts."""
        known, count = self._cuts.get(name), len(self[name])
        return known if known is not None and len(known) == count else np.zeros(count, bool)

    def only(self, names: "list[str] | tuple[str, ...]") -> "Outlines":
        """Return those of these outlines that are here, in this order, with their cuts."""
        return Outlines({name: self[name] for name in names if name in self}, self._cuts)

    def merged(self, other: Mapping[str, ArrayLike]) -> "Outlines":
        """Return these outlines, with the other's added or put in their place."""
        new = Outlines(other)
        return Outlines({**self, **new}, self._cuts | {name: new.cuts(name) for name in new})


@dataclass(frozen=True)
class Pin:
    """A point of the film, (row, col), that an outline must pass through.

    `origin` is the point of the outline that was dragged there, if one was. It tells which place is meant.
    """

    outline: str
    point: tuple[float, float]
    origin: tuple[float, float] | None = None


def _as_points(name: str, line: ArrayLike) -> Array:
    try:
        points = np.asarray(line, float)
    except (TypeError, ValueError) as error:
        raise RaamError(f"outline {name!r} is not an array of numbers") from error
    if points.ndim != 2 or points.shape[1] != 2:
        raise RaamError(f"outline {name!r} must have the shape (n, 2), not {points.shape}")
    if len(points) > MAX_POINTS:
        raise RaamError(f"outline {name!r} has {len(points):,} points; the limit is {MAX_POINTS:,}")
    if not np.isfinite(points).all():
        raise RaamError(f"outline {name!r} has a point that is not a finite number")
    return points

"""Where a bone departs from its model (Thodberg, sections 3.1 and 3.2).

This has not been validated on patients with arthritis.
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from napari_raam.core.analysis.departure import Departures
from napari_raam.core.appearance.frame import resampled
from napari_raam.core.checks import blind_masks
from napari_raam.core.matching.fit import Fit
from napari_raam.core.matching.match import rematch
from napari_raam.core.model import Model
from napari_raam.core.result import Result
from napari_raam.core.shape.raster import fill_box
from napari_raam.core.types import Array, Box

PEAK, FRINGE = 5.0, 3.0
"""A region reaches the first departure somewhere, and extends as far as the second."""
ROUNDS = 4
"""The most matches that `rematch_around_anomalies` adds."""


@dataclass(frozen=True)
class Region:
    """A connected part of a bone that departs from the model.

    Attributes
    ----------
    centre
        The (row, col) of its peak.
    peak
        The departure there, in units of normal variation; negative if the film is darker than expected.
    """

    outline: str
    centre: tuple[float, float]
    area_px: float
    peak: float


@dataclass(frozen=True, eq=False)
class Anomalies:
    """What the model does not explain on one instance.

    Attributes
    ----------
    scores
        Each outline's largest departure. An outline that is wholly blind has none.
    regions
        The strongest first.
    """

    scores: dict[str, float]
    regions: tuple[Region, ...]
    shape: tuple[int, ...] = field(repr=False)
    patches: tuple[tuple[Box, Array], ...] = field(repr=False)

    @property
    def score(self) -> float:
        """The largest departure on any bone, for ranking films; NaN if there is no bone."""
        return max(self.scores.values(), default=float("nan"))

    def map(self) -> Array:
        """Return the signed departure as a float32 picture of the film's size; 0 off the bones."""
        picture = np.zeros(self.shape, np.float32)
        for box, patch in self.patches:
            np.copyto(picture[box], patch, where=np.abs(patch) > np.abs(picture[box]))
        return picture


def find_anomalies(
    model: Model,
    result: Result,
    *,
    blind_spots: ArrayLike | None = None,
    outlines: Collection[str] | None = None,
) -> Anomalies:
    """Map where the matched bones depart from the model.

    The match's own blind spots are left out, and so are any further `blind_spots`. `outlines` limits
    the map to some of the bones.

    Examples
    --------
    >>> anomalies = find_anomalies(model, match(model, film))  # doctest: +SKIP
    >>> anomalies.score, anomalies.regions, anomalies.map()  # doctest: +SKIP
    """
    if result.model_id != model.model_id:
        raise result.film.error("the result comes from another model")
    shape, extra = result.film.pixels.shape, blind_masks(result.film, blind_spots)
    scores, regions, patches = {}, [], []
    wanted = result.outlines.keys() & set(model.names if outlines is None else outlines)
    for fit in (fit for fit in result.fits if wanted & set(fit.part.names)):
        departures = Departures(fit)
        broad, local = departures.broad, departures.local()
        frame_box, within, picture = _on_film(fit, np.where(np.abs(local) > np.abs(broad), local, broad))
        for mask in (*fit.scene.blind, *extra):
            within &= mask[frame_box] == 0
        corner = np.array([frame_box[0].start, frame_box[1].start])
        for name in (name for name in fit.part.names if name in wanted):
            box, inside = fill_box(result.outlines[name] - corner, picture.shape)
            if not (inside := inside & within[box]).any():
                continue
            patch, (top, left) = picture[box] * inside, corner + np.array([box[0].start, box[1].start])
            patches.append((np.s_[top : top + patch.shape[0], left : left + patch.shape[1]], patch))
            scores[name] = float(np.abs(patch).max())
            regions += _regions(name, patch, top, left)
    return Anomalies(scores, tuple(sorted(regions, key=lambda r: -abs(r.peak))), shape, tuple(patches))


def deviating(result: Result) -> Array:
    """Return a mask of the broad regions on and around the bones that the model cannot explain."""
    mask = np.zeros(result.film.pixels.shape, bool)
    for fit in result.fits:
        box, within, picture = _on_film(fit, Departures(fit).broad)
        strength = np.abs(picture) * within
        labels, _ = ndimage.label(strength > FRINGE)
        mask[box] |= np.isin(labels, labels[strength > PEAK])
    return mask


def rematch_around_anomalies(
    model: Model, result: Result, *, blind_spots: ArrayLike | None = None, **options: Any
) -> tuple[Result, Array]:
    """Make deviating regions blind spots and match again, until no more appear.

    This is the extension at the end of Thodberg's section 3.2, for any method. Give the `blind_spots` and
    the options of `rematch` that the result was made with. Returns the new result and the mask of the
    blind spots that were added.
    """
    given = blind_masks(result.film, blind_spots)
    added = np.zeros(result.film.pixels.shape, bool)
    for _ in range(ROUNDS):
        more = deviating(result) & ~added
        if more.sum() <= 0.02 * added.sum():
            break
        added = added | more
        result = rematch(model, result, blind_spots=np.any([added, *given], axis=0), **options)
    return result, added


def _on_film(fit: Fit, values: Array) -> tuple[Box, Array, Array]:
    """Return the box around a part's frame, the frame's mask in it, and (samples,) values as a picture."""
    frame = fit.part.appearance.frame
    box, within, grid = frame.unwarp(
        fit.scene.outward(frame.vertices(fit.marks)), fit.scene.film.pixels.shape
    )
    return box, within, resampled(frame.picture(values), grid)


def _regions(name: str, patch: Array, top: int, left: int) -> list[Region]:
    strength, regions = np.abs(patch), []
    labels, _ = ndimage.label(strength > FRINGE, np.ones((3, 3)))
    for label in np.unique(labels[strength > PEAK]):
        own = labels == label
        row, col = np.unravel_index(np.argmax(strength * own), patch.shape)
        centre = float(top + row), float(left + col)
        regions.append(Region(name, centre, float(own.sum()), float(patch[row, col])))
    return regions

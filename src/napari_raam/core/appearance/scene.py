"""A film as the model sees it: square pixels, the model's handedness, and NaN where it is blind.

This is the one blind-spot mechanism. Blind pixels become NaN before anything else reads them, and so
does all that lies outside the film. No method can be influenced by what was there.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property

import cv2
import numpy as np

from napari_raam.core.film import Film
from napari_raam.core.shape.curves import radius
from napari_raam.core.types import Array, Box, Marks

WORKING_RADIUS = 90
"""A film is halved for as long as the object's radius stays above this many pixels."""

REACH = 0.75
"""How far beyond the marks a view reaches, in radii."""


@dataclass(frozen=True, eq=False)
class View:
    """Part of a scene as float32. A point z lies at row z.real * scale[0] + offset[0], and so for columns."""

    pixels: Array
    scale: tuple[float, float]
    offset: tuple[float, float]

    def places(self, points: Marks) -> tuple[Array, Array]:
        """Return the rows and the columns of `pixels` at which points lie."""
        rows = points.real.astype(np.float32, copy=False) * self.scale[0] + self.offset[0]
        return rows, points.imag.astype(np.float32, copy=False) * self.scale[1] + self.offset[1]

    def sample(self, points: Marks, border: int = cv2.BORDER_CONSTANT) -> Array:
        """Read grey values by bilinear interpolation; NaN where the scene is blind."""
        rows, cols = self.places(points.reshape(-1, points.shape[-1]))
        values = cv2.remap(self.pixels, cols, rows, cv2.INTER_LINEAR, borderMode=border, borderValue=np.nan)
        return values.reshape(points.shape)

    def smoothed(self, sigma: float) -> "View":
        """Blur by a Gaussian of this width in the scene's units. Blind pixels neither spread nor count."""
        sigma_rows, sigma_cols = (sigma * abs(scale) for scale in self.scale)
        if min(sigma_rows, sigma_cols) < 0.45:
            return self
        if min(sigma_rows, sigma_cols) > 1.3 and min(self.pixels.shape) > 4:
            return self.halved.smoothed(sigma * (1 - 0.25 / (sigma_rows * sigma_cols)) ** 0.5)
        size = (2 * round(2 * sigma_cols) + 1, 2 * round(2 * sigma_rows) + 1)

        def blur(pixels: Array) -> Array:
            return cv2.GaussianBlur(pixels, size, sigmaX=sigma_cols, sigmaY=sigma_rows)

        if self.visible is None:
            return replace(self, pixels=blur(self.pixels))
        weights = np.where(self.visible, blur(self.visible.astype(np.float32)), np.nan)
        return replace(self, pixels=blur(np.where(self.visible, self.pixels, 0)) / weights)

    @cached_property
    def halved(self) -> "View":
        """The view at half the resolution."""
        (rows, cols), (top, left) = self.scale, self.offset
        return View(_reduce(self.pixels, 2), (rows / 2, cols / 2), (top / 2 - 0.25, left / 2 - 0.25))

    @cached_property
    def visible(self) -> Array | None:
        """A mask of the pixels that are not blind, or None if all are visible."""
        return visible(self.pixels)


@dataclass(frozen=True, eq=False)
class Scene:
    """A film with its blind spots (masks, nonzero where blind), perhaps in a mirror."""

    film: Film
    blind: tuple[Array, ...] = ()
    mirrored: bool = False
    _wholes: dict[int, Array] = field(default_factory=dict, repr=False)

    @property
    def stretch(self) -> tuple[float, float]:
        """The factors that take the film's (row, col) to the scene's."""
        rows, cols = self.film.aspect
        return rows, -cols if self.mirrored else cols

    def facing(self, mirrored: bool) -> "Scene":
        """Return this scene, in a mirror or not."""
        return self if mirrored == self.mirrored else replace(self, mirrored=mirrored)

    def inward(self, points: Array) -> Marks:
        """Take (..., 2) points of the film into the scene."""
        rows, cols = self.stretch
        return points[..., 0] * rows + 1j * cols * points[..., 1]

    def outward(self, marks: Marks) -> Marks:
        """Take points of the scene to the film's row + 1j * col."""
        rows, cols = self.stretch
        return marks.real / rows + 1j / cols * marks.imag

    def box(self, marks: Marks, reach: float = REACH) -> Box:
        """Return the rows and columns of the film within `reach` radii of the marks' extent."""
        points, margin = self.outward(marks), reach * radius(marks)
        rows, cols = (
            slice(
                *(min(max(int(edge), 0), size) for edge in (x.min() - margin / s, x.max() + margin / s + 2))
            )
            for x, s, size in zip(
                (points.real, points.imag), self.film.aspect, self.film.pixels.shape, strict=True
            )
        )
        return rows, cols

    def view(self, marks: Marks, reach: float = REACH, factor: int | None = None) -> View:
        """Return the surroundings of marks at the working resolution, reading no other part of the film."""
        factor = factor or reduction(radius(marks) / WORKING_RADIUS)
        rows, cols = (slice(s.start // factor, s.stop // factor) for s in self.box(marks, reach))
        if factor in self._wholes:
            pixels = self._wholes[factor][rows, cols]
        else:
            box = (
                slice(rows.start * factor, rows.stop * factor),
                slice(cols.start * factor, cols.stop * factor),
            )
            pixels = _reduce(self._read(box), factor)
        return self._placed(pixels, factor, rows.start, cols.start)

    def whole(self, factor: int) -> View:
        """Return the whole film, reduced by a power of two, and keep it for later views."""
        if factor not in self._wholes:
            finer = max((known for known in self._wholes if known < factor), default=None)
            pixels = self._read((slice(None), slice(None))) if finer is None else self._wholes[finer]
            self._wholes[factor] = _reduce(pixels, factor // (finer or 1))
        return self._placed(self._wholes[factor], factor, 0, 0)

    def _read(self, box: Box) -> Array:
        pixels = self.film.pixels[box].astype(np.float32, order="C")
        for mask in self.blind:
            np.putmask(pixels, mask[box], np.nan)
        return pixels

    def _placed(self, pixels: Array, factor: int, top: int, left: int) -> View:
        (rows, cols), centre = self.stretch, 0.5 / factor - 0.5
        pixels = pixels if pixels.size else np.full((1, 1), np.nan, np.float32)
        return View(pixels, (1 / (rows * factor), 1 / (cols * factor)), (centre - top, centre - left))


def visible(values: Array) -> Array | None:
    """Return a mask of the samples that are not blind, or None if all are visible."""
    blind = np.isnan(values)
    return ~blind if blind.any() else None


def reduction(excess: float) -> int:
    """Return the largest power of two, at least 1, that is not above `excess`."""
    return 1 << max(int(excess).bit_length() - 1, 0)


def _reduce(pixels: Array, factor: int) -> Array:
    rows, cols = pixels.shape[0] // factor, pixels.shape[1] // factor
    if factor == 1 or not rows * cols:
        return pixels[:rows, :cols]
    return cv2.resize(pixels[: rows * factor, : cols * factor], (cols, rows), interpolation=cv2.INTER_AREA)

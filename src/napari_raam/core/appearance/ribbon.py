"""The ribbon: a strip of the film along an outline, and the features that the edge nets read from it."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from napari_raam.core.appearance.channels import CHANNELS, channels
from napari_raam.core.shape.curves import interpolation
from napari_raam.core.types import Array, Marks


@dataclass(frozen=True)
class Ribbon:
    """The size of a ribbon. Lengths are in radii of the part.

    Attributes
    ----------
    stations
        The places along the outline at which the net looks for the edge.
    lines
        The lines across the outline that are pooled at a station.
    cells, fold
        The net's positions across the outline, and the offsets that each stands for.
    step
        The distance between offsets.
    blur
        The Gaussian that precedes sampling.
    """

    stations: int
    lines: int
    cells: int
    fold: int
    step: float
    blur: float

    @cached_property
    def offsets(self) -> Array:
        """The (cells * fold,) offsets along the outward normal for which the net gives a likelihood."""
        count = self.cells * self.fold
        return ((np.arange(count) - (count - 1) / 2) * self.step).astype(np.float32)

    @cached_property
    def _depths(self) -> Array:
        return np.append(self.offsets - self.step / 2, self.offsets[-1] + self.step / 2).astype("f4")[:, None]

    def lines_on(self, marks: Marks, winding: int) -> tuple[Marks, Marks]:
        """Return the (..., lines + 1, stations) feet and unit normals of the lines on one outline's marks.

        The middle line is the station's own.
        """
        both = marks.astype(np.complex64) @ _line_matrix(self, marks.shape[-1])
        both = both.reshape(*marks.shape[:-1], 2, self.lines + 1, self.stations)
        feet, tangents = both[..., 0, :, :], both[..., 1, :, :]
        return feet, tangents * (-1j * winding / (np.abs(tangents) + 1e-9))

    def positions(self, feet: Marks, normals: Marks) -> Marks:
        """Return the (..., lines + 1, offsets + 1, stations) samples, for normals one radius long."""
        return feet[..., None, :] + normals[..., None, :] * self._depths

    def features(self, grey: Array, gain: Array | float = 1.0) -> Array:
        """Turn (n, lines + 1, offsets + 1, stations) grey values into (n, features, cells * stations)."""
        count, pooling = len(grey), _pooling(self.lines)
        pooled = np.empty((CHANNELS, count, 2, len(self.offsets) * self.stations), np.float32)
        for out, channel in zip(pooled, channels(grey, gain), strict=True):
            np.matmul(pooling, channel.reshape(count, self.lines, -1), out=out)
        by_cell = pooled.reshape(CHANNELS, count, 2, self.cells, self.fold, self.stations)
        return by_cell.transpose(1, 0, 2, 4, 3, 5).reshape(count, -1, self.cells * self.stations)

    @property
    def feature_count(self) -> int:
        """The number of features in a cell."""
        return CHANNELS * 2 * self.fold


COARSE = Ribbon(stations=32, lines=8, cells=16, fold=3, step=0.013, blur=0.005)
FINE = Ribbon(stations=64, lines=4, cells=10, fold=3, step=0.008, blur=0.004)


@cache
def _pooling(lines: int) -> Array:
    """The mean over a station's lines, and their tilt."""
    return np.array([np.ones(lines), np.linspace(-1.5, 1.5, lines)], np.float32) * (2 / lines)


@cache
def _line_matrix(ribbon: Ribbon, count: int) -> Array:
    shares = (
        np.arange(ribbon.stations) + np.linspace(-0.5, 0.5, ribbon.lines + 1)[:, None]
    ) / ribbon.stations
    # A chord over a few marks steadies the normal.
    chords = sum(
        interpolation(count, shares + k / 64) - interpolation(count, shares - k / 64) for k in (1, 2)
    )
    return np.vstack([interpolation(count, shares), chords]).T.astype(np.complex64)

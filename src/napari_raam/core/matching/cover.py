"""Hide opaque cover from the edge nets, where it leaves them little to go by.

They see a thin strip, in which they cannot always tell which side of a rim is the anatomy. The cover net sees
whole pieces. It takes about as long as all looks together, so it is asked only where it is likely to help.
"""

from dataclasses import replace

import cv2
import numpy as np

from napari_raam.core.appearance.cover_net import cover_odds
from napari_raam.core.appearance.scene import View
from napari_raam.core.matching.posterior import Belief
from napari_raam.core.model import Part
from napari_raam.core.types import Array, Marks

FAINT, VERY_FAINT = 0.4, 0.25
"""A first look is faint below these shares of what a coarse and a fine look together get on a clean film."""

ABRUPT_SHARE = 0.004
"""Anatomy alone seldom has this share of abrupt steps between neighbouring pixels."""

SURE = 1.0
"""The log odds from which a pixel is hidden. Hiding anatomy costs more than missing some cover."""

LEAST_SHARE = 0.03
"""Less cover than this share of the view is not worth another look."""

MARGIN = 0.015
"""What is visible is carried on for this many radii, since a ribbon loses that much beside a blind pixel."""

_NEIGHBOURS = np.array([[0.3, 1, 0.3], [1, 0, 1], [0.3, 1, 0.3]], np.float32)


def may_be_covered(part: Part, view: View, first: Belief) -> bool:
    """Tell whether the first look found very little of the edge, or little on an object with abrupt steps.

    Many films are merely faint, and the net would search them in vain.
    """
    seen = first.support.mean() / part.calibration.clean_support.mean()
    return bool(seen < VERY_FAINT or (seen < FAINT and _abrupt_share(view, first.marks) > ABRUPT_SHARE))


def without_cover(view: View, size: float) -> View | None:
    """Blind the cover around an object of this radius, or return None if there is next to none."""
    blind = np.isnan(view.pixels)
    covered = (cover_odds(view.pixels) > SURE) & ~blind
    if covered.mean() < LEAST_SHARE:
        return None
    pixels = _carried_on(np.where(covered, np.nan, view.pixels), round(MARGIN * size * view.scale[0]))
    pixels[blind] = np.nan
    return replace(view, pixels=pixels)


def _abrupt_share(view: View, marks: Marks) -> float:
    """Return the share of steps that far exceed both their neighbours, on some rows and columns.

    These cross the middle of the marks only, since a film's margin is abrupt too.
    """
    rows, cols = (
        slice(*np.interp([0.1, 0.9], [0, 1], [x.min(), x.max()]).clip(0).astype(int))
        for x in view.places(marks)
    )
    middle, abrupt, count = view.pixels[rows, cols], 0, 1
    seen = middle[::6, ::6][~np.isnan(middle[::6, ::6])]
    least = 0.4 * seen.std() if len(seen) else 0
    for lines in middle[::6], middle.T[::6]:
        steps = abs(np.diff(lines))
        abrupt += int((steps[:, 1:-1] > 2 * np.maximum(steps[:, 2:], steps[:, :-2]) + least).sum())
        count += steps.size
    return abrupt / count


def _carried_on(pixels: Array, steps: int) -> Array:
    """Give the blind pixels within these steps of visible ones their neighbours' mean."""
    visible = (~np.isnan(pixels)).astype(np.float32)
    cv2.patchNaNs(pixels, 0)
    for _ in range(steps):
        weights = cv2.filter2D(visible, -1, _NEIGHBOURS)
        reached = (weights > 0.9) > visible
        pixels += cv2.filter2D(pixels, -1, _NEIGHBOURS) * reached / (weights + 1e-9)
        visible += reached
    return np.where(visible > 0, pixels, np.nan)

"""Hide opaque cover from the edge nets, where it leaves them little to go by.

They see a thin strip, in which they cannot always tell which side of a rim is the anatomy. The cover net sees
whole pieces. It takes about as long as all looks together, so it is asked only when the edge shows faintly.
"""

from dataclasses import replace

import cv2
import numpy as np

from napari_raam.core.appearance.cover_net import cover_odds
from napari_raam.core.appearance.scene import View
from napari_raam.core.matching.posterior import Belief
from napari_raam.core.model import Part
from napari_raam.core.types import Array

FAINT = 0.4
"""A first look is faint below this share of what a coarse and a fine look together get on a clean film."""

SURE = 1.0
"""The log odds from which a pixel is hidden. Hiding anatomy costs more than missing some cover."""

LEAST_SHARE = 0.03
"""Less cover than this share of the view is not worth another look."""

MARGIN = 0.015
"""What is visible is carried on for this many radii, since a ribbon loses that much beside a blind pixel."""

_NEIGHBOURS = np.array([[0.3, 1, 0.3], [1, 0, 1], [0.3, 1, 0.3]], np.float32)


def is_faint(part: Part, first: Belief) -> bool:
    """Tell whether the first look found much less of the edge than this part's examples show."""
    return bool(first.support.mean() < FAINT * part.calibration.clean_support.mean())


def without_cover(view: View, size: float) -> View | None:
    """Blind the cover around an object of this radius, or return None if there is next to none."""
    blind = np.isnan(view.pixels)
    covered = (cover_odds(view.pixels) > SURE) & ~blind
    if covered.mean() < LEAST_SHARE:
        return None
    pixels = _carried_on(np.where(covered, np.nan, view.pixels), round(MARGIN * size * view.scale[0]))
    pixels[blind] = np.nan
    return replace(view, pixels=pixels)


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

"""Hide a plate that runs along an outline, where its edge could pass for the bone's.

Other metal stays in view. The edge nets are not misled by it, and still see a little through it.
"""

from dataclasses import replace

import cv2
import numpy as np

from napari_raam.core.appearance.model import JUDGED_LEVEL
from napari_raam.core.appearance.scene import View
from napari_raam.core.matching.explain import rough_alignment
from napari_raam.core.model import Part
from napari_raam.core.shape.curves import radius
from napari_raam.core.types import Array, Marks

WHITER = 0.7
"""Metal is whiter than the part's whitest place by this many of the part's standard deviations."""

NEAR, LEAST_LENGTH = 0.06, 1.0
"""A plate stays this near the outline for this long, in radii."""

_ACROSS = np.linspace(-NEAR, NEAR, 5)[:, None]


def without_plates(part: Part, view: View, marks: Marks) -> View | None:
    """Blind all that is far whiter than the part at these marks, or return None if no plate is among it."""
    appearance, layout, size = part.levels[JUDGED_LEVEL], part.shape.layout, radius(marks)
    grey = view.sample(appearance.frame.positions(marks))
    if np.isnan(grey).all():
        return None
    offset, gain = rough_alignment(grey, appearance.texture.mean)
    limit = offset + gain * (float(appearance.texture.mean.max()) + WHITER)
    outwards = layout.outwards(marks)
    beside = marks + np.exp(1j * np.angle(outwards)) * (size * _ACROSS)
    white, lengths = (view.sample(beside) > limit).max(axis=0), np.abs(outwards) / (2 * size)
    runs = (_longest_run(white[span], lengths[span]) for span in layout.slices.values() if white[span].any())
    if max(runs, default=0) < LEAST_LENGTH:
        return None
    metal = cv2.dilate((view.pixels > limit).view(np.uint8), None)
    return replace(view, pixels=np.where(metal, np.nan, view.pixels))


def _longest_run(chosen: Array, lengths: Array) -> float:
    """Return the length of the longest unbroken stretch of chosen marks around an outline."""
    chosen, reached = np.tile(chosen, 2), np.tile(chosen * lengths, 2).cumsum()
    return float((reached - np.maximum.accumulate(reached * ~chosen)).max())

"""Detect metal (Thodberg 2.6).

Metal is about the whitest thing on a film, and its edge is abrupt all the way round. Dense bone fades into
the rest of the bone, and bright borders and overexposed limbs run along or out of the film's edge.
"""

import cv2
import numpy as np

from napari_raam.core.appearance.scene import Scene, reduction
from napari_raam.core.film import Film
from napari_raam.core.types import Array

WORKING_SIDE = 330
"""A film is halved for as long as its side stays above this many pixels."""

MARGIN = 0.6
"""What is above this share of the film's range, and runs along its edge, is a margin and not metal."""

LEVELS = (0.62, 0.72, 0.82, 0.92)
"""Shares of the film's range at which white patches are cut out."""

LEAST_WHITE, LEAST_DROP, LEAST_ABRUPT_SHARES = 0.76, 0.25, (0.65, 0.8)
LEAST_LEAD, REACH = 0.16, 12
"""Metal is whiter by this much than the anatomy within this many pixels of it."""

LEAST_AREA, PLATE_AREA, MOST_UNEVEN = 30, 400, 0.062


def find_metal(film: Film) -> Array:
    """Return a mask of rings, bangles, plates and screws."""
    return metal_in(Scene(film))


def metal_in(scene: Scene, bone: float = -np.inf) -> Array:
    """Return a mask of the metal outside a scene's blind spots. It is well above the grey value of `bone`."""
    factor = reduction(scene.film.pixels.size**0.5 / WORKING_SIDE)
    grey = scene.whole(factor).pixels
    mask = np.zeros(scene.film.pixels.shape, bool)
    if np.isnan(grey[::2, ::2]).all():
        return mask
    low, high = _range(grey[::2, ::2])
    grey = np.nan_to_num((grey - low) / (high - low or 1))
    least = max((bone - low) / (high - low or 1) + LEAST_LEAD, LEAST_WHITE)
    metal = np.any([_abrupt_patches(grey, level, least) for level in LEVELS], axis=0).view(np.uint8)
    if metal.any():
        # Screw holes and the blurred edge belong to it.
        metal = cv2.dilate(cv2.morphologyEx(metal, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8)), None)
        large = cv2.resize(metal, None, fx=factor, fy=factor, interpolation=cv2.INTER_NEAREST)
        mask[: large.shape[0], : large.shape[1]] = large
    return mask


def _range(grey: Array) -> tuple[float, float]:
    """Return black and white. A bright margin, where the beam was cut off, can be whiter than any metal."""
    low, high = np.nanquantile(grey, [0.02, 0.9995]).tolist()
    bright = (grey > low + MARGIN * (high - low)).view(np.uint8)
    count, labels, boxes, _ = cv2.connectedComponentsWithStats(bright)
    wide = (boxes[:, [3, 2]] / grey.shape).max(axis=1) > 0.5
    margins = wide & (_contact(labels, count) > 0.3 * min(grey.shape)) & (np.arange(count) > 0)
    rest = grey[~margins[labels] & ~np.isnan(grey)]
    return low, float(np.quantile(rest, 0.9995)) if len(rest) > grey.size / 2 else high


def _contact(labels: Array, count: int) -> Array:
    """Count each patch's pixels at the film's edge, which may have a thin dark frame."""
    return np.bincount(
        np.concatenate([labels[[0, 2, -3, -1]].ravel(), labels[:, [0, 2, -3, -1]].ravel()]), minlength=count
    )


def _abrupt_patches(grey: Array, level: float, least: float) -> Array:
    white = (grey > level).view(np.uint8)
    # A cortex is a thin white line, so only the very whitest thin things can be wires.
    thick = cv2.morphologyEx(white, cv2.MORPH_OPEN, None)
    wires = _metal_among(grey, white, least, 2 * LEAST_DROP) if level == LEVELS[-1] else False
    return _metal_among(grey, thick, least, LEAST_DROP) | wires


def _metal_among(grey: Array, white: Array, least: float, drop: float) -> Array:
    count, labels, boxes, _ = cv2.connectedComponentsWithStats(white)
    own, values, areas = labels[white > 0], grey[white > 0], boxes[:, cv2.CC_STAT_AREA].clip(1)
    whiteness = np.bincount(own, values, count) / areas
    uneven = np.bincount(own, np.abs(values - whiteness[own]), count) / areas
    near, far = (cv2.dilate(labels.astype(np.float32), None, iterations=n) for n in (1, 2))
    around = (far > 0) & (near == 0)
    owners = far[around].astype(int)
    rims = np.bincount(owners, minlength=count)
    abrupt = np.bincount(owners, grey[around] < whiteness[owners] - drop, count) / rims.clip(1)
    # Metal is a plateau, while bone keeps getting whiter towards its densest spot. A large and very even
    # patch is a plate, which may have bone along part of its edge.
    plate = (areas > PLATE_AREA) & (uneven < MOST_UNEVEN / 2)
    plateau = (uneven < MOST_UNEVEN) & (abrupt > np.where(plate, *LEAST_ABRUPT_SHARES))
    contact, span = _contact(labels, count), (boxes[:, [3, 2]] / grey.shape).max(axis=1)
    border = (contact > 0.08 * rims) | ((contact > 0) & (span > 0.5))
    metal = (areas >= LEAST_AREA) & (whiteness > least) & plateau & ~border
    for label in np.flatnonzero(metal):
        left, top, width, height = boxes[label, :4]
        box = np.s_[max(top - REACH, 0) : top + height + REACH, max(left - REACH, 0) : left + width + REACH]
        distance = cv2.distanceTransform((labels[box] != label).view(np.uint8), cv2.DIST_L2, 3)
        beside = grey[box][(distance > 2) & (distance < REACH)]
        share = 0.6 if plate[label] else 0.8
        metal[label] = len(beside) and whiteness[label] > np.quantile(beside, share) + LEAST_LEAD
    return metal[labels]

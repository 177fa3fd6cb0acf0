"""What the edge nets are told of each sample of a ribbon.

Nothing here depends on the film's exposure, and blind samples count as flat. Stored nets read the channels
by position, so new ones go at the end.
"""

from collections.abc import Iterator
from functools import cache

import cv2
import numpy as np

from napari_raam.core.types import Array

BOUNDS = np.array([0.7, 4.0, 20.0], np.float32)
"""The c of the bounded gradients g / (|g| + c), in typical gradients of the ribbon."""

FLAT, ABRUPT = 0.1, 12.0
"""Anatomy's gradients lie between these, in typical gradients."""

IN_NEGATIVE = np.array(len(BOUNDS) * [-1, -1, 1] + [1, -1, 1, 1, 1, -1, -1, 1, -1], np.float32)
"""The factor by which each channel differs on the film's negative."""

CHANNELS = len(IN_NEGATIVE)


def channels(grey: Array, gain: Array | float) -> Iterator[Array]:
    """Turn (n, lines + 1, offsets + 1, stations) grey values into (n, lines, offsets, stations) channels.

    Gradients are bounded here, before they are pooled, so that a metal edge cannot outshout a bone's.
    The channels come one at a time, because together they would not fit the processor's cache.
    """
    rising, falling = grey[:, 1:, 1:] - grey[:, :-1, :-1], grey[:, :-1, 1:] - grey[:, 1:, :-1]
    across, along = rising + falling, rising - falling
    blind, level = np.isnan(across), grey[:, 1:, 1:] + grey[:, :-1, :-1]
    if any_blind := blind.any():
        for values in (across, along, level):
            values[blind] = 0
    size = np.sqrt(across * across + along * along)
    typical, middle = _typical(size, level)
    typical *= gain
    slopes = []
    for bound in BOUNDS:
        weight = 1 / (size + bound * typical)
        slopes.append((across * weight, along * weight))
        yield from slopes[-1]
        yield size * weight
    (sharp_slope, _), (slope, slope_along), _ = slopes
    yield slope * slope - slope_along * slope_along
    level -= middle
    shade = level / (np.abs(level) + 40 * typical)
    if any_blind:
        shade[blind] = 0
    yield shade
    yield blind.astype(np.float32)
    yield (size < 0.2 * FLAT * typical).astype(np.float32)
    # Between pieces of cover, only what is neither flat nor abrupt can be anatomy.
    least, most = _of_three(np.minimum, size), _of_three(np.maximum, size)
    abrupt = np.minimum(most, 1000 * typical) * (1 / (ABRUPT * typical))
    yield (clear := 2 * least / ((least + FLAT * typical) * (1 + abrupt * abrupt)))
    yield clear * slope
    yield clear * shade
    # The rim of something pasted on is thinner than any edge that X-rays draw.
    around = _box_filter(size.shape[2]) @ size
    yield (seam := (np.maximum(size, around) - around) / (around + 2 * typical))
    yield seam * sharp_slope


def _of_three(choose: np.ufunc, values: Array) -> Array:
    """Choose among each value and its two neighbours across the outline."""
    chosen = np.empty_like(values)
    chosen[:, :, 0] = values[:, :, 0]
    choose(values[:, :, 1:], values[:, :, :-1], out=chosen[:, :, 1:])
    choose(chosen[:, :, :-1], values[:, :, 1:], out=chosen[:, :, :-1])
    return chosen


@cache
def _box_filter(count: int) -> Array:
    return cv2.blur(np.eye(count, dtype=np.float32), (1, 7), borderType=cv2.BORDER_REFLECT)


def _typical(size: Array, level: Array) -> tuple[Array, Array]:
    """Return each ribbon's typical gradient and grey level, which neither flat cover nor its edges sway.

    The least gradient in each small patch is 0 on flat cover and beside its edges, so anatomy remains.
    """
    count, lines, _, stations = size.shape
    patches = size[:, :, : size.shape[2] // 6 * 6].reshape(count, lines // 2, 2, -1, 6, stations)
    least = patches[:, :, :, :, ::2].min(axis=(2, 4)).reshape(count, -1)
    floor = patches[:, :, 0, :, 0].reshape(count, -1).sum(axis=1)[:, None] * (0.004 / least.shape[1]) + 1e-30
    weights = np.minimum(least / floor, 1) ** 2 + 1e-6
    weights /= weights.sum(axis=1, keepdims=True)
    typical = np.exp(np.vecdot(weights, np.log(least + 2 * floor)))
    middle = np.vecdot(weights, level[:, ::2, 2 : size.shape[2] // 6 * 6 : 6].reshape(count, -1))
    return typical[:, None, None, None], middle[:, None, None, None]

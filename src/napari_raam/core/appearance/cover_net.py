"""The cover net: a small U-shaped net that tells which pixels of a view lie under something opaque.

It knows no anatomy and is the same for every model. `training/cover_net.py` makes its weights.
"""

from functools import cache
from importlib.resources import files

import cv2
import numpy as np

from napari_raam.core.appearance.layers import Layer, forwards, mixed, relu
from napari_raam.core.types import Array

BLOCK, FEATURES = 4, 4
"""The net's finest position stands for a square of pixels with this side, and reads this much of each."""

WIDTHS = (24, 48, 64)
"""The channels at each level. A level has half the resolution of the one before."""

DISTANCES = (((1,), (1,)), ((1, 2), (1,)), ((1, 1, 2, 4, 1), ()))
"""For each level, on the way down and up: the distance between the taps of each pair of layers."""

TILE = BLOCK << len(WIDTHS) - 1


def stack(distances: tuple[int, ...]) -> list[Layer]:
    """Return the layers for these distances."""
    return [(direction, distance) for distance in distances for direction in ("across", "sideways")]


def features(pixels: Array) -> Array:
    """Describe each pixel in terms that the film's exposure does not change. Blind pixels get zeros.

    These are how far its gradient stands out from its neighbours', downwards, to the right and in all, and
    how steep it is.
    """
    some = pixels[::4, ::4][~np.isnan(pixels[::4, ::4])]
    grey = pixels * np.float32(1 / (some.std() or 1) if len(some) else 1)
    out = np.zeros((FEATURES, *pixels.shape), np.float32)
    down, right = np.zeros((2, *pixels.shape), np.float32)
    np.subtract(grey[1:], grey[:-1], out=down[:-1])
    np.subtract(grey[:, 1:], grey[:, :-1], out=right[:, :-1])
    steepness = abs(down) + abs(right)
    out[3] = 0.5 * np.log(steepness + 0.004) + 1.3
    usual = 1.5 * cv2.blur(np.minimum(cv2.patchNaNs(steepness, 0), 0.3), (5, 5)) + 0.01
    for slope, jump in ((down, out[0]), (right.T, out[1].T)):
        low, high = np.minimum(slope[2:], slope[:-2]), np.maximum(slope[2:], slope[:-2])
        np.subtract(slope[1:-1], np.minimum(np.maximum(slope[1:-1], low), high), out=jump[1:-1])
    out[:2] *= 4 / (abs(out[:2]) + usual)
    out[2] = abs(out[0]) + abs(out[1]) - 0.5
    cv2.patchNaNs(out.reshape(-1, out.shape[-1]), 0)
    return out


def cover_odds(pixels: Array) -> Array:
    """Return the log odds that each pixel is covered."""
    rows, cols = pixels.shape
    padded = np.pad(pixels, ((0, -rows % TILE), (0, -cols % TILE)), constant_values=np.nan)
    odds = _through(0, _folded(features(padded)[:, :, None], BLOCK))
    return _unfolded(odds, BLOCK)[0, :rows, 0, :cols]


def _through(level: int, values: Array) -> Array:
    """Take (channels, rows, 1, cols) values through a level and all below it."""
    weights = _weights()

    def run(way: str, distances: tuple[int, ...]) -> None:
        if distances:
            biases = weights[f"{way}_biases{level}"][..., None, None, None]
            forwards(hidden, stack(distances), weights[f"{way}{level}"], biases, None)

    hidden = mixed(weights[f"entry{level}"], values) + weights[f"entry_biases{level}"][:, None, None, None]
    run("down", DISTANCES[level][0])
    if level + 1 < len(WIDTHS):
        hidden += _unfolded(_through(level + 1, _folded(relu(hidden), 2)), 2)
    run("up", DISTANCES[level][1])
    return mixed(weights[f"exit{level}"], relu(hidden, hidden))


def _folded(values: Array, side: int) -> Array:
    """Turn each square of positions into channels."""
    channels, rows, _, cols = values.shape
    squares = values.reshape(channels, rows // side, side, cols // side, side)
    return squares.transpose(0, 2, 4, 1, 3).reshape(-1, rows // side, 1, cols // side)


def _unfolded(values: Array, side: int) -> Array:
    _, rows, _, cols = values.shape
    squares = values.reshape(-1, side, side, rows, cols)
    return squares.transpose(0, 3, 1, 4, 2).reshape(-1, rows * side, 1, cols * side)


@cache
def _weights() -> dict[str, Array]:
    with files(__package__).joinpath("cover_net.npz").open("rb") as file:
        return {name: values.astype(np.float32) for name, values in np.load(file).items()}

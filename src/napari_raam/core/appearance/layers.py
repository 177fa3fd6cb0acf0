"""Residual convolutions on ribbons, forwards and backwards.

Activations are (channels, cells, ribbons, stations), so that one matrix product serves a whole batch.
"""

from collections.abc import Sequence

import numpy as np

from napari_raam.core.types import Array

Layer = tuple[str, int]
"""A layer's direction, and the distance between its three taps.

The direction is "across" the ribbon, "along" it and around, or "sideways", which is along with open ends.
"""


def forwards(
    hidden: Array, layers: Sequence[Layer], weights: Array, biases: Array, tape: list[Array] | None
) -> None:
    """Apply hidden += weights · taps(relu(hidden)) + biases for each layer, in place.

    `weights` are (layers, channels, 3 * channels), and `biases` (layers, channels, 1, ribbons, stations).
    `tape` collects what `backwards` needs.
    """
    taps = np.empty((3, *hidden.shape), hidden.dtype)
    for layer, matrix, bias in zip(layers, weights, biases, strict=True):
        if tape is not None:
            tape.append(taps := np.empty_like(taps))
        relu(hidden, taps[0])
        hidden += _convolved(matrix, taps, layer)
        hidden += bias


def backwards(back: Array, layers: Sequence[Layer], weights: Array, tape: list[Array]) -> tuple[Array, Array]:
    """Carry a slope back through `forwards` in place. Returns the slopes by its weights and its biases."""
    width = len(back)
    # Going backwards is the same convolution, with the taps swapped and each block transposed.
    reverse = (
        weights.reshape(-1, width, 3, width)[:, :, [0, 2, 1]].transpose(0, 3, 2, 1).reshape(weights.shape)
    )
    by_weights = np.empty(weights.shape, back.dtype)
    by_biases = np.empty((len(weights), width, *back.shape[2:]), back.dtype)
    taps = np.empty((3, *back.shape), back.dtype)
    taps[0] = back
    for number in reversed(range(len(layers))):
        seen = tape.pop()
        np.matmul(taps[0].reshape(width, -1), seen.reshape(3 * width, -1).T, out=by_weights[number])
        by_biases[number] = over_cells(taps[0])
        change = _convolved(reverse[number], taps, layers[number])
        change *= seen[0] > 0
        taps[0] += change
    back[:] = taps[0]
    return by_weights, by_biases


def relu(values: Array, out: Array | None = None) -> Array:
    """Return the positive part. numpy compares with an array of zeros several times faster than with 0."""
    return np.maximum(values, np.zeros(values.shape, values.dtype), out=out)


def over_cells(values: Array) -> Array:
    """Sum activations across the ribbons."""
    width, cells, *rest = values.shape
    return (np.ones(cells, values.dtype) @ values.reshape(width, cells, -1)).reshape(width, *rest)


def mixed(matrix: Array, values: Array) -> Array:
    """Multiply each position's channels by a matrix."""
    return (matrix @ values.reshape(matrix.shape[1], -1)).reshape(-1, *values.shape[-3:])


def quarters(values: Array) -> Array:
    """Return a (2, 2, channels, cells / 2, ribbons, stations / 2) view of each 2 × 2 block's corners."""
    width, cells, count, stations = values.shape
    return values.reshape(width, cells // 2, 2, count, stations // 2, 2).transpose(2, 5, 0, 1, 3, 4)


def _convolved(matrix: Array, taps: Array, layer: Layer) -> Array:
    """Fill the second and third tap with the first, shifted either way, and multiply.

    Shifting the flat rows and then mending the ends is several times quicker than shifting a grid.
    """
    (direction, step), (_, width, _, count, stations) = layer, taps.shape
    shift = step * count * stations if direction == "across" else step
    here, behind, ahead = taps.reshape(3, width, -1)
    behind[:, shift:], ahead[:, :-shift] = here[:, :-shift], here[:, shift:]
    if direction == "across":
        behind[:, :shift] = ahead[:, -shift:] = 0
    elif direction == "sideways":
        taps[1, ..., :step] = taps[2, ..., -step:] = 0
    else:
        for near, far in enumerate(range(stations - step, stations)):
            behind[:, near::stations], ahead[:, far::stations] = (
                here[:, far::stations],
                here[:, near::stations],
            )
    return mixed(matrix, taps)

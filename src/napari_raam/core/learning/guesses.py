"""Wrong outlines to practise on: the true ones, spoilt as a start or an unfinished match would be."""

import numpy as np

from napari_raam.core.shape.curves import placed, pose_of, stretched
from napari_raam.core.shape.model import ShapeModel
from napari_raam.core.types import Array, Marks


def rough_guesses(shape: ShapeModel, marks: Marks, roughness: Array, rng: np.random.Generator) -> Marks:
    """Spoil (n, marks) true shapes: like a rough start at a roughness of 1, like a good match near 0."""
    roughness = roughness[:, None]
    spoilt = marks + (placed(shape.mean, marks) - marks) * np.minimum(1.2 * roughness, 1)
    scores = rng.standard_normal((len(marks), len(shape.prior)))
    scores[:, :4] *= 0.95 * roughness
    scores[:, 4:] *= np.hypot(0.3 * np.minimum(roughness, 1.4), 0.3)
    return spoilt + pose_of(shape.mean, marks)[1][:, None] * (scores.astype(np.float32) @ shape.prior)


def with_false_end(marks: Marks, lengths: Array, rng: np.random.Generator) -> Marks:
    """Move one end of each shape in or out by a length, and leave its other half where it is.

    Without such lessons a net takes sides that fit as proof that the end is near, and finds one there.
    """
    centred = marks - marks.mean(axis=1, keepdims=True)
    # Weighting a random direction by the marks turns it towards the long axis.
    ways = np.sum(centred * (centred * np.exp(2j * np.pi * rng.random((len(marks), 1)))).real, axis=1)
    return stretched(marks, (ways / np.abs(ways))[:, None], lengths[:, None])


def astray(marks: Marks, rng: np.random.Generator) -> Marks:
    """Turn (n, marks) shapes by any angle, and move them by half their radius."""
    centres, (spins, ways) = (
        marks.mean(axis=1, keepdims=True),
        np.exp(2j * np.pi * rng.random((2, len(marks), 1))),
    )
    return (marks - centres) * spins + centres + 0.5 * marks.std(axis=1, keepdims=True) * ways

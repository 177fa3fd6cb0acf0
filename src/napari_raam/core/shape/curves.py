"""Closed curves and poses, on complex points (row + 1j * col). The last axis runs along the curve."""

import numpy as np

from napari_raam.core.types import Array, Marks


def as_marks(points: Array) -> Marks:
    """Turn (..., 2) points into complex ones."""
    return points[..., 0] + 1j * points[..., 1]


def as_points(marks: Marks) -> Array:
    """Turn complex points into (..., 2) ones."""
    return np.ascontiguousarray(marks, complex).view(float).reshape(*np.shape(marks), 2)


def signed_area(curve: Marks) -> float:
    """Return the area inside a curve; it is positive when the curve turns from rows towards columns."""
    return float((np.vdot(curve[:-1], curve[1:]) + curve[-1].conjugate() * curve[0]).imag / 2)


def radius(marks: Marks) -> float:
    """Return the root mean square distance of marks from their centre."""
    centred = marks - marks.sum() / marks.size
    return float(np.vdot(centred, centred).real / marks.size) ** 0.5


def arc_shares(curve: Marks) -> Array:
    """Return the (n + 1,) shares of the length, from 0 to 1, at which the curve meets its points."""
    lengths = np.abs(np.diff(np.concatenate([curve[:1], curve, curve[:1]]))).cumsum()
    return lengths / lengths[-1]


def resample(curve: Marks, count: int) -> Marks:
    """Space points evenly along a curve, from its first point."""
    return np.interp(np.arange(count) / count, arc_shares(curve), np.concatenate([curve, curve[:1]]))


def interpolation(count: int, shares: Array) -> Array:
    """Return the (len(shares), count) matrix that reads a curve of `count` marks at shares of its marks."""
    apart = (np.ravel(shares)[:, None] * count - np.arange(count) + count / 2) % count - count / 2
    return np.maximum(0, 1 - np.abs(apart))


def normals(curve: Marks) -> Marks:
    """Return the unit normals of a curve; they point outwards when its signed area is positive."""
    tangents = np.roll(curve, -1, axis=-1) - np.roll(curve, 1, axis=-1)
    return -1j * tangents / np.maximum(np.abs(tangents), 1e-12)


def stretched(marks: Marks, ways: Marks | complex, lengths: Array | float) -> Marks:
    """Move the end of (..., marks) that lies in a unit direction by a length. The other half stays."""
    along = ((marks - marks.mean(axis=-1, keepdims=True)) / ways).real
    return marks + ways * lengths * (along / along.max(axis=-1, keepdims=True)).clip(0)


def normalised(marks: Marks) -> Marks:
    """Centre marks and scale them to a radius of 1."""
    return (marks - marks.mean()) / radius(marks)


def pose_of(shape: Marks, marks: Marks) -> tuple[Marks, Marks]:
    """Return the centre and the turn (scale and rotation) for which marks ≈ centre + turn * shape.

    `shape` is normalised. `marks` may have leading axes.
    """
    return marks.sum(axis=-1) / len(shape), marks @ shape.conj() / len(shape)


def placed(shape: Marks, marks: Marks) -> Marks:
    """Move, turn and scale a normalised shape onto marks."""
    centre, turn = pose_of(shape, marks)
    return centre[..., None] + turn[..., None] * shape


def aligned(shape: Marks, marks: Marks) -> Marks:
    """Undo the pose of marks, which puts them in the tangent space of the normalised shape."""
    centre, turn = pose_of(shape, marks)
    return (marks - centre[..., None]) / turn[..., None]


def carried(source: Marks, target: Marks, marks: Marks) -> Marks:
    """Apply to marks the similarity that best takes source onto target."""
    centre, turn = pose_of(normalised(source), target)
    return centre + turn * (marks - source.mean()) / radius(source)


def procrustes_mean(examples: Marks) -> Marks:
    """Return the normalised mean of (n, m) examples, turned the way they usually lie."""
    mean = normalised(examples[0])
    for _ in range(3):
        mean = normalised(aligned(mean, examples).mean(axis=0))
    return mean * np.exp(1j * np.angle(np.exp(1j * np.angle(pose_of(mean, examples)[1])).sum()))

"""Where a part should lie, as seen from the outlines that have been found."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from napari_raam.core.matching.judged import Judged
from napari_raam.core.model import Model
from napari_raam.core.shape.curves import pose_of
from napari_raam.core.types import Array, Marks

START_SPACING = 0.3
"""The distance between starts, in radii: about as far as a match captures from."""

LIKELY_STARTS, UNLIKELY_STARTS = 15, 60
WIDER, WIDER_TURN = 2.0, 0.15
"""Unlikely starts spread this many times as far, and their size and angle by this much more."""

DISTRUST = 3.0
"""A doubtful outline predicts like a trusted one that is this many times vaguer."""


@dataclass(frozen=True, eq=False)
class Prediction:
    """A Gaussian over a part's pose (centre, turn) in a scene: the mean, and (4, 2) principal axes.

    `source` is the number of the part that it was made from.
    """

    source: int
    mean: Marks
    axes: Marks

    def surprise(self, shape: Marks, marks: Marks) -> float:
        """Return the squared Mahalanobis distance of the pose of these marks."""
        along = (self.axes.conj() @ (np.array(pose_of(shape, marks)) - self.mean)).real
        return float(np.sum((along / np.sum(np.abs(self.axes) ** 2, axis=1)) ** 2))

    def likely_poses(self) -> Marks:
        """Return (n, 2) poses along the two main axes, the likeliest first."""
        lengths = np.linalg.norm(self.axes[:2], axis=1) / abs(self.mean[1])
        grid = (np.indices((7, 7)).reshape(2, -1).T - 3) * np.maximum(START_SPACING / lengths, 0.9)
        distances = np.linalg.norm(grid, axis=1)
        chosen = np.argsort(distances, kind="stable")[:LIKELY_STARTS]
        return self.mean + grid[chosen[distances[chosen] < 3.2]] @ self.axes[:2]

    def unlikely_poses(self) -> Marks:
        """Return (n, 2) poses far around, for a body that is built or held unlike any example."""
        draws = _draws()
        poses = self.mean + WIDER * draws[:, :4] @ self.axes
        shifts, turns = draws[:, 4:].copy().view(complex).T
        poses[:, 0] += 0.7 * START_SPACING * poses[:, 1] * shifts
        poses[:, 1] *= np.exp(WIDER_TURN * turns)
        return poses


class _Source(NamedTuple):
    vagueness: float
    doubtful: bool
    part: int
    name: str


def predictions(model: Model, number: int, done: dict[int, Judged]) -> list[Prediction]:
    """Predict a part from the best source and, if that is doubtful, also from the best trusted one."""
    sources = [
        _Source(model.links.vagueness[number, outline], not found.trusts(name), part, name)
        for part, found in done.items()
        for name, outline in zip(found.fit.part.names, found.fit.part.numbers, strict=True)
    ]
    chosen = [min(sources, key=lambda s: s.vagueness * (DISTRUST if s.doubtful else 1)), min(sources)]
    if chosen[0].doubtful:
        chosen.append(min(sources, key=lambda s: (s.doubtful, s.vagueness)))
    return [_predicted(model, number, source, done[source.part]) for source in dict.fromkeys(chosen)]


def _predicted(model: Model, number: int, source: _Source, found: Judged) -> Prediction:
    shape, link = found.fit.part.shape, (number, model.names.index(source.name))
    centre, turn = pose_of(shape.outline_means[source.name], found.marks_of(source.name))
    return Prediction(
        source.part, turn * model.links.means[link] + [centre, 0], turn * model.links.axes[link]
    )


@cache
def _draws() -> Array:
    return np.random.default_rng(0).standard_normal((UNLIKELY_STARTS, 8))

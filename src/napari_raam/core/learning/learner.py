"""Teach an edge net: Muon for the shared matrices, Adam for each outline's biases and heads."""

from dataclasses import replace

import numpy as np

from napari_raam.core.appearance.net import KNOTS, OWN, SHARED, EdgeNet
from napari_raam.core.learning.lessons import Lessons
from napari_raam.core.types import Array

MATRIX_RATE, VECTOR_RATE, DECAY = 0.006, 0.015, 0.02
WARM_UP = 10
TARGET_BLUR = 0.7
"""The width, in offsets, of the peak that the net should give at the true edge."""


class Learner:
    """A net that is learning, over a planned number of steps.

    Biases and heads are a common part plus each outline's own, so that what one outline teaches helps
    the others. `start` holds the first common part, as its only outline. `dark` is that of `EdgeNet`.
    """

    def __init__(self, start: EdgeNet, dark: Array, steps: int) -> None:
        self.steps, self.done, self.dark, outlines = steps, 0, dark, len(dark)
        self.common = replace(start, **{name: getattr(start, name).copy() for name in SHARED + OWN})
        self.own = {name: np.zeros((outlines, *getattr(start, name).shape[1:]), "f4") for name in OWN}
        self._momentum = {name: np.zeros_like(getattr(start, name)) for name in SHARED}
        self._own_moments = {name: np.zeros((2, *own.shape), "f4") for name, own in self.own.items()}
        self._common_moments = {
            name: np.zeros((2, *_knot_sum(name, own[:1]).shape), "f4") for name, own in self.own.items()
        }
        self._visits = np.zeros(outlines)
        ribbon = start.ribbon
        self._grid = (ribbon.offsets / ribbon.step)[:, None]
        # Lessons have their edge near the middle. Adding that prior here, and not in a match, leaves the
        # net to give a likelihood, which is flat where the edge is hidden.
        self._counts = 200 * np.exp(-np.abs(self._grid) / (0.1 * len(self._grid)))

    def net(self, outlines: Array | slice = slice(None)) -> EdgeNet:
        """Return the net as it stands, for these outlines."""
        vectors = {name: getattr(self.common, name) + own[outlines] for name, own in self.own.items()}
        matrices = {name: getattr(self.common, name).copy() for name in SHARED}
        return replace(self.common, dark=self.dark[outlines], **vectors, **matrices)

    def learn(self, lessons: Lessons) -> float:
        """Take one step. Returns the lessons' mean log-likelihood ratio, against the prior alone."""
        present, rows = np.unique(lessons.outlines, return_inverse=True)
        net, tape = self.net(present), list[Array]()
        logits = net.logits(lessons.features, rows, tape)
        truth = lessons.offsets[:, None] / net.ribbon.step
        usable, lost = np.abs(truth) < len(self._grid) / 2, np.abs(truth) > len(self._grid) / 2
        peak = -0.5 * ((self._grid - np.where(usable, truth, 0)) / TARGET_BLUR) ** 2
        prior = np.log(self._counts + self._counts[::-1])
        wanted, given = _softmax(np.where(lost, prior, peak)), _softmax(logits + prior)
        self._counts += (wanted * usable).sum(axis=(0, 2))[:, None]
        gradient = net.gradient(lessons.features, rows, tape, (given - wanted) * (usable | lost) / truth.size)
        self.done += 1
        pace = min(self.done / WARM_UP, 1, (1.02 - self.done / self.steps) / 0.7)
        self._step_matrices(gradient, pace * MATRIX_RATE)
        self._step_vectors(gradient, present, rows, pace * VECTOR_RATE)
        gain = (wanted * np.log(given / _softmax(prior[None]))).sum(axis=1, keepdims=True)
        return float(gain[usable].mean()) if usable.any() else 0.0

    def _step_matrices(self, gradient: dict[str, Array], rate: float) -> None:
        for name, momentum in self._momentum.items():
            slope, weights = gradient[name], getattr(self.common, name)
            momentum += 0.1 * (slope - momentum)
            weights *= 1 - rate * DECAY
            weights -= rate * _orthogonalised(0.9 * momentum + 0.1 * slope)

    def _step_vectors(self, gradient: dict[str, Array], present: Array, rows: Array, rate: float) -> None:
        self._visits[present] += 1
        gather = (rows == np.arange(len(present))[:, None]).astype(np.float32)
        for name, own in self.own.items():
            slopes = gradient[name]
            slopes = (gather @ slopes.reshape(len(rows), -1)).reshape(-1, *slopes.shape[1:])
            moments = self._own_moments[name][:, present]
            visits = self._visits[present].reshape(-1, *[1] * (own.ndim - 1)).astype(np.float32)
            own[present] = own[present] * (1 - 5 * rate * DECAY) - rate * _adam(moments, slopes, visits)
            self._own_moments[name][:, present] = moments
            step = _adam(self._common_moments[name], _knot_sum(name, slopes), self.done)
            getattr(self.common, name)[:] -= (
                0.5 * rate * (np.tile(step, (1, KNOTS, 1)) if name == "heads" else step)
            )


def _knot_sum(name: str, slopes: Array) -> Array:
    """Sum over outlines and knots, for the part of a bias or head that is the same everywhere."""
    if name == "heads":
        return slopes.reshape(len(slopes) * KNOTS, -1, slopes.shape[-1]).sum(axis=0, keepdims=True)
    return slopes.sum(axis=0, keepdims=True) @ np.ones((KNOTS, 1), np.float32)


def _softmax(logits: Array) -> Array:
    # The floor keeps clear of subnormal numbers, which are very slow.
    odds = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), -20))
    return odds / odds.sum(axis=1, keepdims=True)


def _adam(moments: Array, slope: Array, visits: Array | int) -> Array:
    moments[0] += 0.1 * (slope - moments[0])
    moments[1] += 0.01 * (slope * slope + 1e-16 - moments[1])
    return moments[0] / (1 - 0.9**visits) / np.sqrt(moments[1] / (1 - 0.99**visits))


def _orthogonalised(matrices: Array) -> Array:
    """Muon's Newton-Schulz iteration, which drives the singular values of wide matrices towards 1."""
    matrices = matrices / (np.linalg.norm(matrices, axis=(-2, -1), keepdims=True) + 1e-12)
    for _ in range(4):
        gram = matrices @ matrices.mT
        matrices = 3.4445 * matrices + (2.0315 * gram @ gram - 4.775 * gram) @ matrices
    return matrices

"""The most probable shape given the evidence, by expectation propagation.

The shape has a Gaussian prior. Each station's likelihood, which may have several peaks or none, is
replaced by the Gaussian that acts most like it in the light of all other stations.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.linalg import blas, block_diag, lapack

from napari_raam.core.appearance.ribbon import Ribbon
from napari_raam.core.matching.evidence import Evidence
from napari_raam.core.matching.pins import Hold, held_place
from napari_raam.core.shape.curves import interpolation, pose_of
from napari_raam.core.shape.model import ShapeModel
from napari_raam.core.types import Array, Marks

DOUBT = 0.25
"""A floor under each likelihood: the net may be wrong."""

SWEEPS = (3, 2)
"""The rounds of propagation in a first look and in a later one, which begins with a good guess."""

CARRIED = 0.35
"""The weight that coarse evidence keeps in a fine look."""


@dataclass(frozen=True, eq=False)
class Belief:
    """The posterior after one look. Arrays have a value for each station; lengths are in radii.

    Attributes
    ----------
    marks
        The posterior mean.
    spread, unpinned_spread
        Its standard deviation along the normal, and what that would be without the pins.
    support
        The log-likelihood ratio of the evidence there: 0 where nothing is seen, negative if it disagrees.
    strangeness
        The squared Mahalanobis length of the shape's departure from the mean.
    targets, precisions
        The Gaussian that stands for the station's evidence.
    """

    evidence: Evidence
    marks: Marks
    spread: Array
    unpinned_spread: Array
    support: Array
    strangeness: float
    targets: Marks
    precisions: Array


def infer(
    shape: ShapeModel,
    start: Marks,
    evidence: Evidence,
    trust: float,
    *,
    holds: tuple[Hold, ...] = (),
    before: Belief | None = None,
    coarser: Belief | None = None,
) -> Belief:
    """Combine one look with the prior around `start`, the mean shape in some pose.

    Neighbouring stations err together, and the more so the vaguer they are. So each counts only for `trust`
    times the information in its likelihood. `before` is the belief of the
    previous look, if any, and `coarser` one whose evidence still counts.
    """
    size, offsets, count = evidence.size, evidence.ribbon.offsets, len(evidence.feet)
    step, turn = evidence.ribbon.step, pose_of(shape.mean, evidence.marks)[1]
    reading, modes = _at_stations(shape, evidence.ribbon)
    directions, gaps = evidence.normals, (reading @ start - evidence.feet) / size
    for hold in holds:
        weights, direction = held_place(shape.layout, evidence.marks, hold)
        modes = np.column_stack([modes, shape.prior @ weights])
        directions, gaps = (
            np.append(directions, direction),
            np.append(gaps, (weights @ start - hold.point) / size),
        )
    # Each observation is an offset along a direction; under the prior they are N(expected, covariance).
    effect = (modes * (directions.conj() * (turn / size)).astype(np.complex64)).real.copy()
    expected, covariance = (gaps * directions.conj()).real, effect.T @ effect
    fixed_precision, fixed_pull = np.zeros((2, len(expected)))
    fixed_precision[count:] = [hold.spread**-2 for hold in holds]
    if coarser is not None:
        every = slice(0, count, count // len(coarser.targets))
        fixed_precision[every] = CARRIED * coarser.precisions
        wanted = ((coarser.targets - evidence.feet[every]) * evidence.normals[every].conj()).real / size
        fixed_pull[every] = fixed_precision[every] * wanted

    likelihood = evidence.likelihood + DOUBT
    weight = trust * evidence.information
    others_mean, others_variance = expected[:count], covariance.diagonal()[:count]
    if before is not None:
        others_mean = np.zeros(count)
        others_variance = np.repeat(2 * before.spread**2, count // len(before.spread))
    precision, pull = np.zeros((2, count))
    for sweep in range(SWEEPS[before is not None]):
        own_precision, own_target = _gaussian_for(
            likelihood, offsets, others_mean, others_variance + step**2, step
        )
        damping = 0.6 if sweep else 1.0
        precision += damping * (weight * own_precision - precision)
        pull += damping * (weight * own_precision * own_target - pull)
        total, targets = fixed_precision.copy(), fixed_pull.copy()
        total[:count] += precision
        targets[:count] += pull
        targets /= total
        root = _inverse_factor(covariance, 1 / total)
        forces, stiffness = root @ (targets - expected).astype("f4") @ root, np.vecdot(root.T, root.T)
        # What all other stations say of each: the leave-one-out formulas of a Gaussian process.
        others_mean = (targets - forces / stiffness)[:count]
        others_variance = np.maximum(1 / stiffness - 1 / total, 1e-8)[:count]

    scores = effect @ forces
    variance = _variance(root, total)[:count]
    near = _bell(offsets, (targets - forces / total)[:count], variance + step**2)
    return Belief(
        evidence,
        start + turn * (scores @ shape.prior),
        np.sqrt(variance),
        np.sqrt(_variance(root[:count, :count], total[:count]) if holds else variance),
        np.log((near * likelihood).sum(axis=0) / near.sum(axis=0) / (1 + DOUBT)),
        float(scores[4:] @ scores[4:]),
        evidence.feet + evidence.normals * (size * pull / precision),
        precision,
    )


def _inverse_factor(covariance: Array, noise: Array) -> Array:
    """Return the inverse of the Cholesky factor of a covariance with this noise on its diagonal."""
    both = covariance.copy()
    both.ravel()[:: len(both) + 1] += noise
    factor = lapack.spotrf(both.T, lower=1, overwrite_a=1, clean=0)[0]
    # Solving for the identity is three times quicker than LAPACK's own inverse.
    return blas.strsm(1, factor, _identity(len(both)), lower=1)


@lru_cache(maxsize=16)
def _identity(size: int) -> Array:
    return np.eye(size, dtype=np.float32, order="F")


def _variance(root: Array, precision: Array) -> Array:
    """Return the posterior's variance at the observations, from the inverse factor of their covariance."""
    return np.maximum(1 - np.vecdot(root.T, root.T) / precision, 1e-6) / precision


def _bell(offsets: Array, mean: Array, variance: Array) -> Array:
    apart = offsets[:, None] - mean.astype(np.float32)
    return np.exp(np.maximum(apart * apart * (-0.5 / variance).astype(np.float32), -30))


def _gaussian_for(
    likelihood: Array, offsets: Array, mean: Array, variance: Array, step: float
) -> tuple[Array, Array]:
    """Return the precision and centre of Gaussians that change N(mean, variance) as the likelihoods do."""
    mass, first, second = _powers(len(offsets), step) @ (_bell(offsets, mean, variance) * likelihood)
    first, second = first / mass, second / mass
    precision = np.maximum(1 / (second - first * first + step**2 / 12) - 1 / variance, 0.1 / variance)
    return 1 / (1 / precision + step**2), first + (first - mean) / (precision * variance)


@lru_cache
def _powers(count: int, step: float) -> Array:
    return (((np.arange(count) - (count - 1) / 2) * step) ** np.arange(3)[:, None]).astype(np.float32)


@lru_cache(maxsize=256)
def _at_stations(shape: ShapeModel, ribbon: Ribbon) -> tuple[Array, Marks]:
    """Return the matrix that reads marks at the stations, and the prior's modes there."""
    shares = np.arange(ribbon.stations) / ribbon.stations
    reading = block_diag(*(interpolation(count, shares) for count in shape.layout.counts)).astype(complex)
    return reading, (shape.prior @ reading.T).astype(np.complex64)

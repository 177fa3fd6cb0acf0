"""How far each sample of a matched part departs from its model, in units of normal variation.

Broad changes show in the residual itself. A small lesion drowns there in the differences between people,
which are smooth, so it is sought in the detail that is left when its surroundings are subtracted.
Lengths are in steps of the frame's grid.
"""

from functools import lru_cache

import cv2
import numpy as np

from napari_raam.core.appearance.frame import Frame
from napari_raam.core.appearance.model import at_resolution
from napari_raam.core.matching.explain import explain
from napari_raam.core.matching.fit import Fit
from napari_raam.core.model import Part
from napari_raam.core.threads import single_threaded_blas
from napari_raam.core.types import Array

BROAD, SPOT, SURROUNDINGS, NEIGHBOURHOOD = 3.0, 1.7, 2.0, 12.0

_STIFFNESS = 20.0
"""The weight of the modes' prior. It is above 1 because neighbouring samples are not independent."""
_QUIETEST = 0.05
"""The least variation that a film is taken to have, so that one without noise does not divide by nothing."""


class Departures:
    """The broad and the local departure of each sample of a fit. Darker is negative, and blind is 0."""

    @single_threaded_blas()
    def __init__(self, fit: Fit) -> None:
        self._part, frame, texture = fit.part, fit.part.appearance.frame, fit.part.appearance.texture
        grey = at_resolution(fit.view, frame, fit.marks).sample(frame.positions(fit.marks))
        explanation = explain(texture, grey, robust=True)
        self._seen = seen = np.isfinite(explanation.residual)
        residual = np.where(seen, explanation.residual, 0)
        # The model's guess fills the blind spots, so that their edges are no detail.
        self._filled = explanation.texture + residual
        self._near, broad = (_average(frame, residual / texture.spread, sigma, seen) for sigma in (1, BROAD))
        # A departure counts only as far as the place itself shares it, or metal would spread around it.
        self.broad = np.clip(broad, np.minimum(self._near, 0), np.maximum(self._near, 0)) * seen

    @single_threaded_blas()
    def local(self) -> Array:
        """Return the local departures, which cost several times as much as the broad ones."""
        part, seen = self._part, self._seen
        if not seen.any():
            return np.zeros(len(seen))
        frame, texture, basis = part.appearance.frame, part.appearance.texture, _detail_basis(part)
        detail, weights = _detail(part, self._filled), seen.astype(np.float32)
        prior = np.diag(np.r_[1e-6, _STIFFNESS / texture.variances])
        for _ in range(2):
            weighted = basis * weights
            left = detail - np.linalg.solve(weighted @ basis.T + prior, weighted @ detail) @ basis
            weights = seen / (1 + (left / (4 * np.median(np.abs(left[seen])) + 1e-6)) ** 2)
        local = _average(frame, left, SPOT, seen / texture.spread)
        # Sharp films and coarse trabeculae leave more detail everywhere. That is their normal variation.
        typical = np.minimum(np.abs(local), 3 * np.median(np.abs(local[seen])))
        local /= np.maximum(1.3 * _average(frame, typical, NEIGHBOURHOOD, seen), _QUIETEST)
        # Subtracting the surroundings puts a bright halo around a dark spot, which the residual lacks.
        return local * (local * self._near > 0) * seen


def _average(frame: Frame, values: Array, sigma: float, weights: Array) -> Array:
    """Return the weighted Gaussian mean around each of the (samples,) values."""
    picture = np.zeros((*frame.mask.shape, 2), np.float32)
    picture[frame.mask] = np.c_[values * weights, weights]
    total, weight = cv2.GaussianBlur(picture, (0, 0), sigma, borderType=cv2.BORDER_CONSTANT)[frame.mask].T
    return total / np.maximum(weight, 1e-12)


def _detail(part: Part, values: Array) -> Array:
    spread = part.appearance.texture.spread
    return (values - _average(part.appearance.frame, values, SURROUNDINGS, spread**-2)) / spread


@lru_cache(maxsize=64)
def _detail_basis(part: Part) -> Array:
    texture = part.appearance.texture
    return np.array([_detail(part, row) for row in (texture.mean, *texture.modes)])

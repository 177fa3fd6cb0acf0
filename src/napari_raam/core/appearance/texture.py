"""The statistical model of texture: the grey values in the frame, with mean 0 and standard deviation 1."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from napari_raam.core.pca import principal_components
from napari_raam.core.types import Array

UNTESTED_SPREAD = 0.35
"""The residual to expect of a model that has seen a single subject."""


@dataclass(frozen=True, eq=False)
class TextureModel:
    """Principal components of z-scored textures.

    Attributes
    ----------
    mean : (samples,) array
    modes : (k, samples) array
        Orthonormal.
    variances : (k,) array
    spread : (samples,) array
        The standard deviation of what the model leaves unexplained in subjects that it has not seen.
    """

    mean: Array
    modes: Array
    variances: Array
    spread: Array

    def texture(self, scores: Array | tuple[float, ...] = ()) -> Array:
        """Return the texture with these leading scores, in standard deviations."""
        count = len(scores)
        return self.mean + (np.asarray(scores) * np.sqrt(self.variances[:count])) @ self.modes[:count]

    @cached_property
    def total_spread(self) -> Array:
        """The standard deviation of each sample about the mean."""
        return np.sqrt(self.variances.astype(np.float32) @ self.modes**2 + self.spread**2)


def z_score(values: Array, among: Array | None = None) -> tuple[Array, float]:
    """Return z(x) of the robust paper's equation 5, by the statistics of the samples `among`, and their σ."""
    chosen = values if among is None else values[among]
    if not len(chosen):
        return values * 0, 1.0
    mean = chosen.sum() / len(chosen)
    chosen = chosen - mean
    deviation = float(chosen @ chosen / len(chosen)) ** 0.5 or 1.0
    return (values - mean) / deviation, deviation


def build_texture_model(textures: Array, folds: Array, variance: float) -> TextureModel:
    """Build the model from (n, samples) z-scored textures, NaN where blind, and each example's fold."""
    seen = ~np.isnan(textures)
    known = np.where(seen, textures, 0)
    textures = np.where(seen, textures, known.sum(axis=0) / np.maximum(seen.sum(axis=0), 1)).astype("f4")
    mean, modes, variances = _components(textures, variance)
    spread = np.full(len(mean), UNTESTED_SPREAD)
    if len(np.unique(folds)) > 1:
        squares = np.zeros(len(mean))
        for fold in np.unique(folds):
            rest_mean, rest_modes, _ = _components(textures[folds != fold], variance)
            deviations = textures[folds == fold] - rest_mean
            squares += ((deviations - deviations @ rest_modes.T @ rest_modes) ** 2 * seen[folds == fold]).sum(
                0
            )
        # A few examples' worth of the overall level keeps a sample's estimate from being a fluke.
        spread = np.sqrt((squares + 6 * squares.sum() / seen.sum()) / (seen.sum(axis=0) + 6)).clip(0.02)
    return TextureModel(mean, modes, variances, spread.astype(np.float32))


def _components(textures: Array, variance: float) -> tuple[Array, Array, Array]:
    mean = textures.mean(axis=0)
    modes, variances = principal_components(textures - mean, variance)
    # Three digits are plenty, and a model file then packs to little more than half its size.
    return mean, modes.astype(np.float16).astype(np.float32), variances

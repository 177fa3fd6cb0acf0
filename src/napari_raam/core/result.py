"""What a match returns."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from napari_raam.core.film import Film
from napari_raam.core.shape.outlines import Outlines
from napari_raam.core.shape.raster import label_image
from napari_raam.core.types import Array, Method, Verdict

if TYPE_CHECKING:
    from napari_raam.core.matching.fit import Fit
    from napari_raam.core.matching.judged import Judged
    from napari_raam.core.matching.pictures import Pictures


@dataclass(frozen=True)
class Pose:
    """Where a shape lies: its centre (row, col), RMS radius in pixels, and turn from the mean in degrees."""

    centre: tuple[float, float]
    size: float
    angle: float


@dataclass(frozen=True, eq=False)
class ModeChoice:
    """The robust paper's analysis of the first residual, in grey values from 0 to 255.

    Attributes
    ----------
    residual : (samples,) array
        r̃(p₀) of equation 4.
    valleys : (modes + 1,) array
        Mode i lies between valleys i and i + 1.
    chosen : tuple of int
        The modes that the final match used.
    quality : dict
        Q of equation 8 for each combination that was tried.
    """

    residual: Array
    valleys: Array
    chosen: tuple[int, ...]
    quality: dict[tuple[int, ...], float]


@dataclass(frozen=True, eq=False)
class Result:
    """One instance of a model on a film. Dicts are keyed by the outline's name.

    Attributes
    ----------
    outlines
        (n, 2) arrays of (row, col), with their cuts. An outline that was not found is left out.
    verdicts, reasons
        For every outline of the model: the machine's verdict, and why, in plain words.
    risks
        The estimated probability that the outline is wrong. Sort by it to see the worst first.
    misfits
        Thodberg's misfit (section 2.5).
    uncertainty
        (n,) half-widths in pixels of the band, across the outline, that holds 90% of the true outline.
    poses, shape_scores
        The outline's pose, and its (modes,) scores in standard deviations. They belong to `model_id`.
    mirrored
        Whether the object is the mirror image of the model.
    modes
        For `raam`: the modes of the residual and the chosen ones.
    metal : (rows, cols) mask or None
        The metal that was detected on the whole film and made a blind spot, if that was done.
    """

    film: Film = field(repr=False)
    method: Method
    model_id: str
    outlines: Outlines = field(repr=False)
    verdicts: dict[str, Verdict]
    reasons: dict[str, str] = field(repr=False)
    risks: dict[str, float] = field(default_factory=dict, repr=False)
    misfits: dict[str, float] = field(default_factory=dict, repr=False)
    uncertainty: dict[str, Array] = field(default_factory=dict, repr=False)
    poses: dict[str, Pose] = field(default_factory=dict, repr=False)
    shape_scores: dict[str, Array] = field(default_factory=dict, repr=False)
    mirrored: bool = False
    modes: dict[str, ModeChoice] = field(default_factory=dict, repr=False)
    metal: Array | None = field(default=None, repr=False)
    parts: "dict[int, Judged]" = field(default_factory=dict, repr=False)

    @property
    def fits(self) -> "tuple[Fit, ...]":
        """The matched parts, with all that the search knew of them."""
        return tuple(found.fit for found in self.parts.values())

    @property
    def verdict(self) -> Verdict:
        """ "accepted" if every outline is, "not found" if every outline is, else "check"."""
        kinds = set(self.verdicts.values())
        return kinds.pop() if len(kinds) == 1 else "check"

    @property
    def misfit(self) -> float:
        """The mean misfit of the outlines; NaN when nothing was found."""
        return float(np.mean(list(self.misfits.values()))) if self.misfits else float("nan")

    def labels(self) -> Array:
        """Paint the outlines as a label image, numbered from 1 in the model's order."""
        return label_image(self.outlines, self.film.pixels.shape, tuple(self.verdicts))

    @cached_property
    def history(self) -> tuple[Outlines, ...]:
        """The outlines at each iteration, from the start to the result."""
        from napari_raam.core.matching.fit import replay

        return replay(self.fits)

    @property
    def restored(self) -> Array:
        """The film as float32, with the model's guess in blind spots and disturbed pixels."""
        return self._pictures.restored

    @property
    def residual(self) -> Array:
        """The film minus the model, in standard deviations of the texture; 0 outside the model's frame."""
        return self._pictures.residual

    @property
    def disturbed(self) -> Array:
        """A mask of the pixels in the model's frame that were blind or that the model cannot explain."""
        return self._pictures.disturbed

    @property
    def inliers(self) -> Array:
        """A mask of the other pixels in the model's frame."""
        return self._pictures.inliers

    @cached_property
    def _pictures(self) -> "Pictures":
        # These are as large as the film, so they are only made on request.
        from napari_raam.core.matching.pictures import Pictures

        return Pictures(self.film, self.fits)

"""Match candidates in full, and weigh the outcomes against each other."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from napari_raam.core.matching.cascade import complete
from napari_raam.core.matching.fit import Fit
from napari_raam.core.matching.judged import Judged
from napari_raam.core.matching.request import Request
from napari_raam.core.matching.screening import Candidate
from napari_raam.core.matching.starts import Start
from napari_raam.core.settings import DEFAULT_METHOD
from napari_raam.core.shape.axis import long_axis
from napari_raam.core.shape.curves import radius, stretched
from napari_raam.core.shape.scores import convex_hull, overlap_error, region, shared_area
from napari_raam.core.types import Array

Instance = dict[int, Judged]

PRESENT, CASCADE_PRESENT, CONVINCING = 0.42, 0.31, 0.57
"""Presence is 1 for a film like the examples. From these on, an object is there, and the search ends."""

FAINTLY_PRESENT, BENDING_COST, SMALLNESS_COST = 0.16, 0.026, 0.15
"""A lone part is also there if this much presence is left after these costs."""

MISFIT_COST, UNCOVERED_MISFIT_COST = 0.06, 0.3
"""What the log of the texture's misfit costs: as a rule, and among outlines of an object that looks clean.

Under cover, the higher cost would favour an outline that merely avoids the cover.
"""

NEAR_TIE, MOST_RIVALS = 0.5, 4
"""Up to this many candidates, whose scores are within this of the best, are matched in full."""

STRETCH = 0.3
"""How far from a false end the true one is looked for, in radii."""

NEIGHBOURING = 0.6
"""A look-alike within this many radii of an instance is a neighbouring bone, not another instance."""

DIFFERENT = 13.0
"""The overlap error from which two outlines are clearly different."""

MERIT_NOISE = 0.025
"""How much merit varies by chance."""

SAME_OBJECT, ALIKE = 0.35, 0.25
"""Within so many radii two attempts are of the same object, and so alike that their mean makes sense."""


@dataclass(frozen=True, eq=False)
class Attempt:
    """A whole instance as the default method matches it.

    `bias` is what spoke for or against its start. `smallness` is the log of how many times fewer pixels it
    spans than the smallest example, from 0 to 1.
    """

    parts: Instance
    bias: float
    smallness: float

    @cached_property
    def presence(self) -> float:
        """Its parts' mean presence. A cascade may lack a third of it."""
        shares = [found.presence for found in self.parts.values()]
        return float(np.mean(sorted(shares)[len(shares) // 3 :]) + self.bias / 2 / len(shares))

    @property
    def is_present(self) -> bool:
        """Whether the object is there at all.

        Among the many places tried, a lone part always finds some edges. It takes them by bending, and most
        easily where it is small. A faint object has no more support, but needs neither.
        """
        if len(self.parts) > 1:
            return self.presence > CASCADE_PRESENT
        fit = self.parts[0].fit
        bending = fit.coarse.strangeness / len(fit.part.names)
        costs = BENDING_COST * bending + SMALLNESS_COST * self.smallness
        return self.presence > min(PRESENT, FAINTLY_PRESENT + costs)

    @cached_property
    def log_misfit(self) -> float:
        """The log of how far the anchor's texture is from the examples', as a share of the cut-off."""
        anchor = self.parts[0]
        misfit = next(iter(anchor.judgements.values())).misfit / anchor.fit.part.calibration.misfit_cutoff
        return float(np.log(np.nan_to_num(misfit, nan=1.0) + 1e-3))

    @property
    def merit(self) -> float:
        """What ranks attempts on one film. The texture tells apart outlines whose edges are equally clear."""
        return self.presence - MISFIT_COST * self.log_misfit

    @cached_property
    def hull(self) -> Array:
        """The convex hull of its outlines on the film."""
        return convex_hull(
            np.concatenate([line for p in self.parts.values() for line in p.fit.outlines().values()])
        )

    def is_part_of(self, other: "Attempt") -> bool:
        """Tell whether this lies on the other or, for a lone part, so near that it is a neighbouring bone."""
        if len(self.parts) > 1:
            return same_place(self.hull, other.hull)
        return region(self.hull).distance(region(other.hull)) < NEIGHBOURING * radius(
            other.parts[0].fit.marks
        )

    def is_near(self, other: "Attempt", radii: float) -> bool:
        """Tell whether the two anchors face the same way, and their marks are this near on average."""
        own, fit = self.parts[0].fit, other.parts[0].fit
        near = np.abs(own.marks - fit.marks).mean() < radii * radius(fit.marks)
        return bool(near) and own.scene.mirrored == fit.scene.mirrored

    def differs_from(self, other: "Attempt") -> bool:
        """Tell whether the two anchors are clearly different outlines."""
        pairs = zip(*(attempt.parts[0].fit.outlines().values() for attempt in (self, other)), strict=True)
        return bool(np.mean([overlap_error(one, two) for one, two in pairs]) > DIFFERENT)


def attempted(request: Request, start: Start, bias: float, *, last: bool = False) -> Attempt:
    """Match by the default method, which is the best judge of where the object is.

    Only the `last` attempt may look for cover: most others are faint because they are in the wrong place.
    """
    model, task = request.model, request.task(start.scene)
    task = replace(task, method=DEFAULT_METHOD, holds=(), hides_cover=last and task.hides_cover)
    parts = complete(model, task, start, lambda done, doing: request.progress(0.7 + 0.3 * done, doing))
    smallness = np.log(model.finder.least_radius_px / radius(parts[0].fit.marks))
    return Attempt(parts, bias, float(smallness.clip(0, 1)))


def rivals(request: Request, candidates: list[Candidate]) -> list[Attempt]:
    """Match the best candidates in full. A cascade is its own check, so there one good attempt is enough."""
    attempts = []
    for candidate in candidates[:MOST_RIVALS]:
        if candidate.score > candidates[0].score - NEAR_TIE:
            attempts.append(attempted(request, Start(candidate.scene, {0: candidate.marks}), candidate.bias))
            if len(request.model.parts) > 1 and attempts[-1].presence > CONVINCING:
                break
    best = max(attempts, key=lambda attempt: attempt.merit)
    # More tries would lift a chance resemblance over the bar, so they come only after it is passed.
    if len(request.model.parts) == 1 and best.is_present:
        attempts += [attempted(request, start, best.bias) for start in _with_other_ends(best.parts[0].fit)]
    return attempts


def consensus(request: Request, chosen: Attempt, attempts: list[Attempt]) -> Attempt:
    """Match a lone part once more, from the mean of the attempts on it that may be as good as the best.

    What spoke for a start tells where the object is, but not which of its outlines is right.
    """
    same = [
        replace(attempt, bias=chosen.bias) for attempt in attempts if attempt.is_near(chosen, SAME_OBJECT)
    ]
    cost = UNCOVERED_MISFIT_COST if chosen.log_misfit < 0 else MISFIT_COST
    merits = {attempt: attempt.presence - cost * attempt.log_misfit for attempt in same}
    best = max(same, key=merits.__getitem__)
    alike = [attempt for attempt in same if attempt.is_near(best, ALIKE)]
    weights = [np.exp((merits[attempt] - merits[best]) / MERIT_NOISE) for attempt in alike]
    marks = np.average([attempt.parts[0].fit.marks for attempt in alike], 0, weights)
    return attempted(request, Start(best.parts[0].fit.scene, {0: marks}), best.bias, last=True)


def same_place(one: Array, other: Array) -> bool:
    """Tell whether two hulls lie largely on each other."""
    return shared_area(one, other) > 0.3


def _with_other_ends(fit: Fit) -> list[Start]:
    """Return a fit, and the same with each end further out and further in, in case that end is false."""
    axis, size = long_axis(fit.marks), radius(fit.marks)
    slender = (fit.marks / axis).imag.std() < 0.4 * size
    ways = [axis * turn for turn in ((1, -1) if slender else (1, 1j, -1, -1j))]
    others = [stretched(fit.marks, way, length * size) for way in ways for length in (-STRETCH, STRETCH)]
    return [Start(fit.scene, {0: marks}) for marks in (fit.marks, *others)]

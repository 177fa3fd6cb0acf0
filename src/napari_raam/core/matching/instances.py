"""Turn candidates and starts into whole instances, and keep those that are really there."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from napari_raam.core.appearance.scene import Scene
from napari_raam.core.matching.cascade import complete, mended
from napari_raam.core.matching.finding import find, handedness_bias
from napari_raam.core.matching.fit import Fit, Task
from napari_raam.core.matching.judged import Judged, judged
from napari_raam.core.matching.request import Request
from napari_raam.core.matching.screening import Candidate, screen
from napari_raam.core.matching.starts import Start
from napari_raam.core.model import Model
from napari_raam.core.settings import DEFAULT_METHOD
from napari_raam.core.shape.axis import long_axis
from napari_raam.core.shape.curves import radius, stretched
from napari_raam.core.shape.scores import convex_hull, overlap_error, region, shared_area
from napari_raam.core.types import Array, Box

Instance = dict[int, Judged]

# Presence is 1 for a film like the examples. From these values on, an instance is reported at all, ends the
# search, may be accepted, and is reported beside a better one.
PRESENT, CONVINCING, PLAIN, AS_WELL = 0.31, 0.57, 0.66, 0.8

NEAR_TIE = 0.5
"""Candidates whose scores are within this of the best at their place are matched in full."""

MOST_RIVALS = 4
STRETCH, MISFIT_COST = 0.3, 0.06

PROMISING = 0.1
"""The least score, as a share of the usual support, of an anchor that is worth a cascade."""

NEIGHBOURING = 0.6
"""A look-alike within this many radii of an instance is a neighbouring bone, not another instance."""

CLEAR_LEAD, DIFFERENT = 0.05, 13.0
"""An instance whose presence leads by less, over outlines that differ by this overlap error, is doubted."""


@dataclass(frozen=True, eq=False)
class Attempt:
    """A whole instance as the default method matches it, and what spoke for or against its start."""

    parts: Instance
    bias: float = 0.0

    @cached_property
    def presence(self) -> float:
        """Its parts' mean presence. A cascade may lack a third of it."""
        shares = [found.presence for found in self.parts.values()]
        return float(np.mean(sorted(shares)[len(shares) // 3 :]) + self.bias / 2 / len(shares))

    @cached_property
    def merit(self) -> float:
        """What ranks attempts on one film. The texture tells apart outlines whose edges are equally clear."""
        misfit = (
            next(iter(self.parts[0].judgements.values())).misfit
            / self.parts[0].fit.part.calibration.misfit_cutoff
        )
        return self.presence - MISFIT_COST * float(np.log(np.nan_to_num(misfit, nan=1.0) + 1e-3))

    @cached_property
    def hull(self) -> Array:
        """The convex hull of its outlines on the film."""
        return convex_hull(
            np.concatenate([line for p in self.parts.values() for line in p.fit.outlines().values()])
        )

    def is_part_of(self, other: "Attempt") -> bool:
        """Tell whether this lies on the other or, for a lone part, so near that it is a neighbouring bone."""
        if len(self.parts) > 1:
            return _same_place(self.hull, other.hull)
        return region(self.hull).distance(region(other.hull)) < NEIGHBOURING * radius(
            other.parts[0].fit.marks
        )

    def differs_from(self, other: "Attempt") -> bool:
        """Tell whether the two anchors are clearly different outlines."""
        pairs = zip(*(attempt.parts[0].fit.outlines().values() for attempt in (self, other)), strict=True)
        return bool(np.mean([overlap_error(one, two) for one, two in pairs]) > DIFFERENT)


def best_of(request: Request, starts: list[Start]) -> Instance:
    """Match from the reading of a start that the film bears out best."""
    model = request.model
    if len(starts) == 1:
        return complete(model, request.task(starts[0].scene), starts[0], request.progress)
    biases = [handedness_bias(model, start.scene.mirrored) for start in starts]
    if len(model.parts) > 1:
        attempts = [_attempt(request, start, bias) for start, bias in zip(starts, biases, strict=True)]
        return _as_requested(request, max(attempts, key=lambda attempt: attempt.presence).parts)
    candidates = [
        Candidate(start.scene, start.marks[0], bias) for start, bias in zip(starts, biases, strict=True)
    ]
    best = screen(model.nets[0], model.parts[0], candidates, (4, 1))[0]
    return best_of(request, [Start(best.scene, {0: best.marks})])


def instances(
    request: Request, scene: Scene, *, near: complex | None = None, many: bool = False
) -> Iterator[Instance]:
    """Yield the instances on a film, best first."""
    attempts: list[Attempt] = []
    # A whole cascade is costly, so it needs an anchor with some promise.
    cascade, anchor = len(request.model.parts) > 1, request.model.parts[0]
    hopeless = PROMISING * anchor.calibration.clean_support.mean() if cascade else -np.inf
    for candidates in find(request.model, scene, request.progress, near=near, many=many):
        candidates = [candidate for candidate in candidates if candidate.score > hopeless]
        while candidates:
            hulls = [convex_hull(candidate.points) for candidate in candidates]
            here = [not many or _same_place(hulls[0], hull) for hull in hulls]
            tried = _rivals(request, [c for c, same in zip(candidates, here, strict=True) if same])
            candidates = [c for c, same in zip(candidates, here, strict=True) if not same]
            attempts += tried
            if max(attempt.presence for attempt in tried) < PRESENT:
                break
        if any(attempt.presence > CONVINCING for attempt in attempts):
            break
    kept: list[Attempt] = []
    for attempt in sorted(attempts, key=lambda attempt: -attempt.merit):
        # A click says that the object is there. A further instance must be about as plain as the first.
        least = max(CONVINCING, AS_WELL * kept[0].presence) if kept else PRESENT if near is None else -np.inf
        if attempt.presence > least and not any(attempt.is_part_of(other) for other in kept):
            kept.append(attempt)
            task = attempt.parts[0].fit.task
            parts = mended(request.model, task, attempt.parts, lambda _, doing: request.progress(1, doing))
            parts = _as_requested(request, parts)
            reason = _reason_to_doubt(request.model, attempt, kept[0], attempts)
            yield {number: found.doubted(reason) for number, found in parts.items()}


def _rivals(request: Request, candidates: list[Candidate]) -> list[Attempt]:
    """Match the best candidates in full. A cascade is its own check, so there one good attempt is enough."""
    attempts = []
    for candidate in candidates[:MOST_RIVALS]:
        if candidate.score > candidates[0].score - NEAR_TIE:
            attempts.append(_attempt(request, Start(candidate.scene, {0: candidate.marks}), candidate.bias))
            if len(request.model.parts) > 1 and attempts[-1].presence > CONVINCING:
                break
    best = max(attempts, key=lambda attempt: attempt.merit)
    # More tries would lift a chance resemblance over the bar, so they come only after it is passed.
    if len(request.model.parts) == 1 and best.presence > PRESENT:
        attempts += [_attempt(request, start, best.bias) for start in _with_other_ends(best.parts[0].fit)]
    return attempts


def _with_other_ends(fit: Fit) -> list[Start]:
    """Return a fit, and the same with each end further out and further in, in case that end is false."""
    axis, size = long_axis(fit.marks), radius(fit.marks)
    slender = (fit.marks / axis).imag.std() < 0.4 * size
    ways = [axis * turn for turn in ((1, -1) if slender else (1, 1j, -1, -1j))]
    others = [stretched(fit.marks, way, length * size) for way in ways for length in (-STRETCH, STRETCH)]
    return [Start(fit.scene, {0: marks}) for marks in (fit.marks, *others)]


def _attempt(request: Request, start: Start, bias: float) -> Attempt:
    """Match by the default method, which is the best judge of where the object is."""
    model, task = request.model, Task(request.model.nets, DEFAULT_METHOD, request.settings)
    return Attempt(
        complete(model, task, start, lambda done, doing: request.progress(0.7 + 0.3 * done, doing)), bias
    )


def again(request: Request, scene: Scene, parts: Instance, touched: Callable[[Box], bool]) -> Instance:
    """Match again the parts whose surroundings, pins, settings or method have changed."""
    task, renewed = request.task(scene), {}
    for number, found in parts.items():
        fit, before = found.fit, found.fit.task
        same = (before.method, before.settings) == (task.method, task.settings)
        if (
            same
            and before.holds_on(fit.part) == task.holds_on(fit.part)
            and not touched(scene.box(fit.marks, 0.3))
        ):
            renewed[number] = replace(found, fit=replace(fit, scene=scene))
        else:
            renewed[number] = judged(task, request.model, number, scene, fit.path[0]).doubted(found.doubt)
    return renewed


def _as_requested(request: Request, parts: Instance) -> Instance:
    return again(request, parts[0].fit.scene, parts, lambda _: False)


def _reason_to_doubt(model: Model, chosen: Attempt, best: Attempt, attempts: list[Attempt]) -> str | None:
    """Tell why a good fit may yet be on the wrong thing. A cascade's parts vouch for each other."""
    if len(model.parts) > 1:
        return None
    # A model that could hold nothing out does not know how clearly a stranger's bone shows.
    enough = PLAIN if model.summary.held_out else AS_WELL
    if chosen.presence < max(enough, 0.9 * best.presence):
        return "It is less like the model's examples than expected, so it may be another structure."
    for other in attempts:
        rival = chosen.presence < AS_WELL or other.is_part_of(chosen)
        if rival and other.merit > chosen.merit - CLEAR_LEAD and chosen.differs_from(other):
            return "Another outline fits the film almost as well."
    return None


def _same_place(one: Array, other: Array) -> bool:
    return shared_area(one, other) > 0.3

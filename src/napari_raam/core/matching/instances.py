"""Turn candidates and starts into whole instances, and keep those that are really there."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from napari_raam.core.appearance.scene import Scene
from napari_raam.core.matching.attempts import (
    CONVINCING,
    Attempt,
    Instance,
    attempted,
    consensus,
    rivals,
    same_place,
)
from napari_raam.core.matching.cascade import complete, mended
from napari_raam.core.matching.finding import find, handedness_bias
from napari_raam.core.matching.judged import judged
from napari_raam.core.matching.request import Request
from napari_raam.core.matching.screening import Candidate, screen
from napari_raam.core.matching.starts import Start
from napari_raam.core.model import Model
from napari_raam.core.shape.scores import convex_hull
from napari_raam.core.types import Box

PLAIN, AS_WELL = 0.66, 0.8
"""From this presence on, an instance may be accepted; from this share of a better one's, it is reported."""

PROMISING = 0.04
"""The least score, as a share of the usual support, of an anchor that is worth a cascade."""

CLEAR_LEAD = 0.05
"""An instance whose merit leads that of a clearly different outline by less is doubted."""


def best_of(request: Request, starts: list[Start]) -> Instance:
    """Match from the reading of a start that the film bears out best."""
    model = request.model
    if len(starts) == 1:
        return complete(model, request.task(starts[0].scene), starts[0], request.progress)
    biases = [handedness_bias(model, start.scene.mirrored) for start in starts]
    if len(model.parts) > 1:
        attempts = [attempted(request, start, bias) for start, bias in zip(starts, biases, strict=True)]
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
            here = [not many or same_place(hulls[0], hull) for hull in hulls]
            tried = rivals(request, [c for c, same in zip(candidates, here, strict=True) if same])
            candidates = [c for c, same in zip(candidates, here, strict=True) if not same]
            attempts += tried
            if not any(attempt.is_present for attempt in tried):
                break
        if any(attempt.presence > CONVINCING for attempt in attempts):
            break
    kept: list[Attempt] = []
    for attempt in sorted(attempts, key=lambda attempt: -attempt.merit):
        # A click says that the object is there. A further instance must be about as plain as the first.
        if kept:
            there = attempt.presence > max(CONVINCING, AS_WELL * kept[0].presence)
        else:
            there = attempt.is_present or near is not None
        if there and not any(attempt.is_part_of(other) for other in kept):
            kept.append(attempt)
            parts = _as_requested(request, _polished(request, attempt, attempts))
            reason = _reason_to_doubt(request.model, attempt, kept[0], attempts)
            yield {number: found.doubted(reason) for number, found in parts.items()}


def _polished(request: Request, chosen: Attempt, attempts: list[Attempt]) -> Instance:
    if len(chosen.parts) == 1:
        return consensus(request, chosen, attempts).parts
    task = chosen.parts[0].fit.task
    return mended(request.model, task, chosen.parts, lambda _, doing: request.progress(1, doing))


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

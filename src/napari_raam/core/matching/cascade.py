"""The cascade (Thodberg 2.4): each further part is started from those that have been found."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from napari_raam.core.appearance.scene import Scene
from napari_raam.core.matching.fit import Task
from napari_raam.core.matching.judged import Judged, judged
from napari_raam.core.matching.overlaps import SAME_BONE, excess_overlaps
from napari_raam.core.matching.predictions import Prediction, predictions
from napari_raam.core.matching.screening import SAME_PLACE, Candidate, distinct, looked
from napari_raam.core.matching.starts import Start
from napari_raam.core.model import Model
from napari_raam.core.types import Marks, Progress

GOOD_ENOUGH = 0.43
"""A start whose one look gets this share of both nets' usual support needs no rivals."""

SURPRISE_COST = 0.012
IMPLAUSIBLE = 36.0
"""The squared Mahalanobis distance from its predicted pose beyond which a part is not accepted."""

CLEAR = 0.75
"""A trusted part with this presence is not looked for again."""

CLEARLY_BETTER = 0.1

FAINT = 0.33
"""A part with less presence is not accepted: its place is only its neighbours' guess."""


def complete(model: Model, task: Task, start: Start, progress: Progress) -> dict[int, Judged]:
    """Match the parts that a start places, then all others: in the user's order, else the best predicted."""
    done: dict[int, Judged] = {}
    while len(done) < len(model.parts):
        waiting = [number for number in range(len(model.parts)) if number not in done]
        placed = [number for number in waiting if number in start.marks]
        number = placed[0] if placed else _next(model, waiting, done)
        progress(len(done) / len(model.parts), f"Matching {', '.join(model.parts[number].names)}")
        if placed:
            done[number] = judged(task, model, number, start.scene, start.marks[number])
        else:
            done[number] = _Hunt(model, task, number, start.scene, done).nearby()
    return dict(sorted(done.items()))


def mended(model: Model, task: Task, parts: dict[int, Judged], progress: Progress) -> dict[int, Judged]:
    """Look further afield for the parts that are unclear, and again for those that were started from them.

    This comes last, when the clear parts have claimed their bones. Else a missing bone's outline would take
    its neighbour's.
    """
    if not parts[0].trusts():
        return parts
    order, shaky, parts = [0], set[int](), dict(parts)
    while waiting := [number for number in parts if number not in order]:
        earlier = {number: parts[number] for number in order}
        order.append(number := _next(model, waiting, earlier))
        sources = {prediction.source for prediction in predictions(model, number, earlier)}
        if sources & shaky or not _is_clear(parts[number]):
            shaky.add(number)
    for place, number in enumerate(order):
        if number in shaky:
            progress(place / len(order), f"Looking again for {', '.join(model.parts[number].names)}")
            earlier = {other: parts[other] for other in order[:place]}
            claimed = tuple(parts[other] for other in parts if other not in shaky and _is_clear(parts[other]))
            parts[number] = _Hunt(model, task, number, parts[0].fit.scene, earlier, claimed).best(
                parts[number]
            )
            shaky.remove(number)
    return parts


def _is_clear(found: Judged) -> bool:
    return found.trusts() and found.presence > CLEAR


def _next(model: Model, waiting: list[int], done: dict[int, Judged]) -> int:
    if waiting[0] < len(model.settings.groups):
        return waiting[0]
    sources = np.concatenate([done[number].fit.part.numbers for number in done])
    return waiting[model.links.vagueness[waiting][:, sources].min(axis=1).argmin()]


@dataclass(frozen=True, eq=False)
class _Hunt:
    """The search for one part, from the parts in `sources`. It keeps off the `claimed` ones."""

    model: Model
    task: Task
    number: int
    scene: Scene
    sources: dict[int, Judged]
    claimed: tuple[Judged, ...] = ()

    def nearby(self) -> Judged:
        """Match from the best of the likely starts."""
        enough, candidates = GOOD_ENOUGH * self.model.parts[self.number].calibration.clean_support.mean(), []
        for centre, turn in np.concatenate([each.likely_poses() for each in self._predictions]):
            candidates.append(self._tried(centre + turn * self._mean))
            if candidates[-1].score > enough:
                return self._matched(candidates[-1])
        return self._matched(self._narrowed(candidates, 3)[0])

    def best(self, standing: Judged) -> Judged:
        """Return `standing`, or a clearly better match from the likely starts or else from unlikely ones."""
        rivals = [self.nearby()]
        if not _is_clear(rivals[0]):
            poses = self._predictions[0].unlikely_poses()
            candidates = self._narrowed(
                [self._tried(centre + turn * self._mean) for centre, turn in poses], 10
            )
            rivals += [self._matched(candidate) for candidate in self._narrowed(candidates, 4)]
        return max([standing, *rivals], key=lambda f: self._merit(f) + CLEARLY_BETTER * (f is standing))

    @cached_property
    def _predictions(self) -> list[Prediction]:
        return predictions(self.model, self.number, self.sources)

    @property
    def _mean(self) -> Marks:
        return self.model.parts[self.number].shape.mean

    def _surprise(self, marks: Marks) -> float:
        return min(prediction.surprise(self._mean, marks) for prediction in self._predictions)

    def _cost(self, marks: Marks) -> float:
        """Bodies vary more than a few examples show, so the cost of a surprise levels off."""
        return float(SURPRISE_COST * IMPLAUSIBLE / 2 * np.log1p(2 * self._surprise(marks) / IMPLAUSIBLE))

    def _merit(self, found: Judged) -> float:
        return found.presence - self._cost(found.fit.marks) / 2 - self._trespasses(found)

    def _trespasses(self, found: Judged) -> bool:
        pairs = excess_overlaps(self.model, (found, *self.claimed)).items()
        return any(excess > SAME_BONE for (name, _), excess in pairs if name in found.judgements)

    def _tried(self, marks: Marks) -> Candidate:
        moved = looked(self.task.nets[0], self.model.parts[self.number], Candidate(self.scene, marks))
        return replace(moved, score=moved.score - self._cost(moved.marks))

    def _narrowed(self, candidates: list[Candidate], count: int) -> list[Candidate]:
        """Give the best few another look, and return them best first."""
        again = [self._tried(candidate.marks) for candidate in distinct(candidates, SAME_PLACE, count)]
        return distinct(again, SAME_PLACE, count)

    def _matched(self, candidate: Candidate) -> Judged:
        found = judged(self.task, self.model, self.number, self.scene, candidate.marks)
        if self._surprise(found.fit.marks) > IMPLAUSIBLE:
            return found.doubted("It lies at an unusual place or angle to its neighbours.")
        return (
            found.doubted("Little of it shows where its neighbours place it.")
            if found.presence < FAINT
            else found
        )

"""Teach the edge nets without fold 0, try them on it, and finish teaching them on all examples."""

from collections.abc import Callable
from functools import partial
from threading import Event
from typing import TypeVar

import numpy as np

from napari_raam.core.appearance.net import EdgeNet
from napari_raam.core.learning.calibration import Trial, run_trial, trial_part
from napari_raam.core.learning.learner import Learner
from napari_raam.core.learning.lessons import lesson_batches
from napari_raam.core.learning.parts import PartExamples
from napari_raam.core.learning.polarity import dark_outlines
from napari_raam.core.learning.starting_nets import starting_nets
from napari_raam.core.settings import TrainSettings
from napari_raam.core.threads import side_by_side
from napari_raam.core.types import Progress

Value = TypeVar("Value")

STEPS = {"quick": (50, 60), "normal": (175, 250), "thorough": (1300, 1300)}
"""The coarse and the fine net's steps, times the root of the number of outlines."""

LONE_OUTLINE = 1.4
"""An outline that has no others to learn from counts for this many."""

TRIALS = {"quick": 24, "normal": 80, "thorough": 240}
BATCH = 8
BEFORE_TRIALS = 0.7
"""The share of the steps that the nets take without the held-out examples."""


class Teaching:
    """Each net learns on a thread of its own, while other work fills the gaps that they leave."""

    def __init__(self, parts: list[PartExamples], settings: TrainSettings, progress: Progress) -> None:
        self.parts, self.settings, self.progress = parts, settings, progress
        dark = dark_outlines(parts)
        self.learners = [
            Learner(net, dark, round(steps * max(len(dark), LONE_OUTLINE) ** 0.5))
            for net, steps in zip(starting_nets(), STEPS[settings.effort], strict=True)
        ]
        self.seen, self.unseen = zip(*(_split(part, settings.variance) for part in parts), strict=True)

    def begin(self, meanwhile: Callable[[], Value]) -> Value:
        """Teach without the held-out examples, and return what `meanwhile` returns."""
        return self._teach(list(self.seen), BEFORE_TRIALS, meanwhile)

    def finish(self) -> tuple[tuple[EdgeNet, ...], list[list[Trial]]]:
        """Return the finished nets, and each part's trials of the nets as they were before."""
        trials = self._teach(self.parts, 1.0, partial(self._trials, self._nets()))
        return self._nets(), trials

    def _nets(self) -> tuple[EdgeNet, ...]:
        return tuple(learner.net() for learner in self.learners)

    def _teach(self, source: list[PartExamples], share: float, meanwhile: Callable[[], Value]) -> Value:
        def teach(scale: int, stopped: Event) -> None:
            learner = self.learners[scale]
            until = round(share * learner.steps)
            rng = np.random.default_rng([self.settings.seed, scale, until])
            batches = lesson_batches(source, learner.common.ribbon, BATCH, rng)
            while learner.done < until and not stopped.is_set():
                learner.learn(next(batches))
                if learner.done % 4 == 0:
                    self._report()

        return side_by_side(meanwhile, *(partial(teach, scale) for scale in range(len(self.learners))))

    def _trials(self, nets: tuple[EdgeNet, ...]) -> list[list[Trial]]:
        trials, numbers = [], range(TRIALS[self.settings.effort])
        for seen, unseen in zip(self.seen, self.unseen, strict=True):
            self._report()
            part = trial_part(seen, self.settings.variance)
            trials.append([run_trial(nets, part, unseen, number, self.settings.seed) for number in numbers])
        return trials

    def _report(self) -> None:
        self.progress(
            0.99 * min(learner.done / learner.steps for learner in self.learners), "Learning the edges"
        )


def _split(part: PartExamples, variance: float) -> tuple[PartExamples, PartExamples]:
    """Hold out fold 0. With a single subject that cannot be done, and the trials reuse the examples."""
    held_out = part.folds == 0
    if held_out.all() or not held_out.any():
        return part, part
    return part.among(~held_out).refitted(variance), part.among(held_out)

"""Calibrate the verdict and the uncertainty, by trial matches on examples that were held out."""

from dataclasses import dataclass

import numpy as np

from napari_raam.core.appearance.model import JUDGED_LEVEL, SAMPLE_COUNTS
from napari_raam.core.appearance.net import EdgeNet
from napari_raam.core.appearance.scene import Scene
from napari_raam.core.film import Film
from napari_raam.core.learning.guesses import rough_guesses
from napari_raam.core.learning.lessons import training_view
from napari_raam.core.learning.occluders import covered
from napari_raam.core.learning.parts import PartExamples, build_levels
from napari_raam.core.matching.fit import Task, fit_part
from napari_raam.core.matching.verdict import SIGNS, signs, spread_at_marks
from napari_raam.core.model import Calibration, Part
from napari_raam.core.settings import DEFAULT_METHOD, MatchSettings
from napari_raam.core.shape.curves import as_points, radius
from napari_raam.core.shape.scores import distances_to_curve, overlap_error
from napari_raam.core.types import Array, Marks

USUAL_WEIGHTS = np.array([1.8, 0.5, -0.33, -0.7, 0.12, 0.03])
"""How the signs of a fit predict its log error, before a model's own trials have had their say."""

FIRMNESS = np.array([0.0, 8.0, 20.0, 0.5, 15.0, 15.0])
"""How many trials' worth of evidence stands behind each of those weights."""

BAND_SHARE = 0.91
"""The share of the trials' marks inside the 90% band. New films stray a little further than the trials."""

TRIAL_RADIUS = 64
KINDS = ("clean", "covered", "covered", "lost")


@dataclass(frozen=True, eq=False)
class Trial:
    """A match whose truth is known. Arrays have a row for each outline, NaN if the example lacks it.

    `ratios` holds each mark's distance from the truth, in standard deviations of the posterior.
    """

    kind: str
    signs: Array
    errors: Array
    ratios: Array
    misfit: float


def trial_part(seen: PartExamples, variance: float) -> Part:
    """Return a part that knows only these examples, and is good for trial matches alone."""
    level = build_levels(seen, variance, (SAMPLE_COUNTS[JUDGED_LEVEL],))[0]
    blank = np.ones(len(seen.numbers))
    calibration = Calibration(USUAL_WEIGHTS[None], blank, blank, blank, blank, 1.0)
    return Part(seen.numbers, seen.shape, (level,) * (JUDGED_LEVEL + 1), calibration)


def run_trial(nets: tuple[EdgeNet, ...], part: Part, unseen: PartExamples, number: int, seed: int) -> Trial:
    """Match one held-out example: clean, under random cover, or from a start that is far off."""
    rng, kind = np.random.default_rng([seed, number]), KINDS[number % len(KINDS)]
    example = number // len(KINDS) % len(unseen.examples)
    scene, truth = _disturbed(unseen, example, rng.uniform(0.1, 0.8) if kind == "covered" else 0.0, rng)
    start = rough_guesses(part.shape, truth[None], np.ones(1), rng)[0]
    if kind == "lost":
        turn, away = np.exp(2j * np.pi * rng.random(2))
        turn = turn if rng.random() < 0.6 else np.sign(turn.real)
        start = (start - start.mean()) * turn + start.mean() + 0.5 * TRIAL_RADIUS * away
    fit = fit_part(Task(nets, DEFAULT_METHOD, MatchSettings()), part, scene, start)
    misfit, layout = fit.explanation(JUDGED_LEVEL).misfit, part.shape.layout
    errors, distances = np.full(len(layout.names), np.nan), np.full(len(truth), np.nan)
    for row, span in enumerate(layout.slices.values()):
        if not unseen.cuts[example, span].all():
            true, found = as_points(truth[span]), as_points(fit.marks[span])
            errors[row], distances[span] = overlap_error(true, found), distances_to_curve(found, true)
    return Trial(kind, signs(fit, misfit), errors, distances / spread_at_marks(fit), misfit)


def calibrate(examples: PartExamples, trials: list[Trial]) -> Calibration:
    """Fit each outline's prediction of its error, and the width of its band, to the trials."""
    layout = examples.shape.layout
    kinds, figures, errors, ratios, misfits = (
        np.array([getattr(trial, name) for trial in trials])
        for name in ("kind", "signs", "errors", "ratios", "misfit")
    )
    weights, (scatter, clean, band, usual_cut) = np.zeros(figures.shape[1:]), np.zeros((4, len(layout.names)))
    for row, span in enumerate(layout.slices.values()):
        known = ~np.isnan(errors[:, row])
        weights[row], scatter[row] = _regression(figures[known, row], np.log(errors[known, row].clip(1, 40)))
        clean[row] = max(np.median(figures[kinds == "clean", row, SIGNS.index("support")]), 0.2)
        near = ratios[known & (kinds != "lost"), span]
        band[row] = np.quantile(near, BAND_SHARE) if near.size else 2.0
        cuts = examples.cuts[~examples.cuts[:, span].all(axis=1), span]
        usual_cut[row] = 1.2 * np.quantile((cuts & ~layout.cuts[span]).mean(axis=1), 0.95) + 0.02
    cutoff = 1.5 * np.quantile(np.nan_to_num(misfits[kinds == "clean"]), 0.9) + 1e-3
    return Calibration(weights, scatter, clean, band, usual_cut, float(cutoff))


def _regression(figures: Array, log_errors: Array) -> tuple[Array, float]:
    """Return the weights and the scatter, both drawn towards their usual values while trials are few."""
    hessian = figures.T @ figures + np.diag(FIRMNESS + 1e-6)
    weights = USUAL_WEIGHTS + np.linalg.solve(hessian, figures.T @ (log_errors - figures @ USUAL_WEIGHTS))
    squares = np.sum((log_errors - figures @ weights) ** 2)
    return weights, float(np.sqrt((squares + 8 * 0.3**2) / (len(log_errors) + 8)))


def _disturbed(
    part: PartExamples, example: int, coverage: float, rng: np.random.Generator
) -> tuple[Scene, Marks]:
    """Redraw an example's surroundings with this share under cover. Returns the scene and the true marks."""
    marks = part.marks[example]
    size = radius(marks)
    step = size / TRIAL_RADIUS
    corner = complex(marks.real.min(), marks.imag.min()) - 0.6 * size * (1 + 1j)
    rows, cols = (np.arange(int((np.ptp(x) + 1.2 * size) / step)) for x in (marks.real, marks.imag))
    grid = (corner + step * (rows[:, None] + 1j * cols)).astype(np.complex64)
    pixels = covered(training_view(part, example, 0.005), grid[None], marks, size, coverage, rng)[0]
    return Scene(Film(pixels)), (marks - corner) / step

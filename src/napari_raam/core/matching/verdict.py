"""Judge a fit: how likely each outline is to be wrong, how uncertain it is along its length, and why."""

import math
from dataclasses import dataclass, replace

import numpy as np

from napari_raam.core.appearance.model import JUDGED_LEVEL
from napari_raam.core.matching.evidence import at_marks
from napari_raam.core.matching.fit import Fit
from napari_raam.core.shape.curves import as_points, signed_area
from napari_raam.core.shape.repair import beyond_border
from napari_raam.core.shape.scores import WRONG_ABOVE
from napari_raam.core.types import Array, Verdict

ACCEPTED_RISK = 0.3

SIGNS = ("constant", "spread", "support", "contradiction", "strangeness", "misfit")


@dataclass(frozen=True, eq=False)
class Judgement:
    """The verdict on one outline. `band` is its (marks,) uncertainty in pixels, and `cuts` its cut sides."""

    verdict: Verdict
    reason: str
    risk: float
    misfit: float
    band: Array
    cuts: Array

    def doubted(self, reason: str) -> "Judgement":
        """Withdraw an acceptance."""
        if self.verdict != "accepted":
            return self
        return replace(self, verdict="check", reason=reason, risk=max(self.risk, 0.4))


def signs(fit: Fit, misfit: float) -> Array:
    """Return the (outlines, SIGNS) figures from which the overlap error is predicted."""
    count = len(fit.part.names)
    support, fine = fit.coarse.support.reshape(count, -1), fit.finest.support.reshape(count, -1)
    return np.column_stack(
        [
            np.ones(count),
            np.log(_as_overlap(fit, spread_at_marks(fit))),
            support.mean(axis=1) + fine.mean(axis=1),
            np.minimum(support, 0).mean(axis=1),
            np.full(count, math.log1p(fit.coarse.strangeness / count)),
            np.full(count, math.log(misfit) if misfit > 0 else 0.0),
        ]
    )


def spread_at_marks(fit: Fit) -> Array:
    """Return the posterior's standard deviation at each mark, in pixels."""
    return fit.finest.evidence.size * at_marks(fit.part, fit.finest.spread)


def judge(fit: Fit) -> dict[str, Judgement]:
    """Judge each outline of a fit, by the part's calibration."""
    layout, calibration = fit.part.shape.layout, fit.part.calibration
    misfit = fit.explanation(JUDGED_LEVEL).misfit
    figures = signs(fit, misfit)
    errors = np.exp(np.vecdot(calibration.weights, figures))
    band = calibration.band[layout.owners] * spread_at_marks(fit)
    disagreement = np.zeros(len(errors))
    if fit.task.method != "raam-plus":
        # The calibration is of the edge nets' outline, so the distance to that adds to the error.
        outwards = layout.outwards(fit.marks)
        apart = np.abs(((fit.coarse.marks - fit.marks) * outwards.conj()).real) / (np.abs(outwards) + 1e-9)
        disagreement = _as_overlap(fit, apart)
        errors, band = np.hypot(errors, disagreement), band + apart
    points, judgements = as_points(fit.scene.outward(fit.marks)), {}
    for number, (name, span) in enumerate(layout.slices.items()):
        beyond = beyond_border(points[span], fit.scene.film.pixels.shape)
        risk = 0.5 * math.erfc(
            math.log(WRONG_ABOVE / errors[number]) / (calibration.scatter[number] * 2**0.5)
        )
        seen = figures[number, SIGNS.index("support")] / calibration.clean_support[number]
        verdict: Verdict = "check"
        if math.isnan(misfit):
            risk, reason = 1.0, "Blind spots or the film's border hide all of it."
        elif risk > ACCEPTED_RISK:
            reason = _doubt(seen, disagreement[number] / errors[number], misfit / calibration.misfit_cutoff)
        elif (beyond & ~layout.cuts[span]).mean() > calibration.usual_cut[number]:
            reason = "The film's border cuts it off, so part of the outline is a guess."
        else:
            verdict = "accepted"
            reason = (
                "Its edge is clear." if seen > 0.7 else "Enough of its edge is visible to place the rest."
            )
        judgements[name] = Judgement(verdict, reason, risk, misfit, band[span], beyond | layout.cuts[span])
    return judgements


def _doubt(seen: float, disagreement: float, misfit: float) -> str:
    if disagreement > 0.7:
        return "The outline does not follow the edges in the film."
    if seen < 0.7:
        return f"Its edge shows only {max(seen, 0):.0%} as clearly as in the model's examples."
    if misfit > 1:
        return "It looks unlike the model's examples."
    return "The edges leave its shape too uncertain."


def _as_overlap(fit: Fit, distances: Array) -> Array:
    """Return the overlap error, in percent, that these distances across each outline would amount to."""
    layout = fit.part.shape.layout
    areas = np.bincount(layout.owners, distances * np.abs(layout.outwards(fit.marks)) / 2)
    return 100 * areas / [max(abs(signed_area(fit.marks[span])), 1.0) for span in layout.slices.values()]

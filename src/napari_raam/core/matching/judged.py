"""A matched part with the verdicts on its outlines."""

from dataclasses import dataclass, replace

from napari_raam.core.appearance.scene import Scene
from napari_raam.core.matching.fit import Fit, Task, fit_part
from napari_raam.core.matching.screening import oddness
from napari_raam.core.matching.verdict import ACCEPTED_RISK, Judgement, judge
from napari_raam.core.model import Model
from napari_raam.core.types import Marks


@dataclass(frozen=True, eq=False)
class Judged:
    """A fit and the verdict on each of its outlines.

    `doubt` is what the wider search held against it. It is `settled` once it has been part of a result.
    """

    fit: Fit
    judgements: dict[str, Judgement]
    doubt: str | None = None
    settled: bool = False

    @property
    def presence(self) -> float:
        """The edge nets' support, less the cost of an odd shape, as a share of what the examples got."""
        fit = self.fit
        support = fit.coarse.support.mean() + fit.finest.support.mean() - 4 * oddness(fit.part, fit.coarse)
        return float(support / fit.part.calibration.clean_support.mean())

    @property
    def is_adjustable(self) -> bool:
        """Whether neighbours may move it. Settled parts, the papers' methods and pins are left alone."""
        return (
            not self.settled
            and self.fit.task.method == "raam-plus"
            and not self.fit.task.holds_on(self.fit.part)
        )

    def marks_of(self, name: str) -> Marks:
        """Return one outline, in the scene's coordinates."""
        return self.fit.marks[self.fit.part.shape.layout.slices[name]]

    def trusts(self, *names: str) -> bool:
        """Tell whether these outlines, or else all, are probably right, even if the film cuts them off."""
        return all(self.judgements[name].risk <= ACCEPTED_RISK for name in names or self.judgements)

    def doubted(self, reason: str | None) -> "Judged":
        """Withdraw the acceptance of its outlines, for a reason that the fit itself could not know."""
        if reason is None:
            return self
        return replace(
            self, judgements={name: j.doubted(reason) for name, j in self.judgements.items()}, doubt=reason
        )


def judged(task: Task, model: Model, number: int, scene: Scene, start: Marks) -> Judged:
    """Match and judge one part."""
    fit = fit_part(task, model.parts[number], scene, start)
    return Judged(fit, judge(fit))

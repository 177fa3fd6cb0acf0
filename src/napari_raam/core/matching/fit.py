"""One part, matched from one start by any method."""

from dataclasses import dataclass

from napari_raam.core.appearance.model import at_resolution
from napari_raam.core.appearance.net import EdgeNet
from napari_raam.core.appearance.scene import Scene, View
from napari_raam.core.matching import aam, raam, raam_plus, shape_aam
from napari_raam.core.matching.evidence import at_marks
from napari_raam.core.matching.explain import Explanation, explain
from napari_raam.core.matching.pins import Hold, through
from napari_raam.core.matching.posterior import Belief
from napari_raam.core.model import Part
from napari_raam.core.result import ModeChoice
from napari_raam.core.settings import MatchSettings
from napari_raam.core.shape.curves import placed
from napari_raam.core.shape.outlines import Outlines
from napari_raam.core.types import Marks, Method


@dataclass(frozen=True)
class Task:
    """How parts are to be matched. In a cascade each takes more looks, as others are started from it."""

    nets: tuple[EdgeNet, ...]
    method: Method
    settings: MatchSettings
    holds: tuple[Hold, ...] = ()
    cascade: bool = False
    hides_cover: bool = False

    def holds_on(self, part: Part) -> tuple[Hold, ...]:
        """Return the pins of this part's outlines."""
        return tuple(hold for hold in self.holds if hold.outline in part.names)


@dataclass(frozen=True, eq=False)
class Fit:
    """A matched part. Marks are in the scene's coordinates.

    Attributes
    ----------
    path
        The marks at each iteration, from the start to the end.
    coarse, finest
        What the edge nets believe there. They judge every method's fit.
    """

    part: Part
    task: Task
    scene: Scene
    view: View
    path: tuple[Marks, ...]
    coarse: Belief
    finest: Belief
    modes: ModeChoice | None = None
    selection: raam.Selection | None = None

    @property
    def marks(self) -> Marks:
        """The matched shape."""
        return self.path[-1]

    def outlines(self, iteration: int = -1) -> Outlines:
        """Return the outlines on the film at an iteration."""
        return self.part.shape.layout.split(self.scene.outward(self.path[iteration]))

    def explanation(self, level: int = -1) -> Explanation:
        """Explain the film under the matched shape at one resolution, robustly if the method is robust."""
        appearance = self.part.levels[level]
        view = at_resolution(self.view, appearance.frame, self.marks)
        grey = view.sample(appearance.frame.positions(self.marks))
        if self.selection is not None:
            return self.selection.explain(appearance.texture, grey)
        return explain(appearance.texture, grey, robust=self.task.method == "raam-plus")


def fit_part(task: Task, part: Part, scene: Scene, start: Marks) -> Fit:
    """Match a part. The papers' methods begin with the mean shape in the pose of `start`."""
    view, holds = scene.view(start), task.holds_on(part)
    if task.method == "raam-plus":
        hide_metal, patient = task.settings.metal != "off", task.cascade or bool(holds)
        looks = raam_plus.search(
            task.nets,
            part,
            view,
            start,
            holds,
            hide_metal=hide_metal,
            hide_cover=task.hides_cover,
            patient=patient,
        )
        path = [belief.marks for belief in looks.coarse + looks.fine]
        if holds:
            spread = at_marks(part, looks.fine[-1].unpinned_spread)
            path[-1] = through(part.shape.layout, path[-1], holds, spread)
        return Fit(part, task, scene, view, (start, *path), looks.coarse[-1], looks.fine[-1])
    posed, modes, selection = placed(part.shape.mean, start), None, None
    if task.method == "raam":
        path, modes, selection = raam.search(part, view, posed, task.settings)
    else:
        path = list((aam if task.method == "aam" else shape_aam).search(part, view, posed))
    path = [start, *path]
    path += [through(part.shape.layout, path[-1], holds)] if holds else []
    belief = raam_plus.glance(task.nets[0], part, view, path[-1])
    return Fit(part, task, scene, view, tuple(path), belief, belief, modes, selection)


def replay(fits: tuple[Fit, ...]) -> tuple[Outlines, ...]:
    """Return all outlines at each iteration. A part that finishes early stays where it ended."""
    return tuple(
        Outlines(
            {name: line for fit in fits for name, line in fit.outlines(min(step, len(fit.path) - 1)).items()}
        )
        for step in range(max((len(fit.path) for fit in fits), default=0))
    )

"""Keeps the matches on the current film up to date with the brush, the pins and the settings."""

from collections.abc import Callable, Iterable, Sequence
from time import perf_counter
from typing import TYPE_CHECKING, Any

import psygnal
from qtpy.QtCore import QTimer

import napari_raam as raam
from napari_raam.core.result import Result
from napari_raam.core.settings import DEFAULT_METHOD, MatchSettings
from napari_raam.core.types import Array, Box, Method, Progress
from napari_raam.gui.common.blind_spots import blind_spots_of
from napari_raam.gui.common.dock import Dock
from napari_raam.gui.common.pacing import Pacer
from napari_raam.gui.match_dock.case import Case, Instance

if TYPE_CHECKING:
    from napari_raam.core.model import Model

SETTLE_MS = 250
"""What is too slow to follow the brush waits until it has rested this long."""

_LINGER_S = 0.045
_NOWHERE: Box = (slice(0, 0), slice(0, 0))


class Session:
    """The state behind the match dock.

    Finding and comparing run in the dock's lane of jobs, with its progress bar. Following the brush has a
    lane of its own, and takes all that changed since its last run at once, so it never falls behind.

    Attributes
    ----------
    others
        The methods that are compared with the chosen one.
    selected
        The instance and outline that reviews and explanations refer to.
    """

    moved = psygnal.Signal()
    """Outlines or pins changed. It is emitted at the pace of the mouse."""
    settled = psygnal.Signal()
    selection_changed = psygnal.Signal()
    film_opened = psygnal.Signal()
    lost = psygnal.Signal()
    """The blind spots changed, and there is no outline to follow them."""

    def __init__(self, dock: Dock) -> None:
        self.workspace, self.jobs = dock.workspace, dock.jobs
        self.blind = blind_spots_of(self.workspace)
        self.case: Case | None = None
        self.method: Method = DEFAULT_METHOD
        self.others: tuple[Method, ...] = ()
        self.settings = MatchSettings()
        self.selected: tuple[int, int] = (0, 0)
        self.has_matched = False
        self.files, self._following = dock.new_jobs(), dock.new_jobs()
        self._changed: Box | None = None
        self._comparing = self._comparison_is_stale = False
        self._rest = QTimer(dock, singleShot=True, interval=SETTLE_MS)
        self._rest.timeout.connect(self._settle)
        self.pacer = Pacer(dock)

        dock.watch(self.blind.changed, self._on_blind_spots)
        dock.watch(self.workspace.work_changed, self._on_work)
        dock.listen(self.blind.saved, self._on_stroke_end)
        dock.listen(self.workspace.film_changed, self.open_film)
        dock.listen(self.jobs.idle, self._on_idle)
        dock.listen(self._following.idle, self._follow)

    @property
    def instances(self) -> list[Instance]:
        return self.case.instances if self.case else []

    @property
    def methods(self) -> tuple[Method, ...]:
        """The chosen method, then the others."""
        return tuple(dict.fromkeys((self.method, *self.others)))

    @property
    def at_rest(self) -> bool:
        return not (self.jobs.busy or self._following.busy or self._rest.isActive() or self.pacer.busy)

    @property
    def is_current(self) -> bool:
        """Whether the outlines that are shown take all strokes and pins into account."""
        return not (self._following.busy or (self.jobs.busy and not self._comparing))

    def selection(self) -> tuple[Instance, str] | None:
        if not self.instances:
            return None
        instance = self.instances[min(self.selected[0], len(self.instances) - 1)]
        return instance, instance.names[min(self.selected[1], len(instance.names) - 1)]

    def select(self, instance: Instance, name: str) -> None:
        self.selected = self.instances.index(instance), instance.names.index(name)
        self.selection_changed.emit()

    def open_film(self) -> None:
        self.pacer.stop()
        self.jobs.cancel()
        self._following.cancel()
        self._changed, self.selected = None, (0, 0)
        work = self.workspace.work()
        self.case = None if work is None else Case(self.workspace.film(), work)
        self.moved.emit()
        self.settled.emit()
        self.film_opened.emit()

    def find(self, model: "Model", method: Method, starts: Sequence[Any], every: bool) -> None:
        """Match afresh. The method that was used before on this film stays, for comparison."""
        if (case := self.case) is None:
            self.workspace.film()
            return
        known = [instance.result for instance in case.instances if model is case.model]
        request = case, model, method, self.settings, self.blind.mask, starts, every, known
        if case.instances and method != self.method:
            self.others = self.methods
            for instance in case.instances:
                instance.compared[self.method] = instance.result
        self.method, self.has_matched = method, True

        def work(progress: Progress) -> list[Instance]:
            from napari_raam.gui.match_dock.finding import Search

            return Search(*request).run(progress)

        def done(instances: list[Instance]) -> None:
            case.model, case.instances = model, instances
            case.adopt(case.work)
            if not any(instance.result.outlines for instance in instances):
                self._changed = None
            self._comparison_is_stale = True
            self._show()

        self._comparing = False
        self.jobs.run(work, done, "Matching")

    def suggest(self, done: Callable[[Array], None]) -> None:
        """Look for blind spots, after any match that is under way."""
        if (case := self.case) is None:
            return
        options = {"blind_spots": self.blind.mask, "settings": self.settings}

        def work(progress: Progress) -> Array:
            from napari_raam.gui.match_dock.finding import suggest_blind_spots

            return suggest_blind_spots(case, [instance.result for instance in case.instances], **options)

        self._comparing = False
        self.jobs.run(work, done, "Looking for blind spots", interrupt=False)

    def compare(self, methods: Iterable[Method]) -> None:
        """Keep these methods' matches beside the chosen one's from now on."""
        self.others, self._comparison_is_stale = tuple(methods), True
        self._stop_comparing()
        for instance in self.instances:
            instance.compared = {m: result for m, result in instance.compared.items() if m in self.others}
        self.moved.emit()
        self._settle()

    def use_modes(self, instance: Instance, name: str, modes: tuple[int, ...]) -> None:
        """Match one outline by `raam` again, with these modes of its residual."""
        previous = instance.result_of("raam")
        assert previous is not None
        row, col = previous.outlines[name].mean(axis=0).astype(int)
        work = self._rematch(
            instance, previous, changed=(slice(row, row + 1), slice(col, col + 1)), modes=modes
        )

        def done(result: Result) -> None:
            if instance.result.method == "raam":
                instance.result = result
            else:
                instance.compared["raam"] = result
            self._show()

        self._comparing = True
        self.jobs.run(lambda _: work(), done, "Matching with other modes")

    def preview(self) -> None:
        """Show changes to the instances' `work` that are not saved yet, as during a drag."""
        self._follow()
        self.moved.emit()
        self._rest.start()

    def commit(self, *instances: Instance) -> None:
        self._edit(lambda case: case.commit(instances))

    def undo(self) -> None:
        self._edit(Case.undo)

    def redo(self) -> None:
        self._edit(Case.redo)

    def _edit(self, change: Callable[[Case], None]) -> None:
        if self.case is not None:
            try:
                change(self.case)
            finally:
                self.preview()
                self.settled.emit()
            self.workspace.work_changed.emit(self)

    def _on_work(self, sender: object) -> None:
        if sender is not self and self.case is not None and (work := self.workspace.work()) is not None:
            self.case.adopt(work)
            self.preview()

    def _on_blind_spots(self, box: Box) -> None:
        if (old := self._changed) is not None:
            rows, cols = (
                slice(min(a.start, b.start), max(a.stop, b.stop)) for a, b in zip(old, box, strict=True)
            )
            box = rows, cols
        self._changed = box
        self._follow()

    def _on_stroke_end(self) -> None:
        if self._changed is not None and not any(instance.result.outlines for instance in self.instances):
            self.lost.emit()

    def _on_idle(self) -> None:
        self._comparing = False
        if self.instances and (standing := self.instances[0].result.method) != self.method:
            # The match by another method was cancelled or failed.
            self.method = standing
            self.compare(method for method in self.others if method != standing)
        self._follow()
        if not self._rest.isActive():
            self._compare_if_stale()

    def _follow(self) -> None:
        if not self.is_current:
            return
        due = [
            instance
            for instance in self.instances
            if instance.result.outlines and (self._changed or instance.pins() != instance.matched_pins)
        ]
        if not due:
            return
        self._stop_comparing()
        box, self._changed = self._changed or _NOWHERE, None
        works = [self._rematch(instance, instance.result, changed=box) for instance in due]
        for instance in due:
            instance.matched_pins = instance.pins()

        def done(results: list[Result]) -> None:
            for instance, result in zip(due, results, strict=True):
                instance.result = result
            self._comparison_is_stale = True
            self._rest.start()
            self.moved.emit()

        self._rest.start()  # Else the slow layers might be redrawn in the middle of this match.
        self._following.run(lambda _: [work() for work in works], done)
        # A quick match then shows in the same redraw as the stroke, instead of waiting for one of its own.
        self._following.linger(_LINGER_S)

    def _show(self) -> None:
        self.pacer.redraw_later()
        self.moved.emit()
        self.settled.emit()

    def _settle(self) -> None:
        self.settled.emit()
        self.pacer.redraw_later()
        self._compare_if_stale()

    def _compare_if_stale(self) -> None:
        if not self._comparison_is_stale or self.jobs.busy or self._following.busy:
            return
        self._comparison_is_stale = False
        if not self.others:
            return
        tasks = [
            (instance, method, self._rematch(instance, instance.result, method=method))
            for instance in self.instances
            for method in self.methods
            if instance.result.fits
        ]

        def work(progress: Progress) -> list[tuple[Result, float]]:
            timed: list[tuple[Result, float]] = []
            for _, method, run in tasks:
                progress(len(timed) / len(tasks), f"Matching by {method}")
                began = perf_counter()
                timed.append((run(), perf_counter() - began))
            return timed

        def done(timed: list[tuple[Result, float]]) -> None:
            for (instance, method, _), (result, seconds) in zip(tasks, timed, strict=True):
                instance.seconds[method] = seconds
                if method != instance.result.method:
                    instance.compared[method] = result
            self._show()

        self._comparing = True
        self.jobs.run(work, done)

    def _stop_comparing(self) -> None:
        if self._comparing:
            self.jobs.cancel()

    def _rematch(self, instance: Instance, previous: Result, **options: Any) -> Callable[[], Result]:
        """Bind the present state, for a call in the background."""
        assert self.case is not None and self.case.model is not None
        model = self.case.model
        options |= {"blind_spots": self.blind.mask, "pins": instance.pins(), "settings": self.settings}
        return lambda: raam.rematch(model, previous, **options)

"""The match dock's layout, and the actions that concern several of its parts."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

import numpy as np
from napari.layers import Labels, Shapes
from napari.utils.notifications import show_info
from qtpy.QtCore import QTimer
from qtpy.QtWidgets import QPushButton

from napari_raam.core.errors import RaamError
from napari_raam.core.settings import DEFAULT_METHOD
from napari_raam.core.shape.raster import label_image
from napari_raam.core.types import METHODS, Array, Method, Progress
from napari_raam.gui.common import convert
from napari_raam.gui.common.choices import LayerChoice, ModelChoice, film_choice
from napari_raam.gui.common.dock import Dock, Section
from napari_raam.gui.common.remembered import remembered
from napari_raam.gui.common.widgets import button, check, combo, row
from napari_raam.gui.common.workspace import DERIVED
from napari_raam.gui.match_dock.comparing import Comparing
from napari_raam.gui.match_dock.correcting import Correcting
from napari_raam.gui.match_dock.explaining import Explaining
from napari_raam.gui.match_dock.exporting import ask_to_export
from napari_raam.gui.match_dock.options import Options
from napari_raam.gui.match_dock.reviewing import Reviewing
from napari_raam.gui.match_dock.session import Session
from napari_raam.gui.match_dock.starts import Starts

if TYPE_CHECKING:
    from napari import Viewer

    from napari_raam.core.model import Model

_METHOD_TIP = """raam-plus: robust and the most accurate
raam: the robust AAM of Beichel and others
aam: the standard AAM, which implants mislead
shape-aam: Thodberg's search on shape alone"""

_WARM_UP_MS = 400
_LATE_IMPORTS = "pandas", "skimage.color.colorconv", "skimage.draw.draw", f"{__package__}.finding"


def _warm_up(progress: Progress) -> None:
    for module in _LATE_IMPORTS:
        import_module(module)


class MatchDock(Dock):
    """Match a model to the current film, and follow the user's blind spots and corrections."""

    def __init__(self, napari_viewer: "Viewer") -> None:
        super().__init__(napari_viewer)
        self.session = session = Session(self)
        self.correcting = Correcting(self, session)
        self.layers = self.correcting.layers

        self._add_matching(self.section())
        self.reviewing = Reviewing(self, self.section("Outlines"), session)
        self.compare_section = self.section("Comparison")
        self.comparing = Comparing(self, self.compare_section, session, self.layers, self.compare)
        self.why_section = self.section("See why", folded=True)
        self.explaining = Explaining(self, self.why_section, session)
        self.starts = Starts(self, self.section("Start", folded=True), self.match)
        self._add_settings(self.section("More", folded=True))

        # napari may be in the middle of adding or removing a layer when it tells us.
        self._opened, self._deleted = (QTimer(self, singleShot=True, interval=0) for _ in range(2))
        self.listen(self._opened.timeout, self._match_new_film)
        self.listen(self._deleted.timeout, self._drop_deleted_methods)
        self.listen(self.viewer.layers.events.removed, self._deleted.start)
        self.listen(session.film_opened, self._on_film)
        self.listen(session.lost, self._match_if_asked_before)
        self.listen(session.moved, self.layers.draw)
        self.listen(session.selection_changed, self.layers.draw)
        self.listen(session.settled, partial(session.pacer.when_free, self.layers.settle))
        self.show_jobs(self.models.jobs)
        session.open_film()
        # What napari imports for its first Labels layer would freeze the first match for a moment.
        warm = QTimer(self, singleShot=True, interval=_WARM_UP_MS)
        self.listen(warm.timeout, lambda: self.new_jobs().run(_warm_up, lambda _: None))
        warm.start()

    def match(self) -> None:
        """Match the chosen model by the chosen method, from the chosen start."""
        self.workspace.film()
        self.models.with_model(self._match)

    def compare(self) -> None:
        """Run the ticked methods from the same start as the chosen one."""
        if not (methods := self.comparing.ticked()):
            raise RaamError("tick the methods to compare")
        self.session.settings = self.options.read()
        self._with_layers(tuple(methods), partial(self._compare, methods))

    def suggest(self) -> None:
        """Paint the metal, and what the model cannot explain."""

        def paint(mask: Array) -> None:
            if mask.any():
                self._use_tool(partial(self.session.blind.add, mask))
            else:
                show_info("No metal and nothing unexplained was found.")

        self.workspace.film()
        self.session.suggest(paint)

    def _add_matching(self, section: Section) -> None:
        blind = self.session.blind
        self.films = section.add(film_choice(self), "Film")
        self.models = ModelChoice(self)
        section.add(self.models.widget, "Model")
        self.method = remembered("match/method", combo(METHODS, _METHOD_TIP, DEFAULT_METHOD))
        section.add(
            row(self.method, self._button("Match", "Outline the film", self.match, "Shift-M")), "Method"
        )
        paint, draw, drag = (
            partial(self._use_tool, tool) for tool in (blind.paint, blind.draw, self.correcting.start)
        )
        blind_spots = row(
            self._button("Paint", "Paint over an implant; the outline follows the brush", paint, "Shift-B"),
            button("Polygon", "Draw a blind spot as a polygon; end it with Esc", draw),
            button("Suggest", "Paint metal, and what the model cannot explain", self.suggest),
        )
        section.add(blind_spots, "Blind spots")
        corrections = row(
            self._button(
                "Drag", "Drag a point of the outline to its place; Shift-click frees it", drag, "Shift-D"
            ),
            self._button("Undo", "Take back the last pin, edit or review", self.session.undo, "Alt-Z"),
            self._button("Redo", "Do it again", self.session.redo, "Alt-Shift-Z"),
        )
        section.add(corrections, "Correct")

    def _add_settings(self, section: Section) -> None:
        self.every = check("Find every instance", "Outline both hands, for example, not only the best", True)
        self.automatic = check("Match each new film", "Go on matching as you step through a folder", True)
        section.add(remembered("match/every", self.every))
        section.add(remembered("match/automatic", self.automatic))
        section.add(self.reviewing.side, "Side")
        self.source = LayerChoice(
            self,
            lambda layer: isinstance(layer, Labels | Shapes) and DERIVED not in layer.metadata,
            "A Labels or Shapes layer of your own",
        )
        take = button("Add", "Add that layer's labels or shapes to the blind spots", self._take_blind_spots)
        section.add(row(self.source.widget, take), "Blind spots from")
        clear = partial(self._use_tool, self.session.blind.clear)
        section.add(
            row(
                button("Clear blind spots", "Erase this film's blind spots", clear),
                button("Clear pins", "Take the pins out of the selected outline", self.correcting.clear_pins),
                button(
                    "Export…",
                    "Save the outlines, as DICOM SEG among others",
                    partial(ask_to_export, self, self.session),
                ),
            )
        )
        self.options = Options(section)

    def _button(self, text: str, tip: str, action: Callable[[], None], key: str) -> QPushButton:
        self.shortcut(key, action)
        return button(text, f"{tip} ({key})", action)

    def _use_tool(self, tool: Callable[[], None]) -> None:
        self.comparing.side_by_side.setChecked(False)
        tool()

    def _match(self, model: "Model") -> None:
        session = self.session
        session.settings = self.options.read()
        starts, method, every = (
            self.starts.read(model.names),
            self.method.currentText(),
            self.every.isChecked(),
        )

        def find() -> None:
            session.find(model, method, starts, every)
            self._add_layers()

        self._with_layers(session.others, find)

    def _compare(self, methods: Iterable[Method]) -> None:
        session = self.session
        session.compare(methods)
        current = session.case is not None and session.case.model is self.workspace.model
        if session.instances and current and session.method == self.method.currentText():
            self._add_layers()
        else:
            self.match()

    def _with_layers(self, others: tuple[Method, ...], then: Callable[[], None]) -> None:
        """Add the layers one at a time first: all at once would freeze the viewer, more so beside a match."""

        def steps() -> Iterator[bool]:
            for shows in self.layers.adding((self.method.currentText(), *others)):
                self._keep_panels()
                yield shows

        self.session.pacer.run(steps(), then)

    def _add_layers(self) -> None:
        session = self.session
        self.layers.keep_only(session.methods)
        session.blind.show()
        self.layers.add(session.methods)
        if session.case is not None and any(saved.pins() for saved in session.case.work.instances):
            self.layers.add_pins()
        self.layers.draw()
        self._keep_panels()

    def _keep_panels(self) -> None:
        """A new layer upsets the side-by-side view. If it is ours, lay the panels out again."""
        if self.comparing.panels.disturbed.isActive():
            self.comparing.panels.show()

    def _take_blind_spots(self) -> None:
        if (layer := self.source.layer) is None:
            raise RaamError("there is no Labels or Shapes layer to take blind spots from")
        shape = self.workspace.film().pixels.shape
        if isinstance(layer, Labels):
            mask = np.asarray(layer.data)
        else:
            lines = convert.drawn(layer, self.workspace.image)
            mask = label_image({str(number): line for number, line in enumerate(lines)}, shape)
        self._use_tool(partial(self.session.blind.add, mask))

    def _on_film(self) -> None:
        self.starts.forget()
        self._opened.start()

    def _match_new_film(self) -> None:
        if (case := self.session.case) is None:
            return
        self.layers.place()
        # Saved pins and corrections only show on a match.
        wanted = self.session.has_matched or any(saved.outlines for saved in case.work.instances)
        if wanted and self.automatic.isChecked() and self.isVisible() and not self.jobs.busy:
            self.match()

    def _match_if_asked_before(self) -> None:
        if self.session.instances:
            self.match()

    def _drop_deleted_methods(self) -> None:
        """Deleting a compared method's outlines ends its comparison."""
        session, shapes = self.session, self.layers.shapes
        others = tuple(m for m in session.others if m not in shapes or shapes[m].layer is not None)
        if others != session.others:
            session.compare(others)

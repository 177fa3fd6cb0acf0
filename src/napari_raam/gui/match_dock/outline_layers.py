"""A Shapes layer and a Labels layer for each method, and the pins."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from napari_raam.core.shape.outlines import Outlines
from napari_raam.core.shape.raster import fill_box
from napari_raam.core.types import Array, Method
from napari_raam.gui.common import convert, styles
from napari_raam.gui.common.cheap_layers import defer_tools
from napari_raam.gui.common.overlays import Overlay
from napari_raam.gui.common.workspace import DERIVED, Workspace
from napari_raam.gui.match_dock.case import Instance
from napari_raam.gui.match_dock.session import Session


@dataclass(frozen=True, eq=False)
class Line:
    """An outline as it is drawn. Instances count from 0, and labels from 1 through all instances."""

    instance: int
    name: str
    label: int
    points: Array
    colour: str
    width: float


def lines_of(session: Session, method: Method) -> list[Line]:
    """Return what to draw: coloured by verdict, or by method while methods are compared."""
    lines, selection = [], session.selection()
    for number, instance in enumerate(session.instances):
        if (result := instance.result_of(method)) is None:
            continue
        width = styles.line_width(result.film.pixels.shape)
        several = len(session.instances) * len(instance.names) > 1
        for name, points in _outlines(session, instance, method).items():
            verdict = result.verdicts[name] if instance.work.review(name) == "unreviewed" else "accepted"
            colour = styles.METHOD_COLOURS[method] if session.others else styles.VERDICT_COLOURS[verdict]
            label = number * len(instance.names) + instance.names.index(name) + 1
            bold = several and selection == (instance, name)
            lines.append(Line(number, name, label, points, colour, width * (1.8 if bold else 1)))
    return lines


def _outlines(session: Session, instance: Instance, method: Method) -> Outlines:
    if (result := instance.result_of(method)) is None:
        return Outlines()
    return instance.outlines() if method == session.method else result.outlines


def _features(lines: list[Line]) -> dict[str, Array]:
    return {
        "name": np.array([line.name for line in lines], object),
        "instance": np.array([line.instance + 1 for line in lines], int),
    }


class LineLayer(Overlay):
    """A Shapes layer of lines, which touches only what changed. `writing` tells our edits from the user's."""

    def __init__(self, workspace: Workspace, prepare: Callable[[Any], object] | None = None) -> None:
        super().__init__(workspace, prepare)
        self.lines: list[Line] = []
        self.writing = self._unannounced = False

    def add(self, name: str) -> None:
        if self.layer is None:
            self.insert(self.blank(name))

    def blank(self, name: str) -> Any:
        """Make an empty layer for `insert`."""
        shape = self._workspace.film().pixels.shape
        return self.build(*convert.outline_data({}, shape, name=name, features=_features([])))

    def insert(self, layer: Any) -> Any:
        self.lines = []
        return super().insert(layer)

    def draw(self, lines: list[Line], anew: bool = False) -> None:
        if (layer := self.layer) is None:
            return
        old, self.lines = self.lines, lines

        def differ(*keys: str) -> bool:
            pairs = zip(old, lines, strict=True)
            return any(not np.array_equal(getattr(a, k), getattr(b, k)) for a, b in pairs for k in keys)

        anew = anew or len(old) != len(lines) or differ("instance", "name")
        self.writing = True
        try:
            # The thumbnail, and the viewer's answer to the event, would cost more than the outlines.
            with layer.block_thumbnail_update(), layer.events.data.blocker():
                if anew or differ("points"):
                    self._unannounced = True
                    layer.data = [(line.points, "polygon") for line in lines]
                if anew:
                    layer.features = _features(lines)
                if lines and (anew or differ("colour")):
                    layer.edge_color = [line.colour for line in lines]
                if lines and (anew or differ("width")):
                    layer.edge_width = [line.width for line in lines]
        finally:
            self.writing = False

    def announce(self) -> None:
        """Catch up on what `draw` leaves out: the thumbnail, and telling others that the data changed."""
        if self._unannounced and (layer := self.layer) is not None:
            self._unannounced, self.writing = False, True
            try:
                layer.refresh()
                indices = tuple(range(len(self.lines)))
                layer.events.data(
                    value=layer.data, action="changed", data_indices=indices, vertex_indices=((),)
                )
            finally:
                self.writing = False


class OutlineLayers:
    """Outlines and pins follow the mouse. Labels are as large as the film, and wait until it rests."""

    def __init__(self, session: Session, prepare: Callable[[Any], object]) -> None:
        self._session, self._workspace, self._prepare = session, session.workspace, prepare
        self.shapes: dict[Method, LineLayer] = {}
        self.labels: dict[Method, Overlay] = {}
        self.pins = Overlay(session.workspace)
        self._labelled: dict[Method, list[Array]] = {}

    def add(self, methods: tuple[Method, ...]) -> None:
        """Create what is missing. It is done before matching, since a new layer would end a brush stroke."""
        list(self.adding(methods))

    def adding(self, methods: tuple[Method, ...]) -> Iterator[bool]:
        """Create what is missing in steps for a `Pacer`."""
        shape = self._workspace.film().pixels.shape
        for method in reversed(methods):
            labels = self.labels.setdefault(method, Overlay(self._workspace, defer_tools))
            shapes = self.shapes.setdefault(method, LineLayer(self._workspace, self._prepare))
            if labels.layer is None:
                options = {"name": f"{method} labels", "visible": False, "opacity": 0.4}
                self._labelled.pop(method, None)
                yield from labels.inserting(labels.build(np.zeros(shape, np.uint8), options, "labels"))
            if shapes.layer is None:
                yield from shapes.inserting(shapes.blank(f"{method} outlines"))

    def add_pins(self) -> None:
        if self.pins.layer is None:
            options = {"name": "pins", "ndim": 2, "face_color": styles.PIN, "border_color": "black"}
            self.pins.create(None, options, "points").editable = False
            self.draw()

    def keep_only(self, methods: tuple[Method, ...]) -> None:
        for method in self.shapes.keys() - set(methods):
            self.shapes.pop(method).remove()
            self.labels.pop(method).remove()

    def place(self) -> None:
        for overlay in (*self.labels.values(), *self.shapes.values(), self.pins):
            overlay.place()
        self._labelled.clear()

    def draw(self) -> None:
        for method, shapes in self.shapes.items():
            shapes.draw(lines_of(self._session, method))
            if shapes.layer is not None:
                # The writers take the film and the cuts from here.
                film = {convert.FILM: self._session.case.film} if self._session.case else {}
                outlines = [_outlines(self._session, each, method) for each in self._session.instances]
                shapes.layer.metadata = {DERIVED: True, convert.OUTLINES: outlines} | film
        pins = np.reshape([pin.point for each in self._session.instances for pin in each.pins()], (-1, 2))
        if (layer := self.pins.layer) is not None and not np.array_equal(layer.data, pins):
            if len(pins) != len(layer.data) and self._session.case:
                layer.current_size = 5 * styles.line_width(self._session.case.film.pixels.shape)
            layer.data = pins
            layer.selected_data = set()

    def settle(self) -> None:
        for shapes in self.shapes.values():
            shapes.announce()
        if (case := self._session.case) is None:
            return
        for method, overlay in self.labels.items():
            if overlay.layer is None:
                continue
            lines, before = lines_of(self._session, method), self._labelled.get(method)
            self._labelled[method] = now = [line.points for line in lines]
            if before is not None and len(before) == len(now) and all(map(np.array_equal, before, now)):
                continue
            highest = max((line.label for line in lines), default=0)
            labels = np.zeros(case.film.pixels.shape, np.min_scalar_type(highest))
            for line in lines:
                box, inside = fill_box(line.points, labels.shape)
                labels[box][inside] = line.label
            overlay.layer.data = labels
            overlay.layer.features = _features(lines) | {
                "index": np.array([line.label for line in lines], int)
            }

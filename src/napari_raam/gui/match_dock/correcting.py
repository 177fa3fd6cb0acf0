"""Corrections with the mouse: dragging an outline, and edits with napari's own shape tools."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from qtpy.QtCore import QTimer

from napari_raam.core.errors import RaamError
from napari_raam.core.shape.outlines import Outlines, Pin
from napari_raam.core.shape.scores import distances_to_curve
from napari_raam.core.types import Array
from napari_raam.gui.common import convert
from napari_raam.gui.common.dock import Dock
from napari_raam.gui.common.notify import reported
from napari_raam.gui.match_dock.outline_layers import LineLayer, OutlineLayers, lines_of
from napari_raam.gui.match_dock.session import Session

REACH = 10
"""How near the mouse must be to take hold of an outline or a pin, in screen pixels."""

_BEND = 0.05  # The standard deviation of a bend, as a share of the outline's length.


def bent(points: Array, start: Array, end: Array) -> Array:
    """Move the point of an (n, 2) outline that is nearest to `start` to `end`, and its neighbours less."""
    held = np.linalg.norm(points - start, axis=1).argmin()
    along = np.linalg.norm(points - np.roll(points, 1, axis=0), axis=1).cumsum()
    away = np.abs(along - along[held]) / along[-1]
    return points + np.exp(-0.5 * (np.minimum(away, 1 - away) / _BEND) ** 2)[:, None] * (end - points[held])


class Correcting:
    """Owns the outline layers, and turns what the user does in them into pins and reviews."""

    def __init__(self, dock: Dock, session: Session) -> None:
        self._dock, self._session = dock, session
        self.layers = OutlineLayers(session, self._prepare)
        # napari announces an edit in the middle of it; the layer may only be rewritten afterwards.
        self._edited = QTimer(dock, singleShot=True, interval=0)
        self._edited.timeout.connect(self._take_edits)

    def start(self) -> None:
        """Hand the outlines to the user for dragging."""
        if not self._session.instances:
            raise RaamError("there is no outline to correct yet: match first")
        self.layers.add(self._session.methods)
        self.layers.add_pins()
        self.layers.draw()
        self.layers.shapes[self._session.method].activate("pan_zoom")

    def clear_pins(self) -> None:
        """Take the pins out of the selected outline."""
        if selection := self._session.selection():
            instance, name = selection
            instance.work.set_pins([pin for pin in instance.work.pins() if pin.outline != name])
            self._session.commit(instance)

    @property
    def _main(self) -> LineLayer | None:
        shapes = self.layers.shapes.get(self._session.method)
        return shapes if shapes is not None and shapes.layer is not None else None

    def _prepare(self, layer: Any) -> None:
        self._dock.watch(layer.events.data, self._on_data)
        layer.mouse_drag_callbacks.append(self._drag)
        self._dock.on_close.callback(_let_go, layer.mouse_drag_callbacks, self._drag)
        self._dock.shortcut("Control-Z", self._session.undo, layer)
        self._dock.shortcut("Control-Shift-Z", self._session.redo, layer)

    def _drag(self, layer: Any, event: Any) -> Iterator[None]:
        session, main = self._session, self._main
        if main is None or layer is not main.layer or not main.lines:
            return
        if layer.mode != "pan_zoom" or event.button != 1:
            return
        start = np.array(layer.world_to_data(event.position))
        reach = REACH / event.camera_zoom / np.abs(layer.scale).min()
        distances = [distances_to_curve(start[None], line.points)[0] for line in main.lines]
        if min(distances) > reach:
            return
        line = main.lines[int(np.argmin(distances))]
        instance, name = session.instances[line.instance], line.name
        session.select(instance, name)
        held = _grabbed(instance.work.pins(), name, start, reach)
        pins = [pin for pin in instance.work.pins() if pin != held]
        if "Shift" in event.modifiers:
            instance.work.set_pins(pins)
            with reported():
                session.commit(instance)
            return

        kept, moved = instance.work.kept(), False
        event.handled = True
        yield
        while event.type == "mouse_move" and instance in session.instances:
            event.handled, end = True, np.array(layer.world_to_data(event.position))
            moved = moved or np.linalg.norm(end - start) > reach / 5
            if moved and name in kept:
                # Matching again would lose what the user has approved, so this outline only bends.
                outline = Outlines({name: bent(kept[name], start, end)}, {name: kept.cuts(name)})
                instance.work.set_review(name, "corrected", outline)
            elif moved:
                instance.work.set_pins([*pins, replace(held, point=tuple(end))])
            session.preview()
            yield
        if moved and instance in session.instances:
            with reported():
                session.commit(instance)
                self.layers.add_pins()

    def _on_data(self, event: Any) -> None:
        main = self._main
        ours = main is None or event.source is not main.layer or main.writing
        if not ours and event.action in ("added", "changed", "removed"):
            self._edited.start()

    @reported()
    def _take_edits(self) -> None:
        """A moved or new outline is corrected, and a deleted one is rejected."""
        if (main := self._main) is None or (case := self._session.case) is None:
            return
        from napari_raam.core.shape.repair import repair

        drawn, features = convert.drawn(main.layer, self._session.workspace.image), main.layer.features
        present = list(zip(features["instance"], features["name"], strict=True))
        touched, anew = [], len(drawn) != len(main.lines)
        try:
            for line in main.lines:
                instance, key = case.instances[line.instance], (line.instance + 1, line.name)
                if key not in present:
                    instance.work.set_review(line.name, "rejected")
                elif _moved(points := drawn[present.index(key)], line.points):
                    cuts = {line.name: convert.carried_cuts(instance.outlines(), line.name, points)}
                    outline = repair(Outlines({line.name: points}, cuts), case.film)
                    instance.work.set_review(line.name, "corrected", outline)
                else:
                    continue
                touched.append(instance)
            if len(drawn) > len(main.lines) and (selection := self._session.selection()):
                instance, name = selection
                instance.work.set_review(name, "corrected", repair(Outlines({name: drawn[-1]}), case.film))
                touched.append(instance)
        except RaamError:
            case.adopt(case.work)
            main.draw(lines_of(self._session, self._session.method), anew=True)
            raise
        if anew:
            main.draw(lines_of(self._session, self._session.method), anew=True)
        if touched:
            selected = set(main.layer.selected_data)
            self._session.commit(*dict.fromkeys(touched))
            main.layer.selected_data = selected


def _grabbed(pins: tuple[Pin, ...], name: str, point: Array, reach: float) -> Pin:
    """Return the outline's nearest pin within reach of a point, or else a new one there."""
    gaps = {pin: float(np.linalg.norm(point - pin.point)) for pin in pins if pin.outline == name}
    near = [pin for pin, gap in gaps.items() if gap <= reach]
    return min(near, key=gaps.__getitem__, default=Pin(name, tuple(point), tuple(point)))


def _moved(now: Array, before: Array) -> bool:
    # The layer keeps single precision.
    return now.shape != before.shape or not np.allclose(now, before, atol=0.01, rtol=0)


def _let_go(callbacks: list[Any], callback: Any) -> None:
    if callback in callbacks:
        callbacks.remove(callback)

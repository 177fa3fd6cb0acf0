"""Layers that a dock lays over the current film."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from napari.layers import Layer

from napari_raam.gui.common import cheap_layers, convert
from napari_raam.gui.common.workspace import DERIVED, Workspace


class Overlay:
    """One layer that is updated in place, and that the user may rename or delete at any time."""

    def __init__(self, workspace: Workspace, prepare: Callable[[Any], object] | None = None) -> None:
        """`prepare` is called with each new layer, to connect to its events."""
        self._workspace, self._prepare = workspace, prepare
        self._layer: Layer | None = None
        workspace.film_changed.connect(self._follow_film)

    @property
    def layer(self) -> Any:
        """The layer, or None if it is not in the viewer."""
        if self._layer is not None and self._layer not in self._workspace.viewer.layers:
            self._layer = None
        return self._layer

    def create(self, data: Any, options: dict[str, Any], kind: str) -> Any:
        return self.insert(self.build(data, options, kind))

    def build(self, data: Any, options: dict[str, Any], kind: str) -> Layer:
        """Make a layer that lies on the current film, for `insert`."""
        options = options | convert.placement(self._workspace.image) | {"metadata": {DERIVED: True}}
        return Layer.create(data, options, kind)

    def insert(self, layer: Layer) -> Any:
        """Add the layer, without taking the selection from the layer that the user works in."""
        self.remove()
        self._layer = layer
        if self._prepare:
            self._prepare(self._layer)
        with self._selection_kept():
            cheap_layers.append(self._workspace.viewer, layer)
        return self._layer

    def inserting(self, layer: Layer) -> Iterator[bool]:
        """Do what `insert` does, in steps for a `Pacer`."""
        viewer = self._workspace.viewer
        cheap_layers.load_font(viewer)
        yield False
        with cheap_layers.controls_ahead(viewer, layer):
            yield False
            self.insert(layer)
        yield True

    def activate(self, mode: str) -> None:
        """Hand the layer to the user with this tool."""
        self.layer.visible = True
        self._workspace.viewer.layers.selection.active = self.layer
        self.layer.mode = mode

    def put_on_film(self) -> None:
        """Move the layer to just above the film, under the other overlays."""
        layers = self._workspace.viewer.layers
        with self._selection_kept():
            layers.move(layers.index(self.layer), layers.index(self._workspace.image) + 1)

    def place(self, on_top: bool = True) -> None:
        """Lay the layer on the current film again. With `on_top`, a film that covers it goes beneath."""
        if self.layer is None or self._workspace.image is None or self._workspace.image.ndim != 2:
            return
        wanted, present = convert.placement(self._workspace.image), convert.placement(self.layer)
        for key, value in wanted.items():
            # Each of these makes napari redraw the layer, changed or not.
            if not convert.same_placement(value, present[key]):
                setattr(self.layer, key, value)
        layers = self._workspace.viewer.layers
        if on_top and layers.index(self.layer) < layers.index(self._workspace.image):
            with self._selection_kept():
                layers.move(layers.index(self.layer), len(layers))

    def remove(self) -> None:
        layer, self._layer = self.layer, None
        if layer is not None:
            self._workspace.viewer.layers.remove(layer)

    def _follow_film(self) -> None:
        self.place(on_top=False)

    @contextmanager
    def _selection_kept(self) -> Iterator[None]:
        selection = self._workspace.viewer.layers.selection
        active = selection.active
        mode = getattr(active, "mode", None)
        yield
        if active is not None:
            selection.active, active.mode = active, mode

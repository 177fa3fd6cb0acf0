"""Take work out of napari's one call that adds a layer, which otherwise freezes the viewer for 0.1 s.

This leans on napari's private parts. Where one is missing, the layer is added in the usual way.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from types import SimpleNamespace
from typing import Any


def defer_tools(layer: Any) -> None:
    """Let napari build a new Labels layer's tools at their first use. They are half the cost of adding it."""
    for tool in getattr(layer, "_overlays", {}).values():
        if hasattr(tool, "enabled"):
            tool.visible = False
            tool.events.enabled.connect(lambda *_, tool=tool: setattr(tool, "visible", True))


def load_font(viewer: Any) -> None:
    """Load the font that the canvas otherwise loads for its first Shapes layer."""
    with suppress(AttributeError):
        font = viewer.window._qt_viewer.canvas.font_info()
        font.font_manager.get_font(font.face)


@contextmanager
def controls_ahead(viewer: Any, layer: Any) -> Iterator[None]:
    """Build a layer's controls before it is added. They go again if it has not been by the end."""
    event = SimpleNamespace(value=layer)
    with suppress(AttributeError):
        _controls(viewer)._add(event)
    try:
        yield
    finally:
        with suppress(AttributeError, KeyError, RuntimeError):  # The window may be gone.
            if layer not in viewer.layers:
                _controls(viewer)._remove(event)


def append(viewer: Any, layer: Any) -> None:
    """Add a layer without selecting it: that, and selecting the old one again, is a third of the cost."""
    layers = viewer.layers
    with ExitStack() as stack:
        with suppress(AttributeError):
            if layer in _controls(viewer).widgets:
                stack.enter_context(layers.events.inserted.blocker(_controls(viewer)._add))
        layers._activate_on_insert = False
        stack.callback(setattr, layers, "_activate_on_insert", True)
        layers.append(layer)


def _controls(viewer: Any) -> Any:
    return viewer.window._qt_viewer.controls

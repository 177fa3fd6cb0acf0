"""The demo: a hand with a ring, outlined by three methods side by side."""

import napari
from napari.layers import Layer
from qtpy.QtCore import QSignalBlocker

from napari_raam.gui.common.convert import LayerData
from napari_raam.gui.match_dock import MatchDock
from napari_raam.gui.sample_data import hand_with_ring

WINDOW = (1366, 768)


def open_demo(viewer: napari.Viewer, sample: list[LayerData] | None = None) -> MatchDock:
    """Add a sample, by default the hand, and the match dock to a viewer, and start the comparison."""
    _, truth = (viewer.add_layer(Layer.create(*layer)) for layer in sample or hand_with_ring())
    dock = MatchDock(viewer)
    viewer.window.add_dock_widget(dock, name="Match")
    if sample is None:
        # Hiding the ring would spare the standard method the very trouble that is to be shown. With its
        # signals blocked, the setting is not remembered beyond this window.
        hide_metal = dock.options.controls["metal"]
        with QSignalBlocker(hide_metal):
            hide_metal.setCurrentText("off")
    dock.comparing.reference.choose(truth)
    # All layers must be there before the panels take the grid.
    dock.layers.add((dock.method.currentText(), *dock.comparing.ticked()))
    dock.compare()
    dock.comparing.side_by_side.setChecked(True)
    return dock


def show() -> None:
    """Open the demo in a window, and return when the user closes it."""
    viewer = napari.Viewer(title="napari-raam demo")
    viewer.window.resize(*WINDOW)
    open_demo(viewer)
    napari.run()

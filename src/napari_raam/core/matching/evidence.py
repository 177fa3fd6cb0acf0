"""One look along the outlines: what an edge net makes of the film there."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from napari_raam.core.appearance.net import EdgeNet
from napari_raam.core.appearance.ribbon import Ribbon
from napari_raam.core.appearance.scene import View
from napari_raam.core.model import Part
from napari_raam.core.shape.curves import interpolation, radius
from napari_raam.core.types import Array, Marks


@dataclass(frozen=True, eq=False)
class Evidence:
    """The likelihood of the edge at each offset from each station. Stations run outline by outline.

    Attributes
    ----------
    marks, size
        The shape that was looked along, and its radius: the unit of the ribbon's offsets.
    feet, normals : (stations,) complex
    likelihood : (offsets, stations) array
        Its mean over the offsets is 1. It is flat where the edge is hidden, and on a cut.
    """

    ribbon: Ribbon
    marks: Marks
    size: float
    feet: Marks
    normals: Marks
    likelihood: Array

    @cached_property
    def information(self) -> Array:
        """How far each station's likelihood is from flat, in nats, plus a little."""
        return (self.likelihood * np.log(self.likelihood)).sum(axis=0) / len(self.likelihood) + 0.03


def look(net: EdgeNet, part: Part, view: View, marks: Marks) -> Evidence:
    """Run a net along a part's marks, on a view that is already blurred for its ribbon."""
    ribbon, layout, size = net.ribbon, part.shape.layout, radius(marks)
    lines = [
        ribbon.lines_on(marks[s], w) for s, w in zip(layout.slices.values(), layout.windings, strict=True)
    ]
    feet, normals = np.array(lines).swapaxes(0, 1)
    features = ribbon.features(view.sample(ribbon.positions(feet, normals * size)))
    logits = net.logits(features, part.numbers).swapaxes(0, 1).reshape(len(ribbon.offsets), -1)
    if layout.cuts.any():
        logits[:, at_stations(part, ribbon, layout.cuts)] = 0
    odds = np.exp(np.maximum(logits - logits.max(axis=0), -20))
    middle = ribbon.lines // 2
    likelihood = odds * (len(odds) / odds.sum(axis=0))
    return Evidence(ribbon, marks, size, feet[:, middle].ravel(), normals[:, middle].ravel(), likelihood)


def at_marks(part: Part, values: Array) -> Array:
    """Interpolate the stations' values at the marks."""
    counts = part.shape.layout.counts
    by_outline = values.reshape(len(counts), -1)
    return np.concatenate([_between(len(own), n) @ own for n, own in zip(counts, by_outline, strict=True)])


def at_stations(part: Part, ribbon: Ribbon, values: Array) -> Array:
    """Pick, for each station, the value of the mark at or before it."""
    spans = part.shape.layout.slices.values()
    places = [s.start + np.arange(ribbon.stations) * (s.stop - s.start) // ribbon.stations for s in spans]
    return values[np.concatenate(places)]


@lru_cache
def _between(stations: int, marks: int) -> Array:
    return interpolation(stations, np.arange(marks) / marks)

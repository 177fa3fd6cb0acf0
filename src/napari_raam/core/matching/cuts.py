"""No edge shows where a cut across a shaft belongs. In a cascade, the size of the neighbours decides."""

from dataclasses import replace

from napari_raam.core.matching.judged import Judged
from napari_raam.core.matching.predictions import predictions
from napari_raam.core.model import Model
from napari_raam.core.shape.curves import stretched
from napari_raam.core.types import Array, Marks

MOST_CHANGE = 0.25
"""A cut that is further off than this share of the outline's length is left where it is."""


def with_usual_cuts(model: Model, parts: dict[int, Judged]) -> dict[int, Judged]:
    """Move each cut to the examples' distance from the outline's other end, at the neighbours' scale."""
    parts = dict(parts)
    for number, found in parts.items():
        shape = found.fit.part.shape
        if not (shape.layout.cuts.any() and found.is_adjustable):
            continue
        others = {n: other for n, other in parts.items() if n != number}
        if not any(other.trusts() for other in others.values()):
            continue
        size, marks = abs(predictions(model, number, others)[0].mean[1]), found.fit.marks.copy()
        for span in shape.layout.slices.values():
            cut = shape.layout.cuts[span]
            if cut.any() and not cut.all():
                way, length = _reach(marks[span], cut)
                wanted = size * _reach(shape.mean[span], cut)[1] - length
                if abs(wanted) < MOST_CHANGE * length:
                    marks[span] = stretched(marks[span], way, wanted)
        parts[number] = replace(found, fit=replace(found.fit, path=(*found.fit.path[:-1], marks)))
    return parts


def _reach(marks: Marks, cut: Array) -> tuple[complex, float]:
    """Return the direction from an outline's middle to its cut, and how far the other end is from the cut."""
    way = marks[cut].mean() - marks.mean()
    way = complex(way / abs(way))
    return way, float(((marks[cut].mean() - marks) / way).real.max())

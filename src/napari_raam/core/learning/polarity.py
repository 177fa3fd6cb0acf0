"""Tell the outlines that are darker than their surroundings, as lungs are, from those that are brighter."""

import numpy as np

from napari_raam.core.learning.parts import PartExamples
from napari_raam.core.shape.curves import radius
from napari_raam.core.types import Array

DEPTH, MOST_EXAMPLES = 0.03, 12
"""The two sides of an edge are read this many radii from it, on up to this many examples."""


def dark_outlines(parts: list[PartExamples]) -> Array:
    """Return, for each outline by its number, whether most of its edge is darker on the inside."""
    votes = np.zeros(1 + max(part.numbers.max() for part in parts))
    for part in parts:
        layout = part.shape.layout
        for row in range(0, len(part.examples), -(-len(part.examples) // MOST_EXAMPLES)):
            marks = part.marks[row]
            step = DEPTH * radius(marks) * np.exp(1j * np.angle(layout.outwards(marks)))
            inside, outside = part.examples[row].scene.view(marks).sample(marks + np.outer([-1, 1], step))
            darker = np.nan_to_num(np.sign(outside - inside)) * ~part.cuts[row]
            votes[part.numbers] += np.bincount(layout.owners, darker)
    return votes > 0

"""Points that an outline must pass through."""

from dataclasses import dataclass

import numpy as np

from napari_raam.core.shape.curves import radius
from napari_raam.core.shape.layout import Layout
from napari_raam.core.types import Array, Marks

BEND = 0.3
"""How far from a pin the outline bends, in radii."""


@dataclass(frozen=True)
class Hold:
    """A pin in a scene's coordinates."""

    outline: str
    point: complex


def nearest_place(layout: Layout, marks: Marks, hold: Hold) -> tuple[Array, complex]:
    """Return the (marks,) weights of the outline's place nearest to a pin, and the direction across it."""
    span = layout.slices[hold.outline]
    here, sides = marks[span], marks[layout.following[span]] - marks[span]
    along = (((hold.point - here) * sides.conj()).real / (np.abs(sides) ** 2 + 1e-12)).clip(0, 1)
    gaps = hold.point - here - along * sides
    side = int(np.abs(gaps).argmin())
    weights = np.zeros(len(marks), np.float32)
    weights[[span.start + side, layout.following[span][side]]] = 1 - along[side], along[side]
    across = gaps[side] if abs(gaps[side]) > 0.05 * abs(sides[side]) else 1j * sides[side]
    return weights, complex(np.exp(1j * np.angle(across)))


def through(layout: Layout, marks: Marks, holds: tuple[Hold, ...]) -> Marks:
    """Bend the outlines through the pins, leaving other sides alone, and lay the nearest mark on each pin."""
    if not holds:
        return marks
    weights, directions = map(np.array, zip(*(nearest_place(layout, marks, h) for h in holds), strict=True))
    near = np.flatnonzero(weights.any(axis=0))
    apart, facing = np.abs(marks[:, None] - marks[near]) / radius(marks), np.angle(layout.outwards(marks))
    kernel = np.exp(-0.5 * (apart / BEND) ** 2) + 0.25 * np.exp(-3 * apart / BEND)
    kernel *= np.exp(np.cos(facing[:, None] - facing[near]) - 1) * (
        layout.owners[:, None] == layout.owners[near]
    )
    effects = kernel @ weights[:, near].T * directions
    response = (weights @ effects * directions.conj()[:, None]).real + 0.003 * np.eye(len(holds))
    gaps = (([hold.point for hold in holds] - weights @ marks) * directions.conj()).real
    bent = marks + effects @ np.linalg.solve(response, gaps)
    free = np.ones(len(marks), bool)
    for hold in holds:
        weights = nearest_place(layout, bent, hold)[0] * free
        if weights.any():
            bent[weights.argmax()], free[weights.argmax()] = hold.point, False
    return bent

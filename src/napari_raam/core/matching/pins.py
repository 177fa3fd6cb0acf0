"""Points that an outline must pass through."""

from dataclasses import dataclass, field, replace

import numpy as np

from napari_raam.core.shape.curves import radius
from napari_raam.core.shape.layout import Layout
from napari_raam.core.types import Array, Marks

BEND, USUAL_SPREAD = 0.16, 0.014
"""A bend fades over this many radii at this spread or, on a vaguer outline, at its mean spread."""

LEAST_ACROSS = 0.4
"""A drag with less of its length across the outline only slides the pin along it."""

PIN_SPREAD = 0.04
"""A user's pin is also a local quirk, which the whole shape should not follow. `through` closes the gap."""

_ALONG = (np.arange(16) + 0.5) / 16


@dataclass(frozen=True)
class Hold:
    """A pin in a scene's coordinates. `spread` is how far from it the posterior may stay, in radii."""

    outline: str
    point: complex
    origin: complex | None = None
    spread: float = field(default=PIN_SPREAD, kw_only=True)


def held_place(layout: Layout, marks: Marks, hold: Hold) -> tuple[Array, complex]:
    """Return the (marks,) weights of the place on the outline that a pin holds, and the normal there.

    That is the place nearest to the pin or, if its origin is known, to the path of the drag. A corner's tip
    that was dragged inwards is further from its pin than the sides are.
    """
    span = layout.slices[hold.outline]
    sides = marks[layout.following[span]] - marks[span]
    places = marks[span, None] + _ALONG * sides[:, None]
    # The path may cross the outline twice, and the first crossing counts.
    detour = np.abs(places - hold.point) + (0 if hold.origin is None else 1.02 * np.abs(places - hold.origin))
    side, step = divmod(int(detour.argmin()), len(_ALONG))
    weights = np.zeros(len(marks), np.float32)
    weights[[span.start + side, layout.following[span][side]]] = 1 - _ALONG[step], _ALONG[step]
    normal, gap = (
        complex(np.exp(1j * np.angle(weights @ layout.outwards(marks)))),
        hold.point - weights @ marks,
    )
    if hold.origin is not None and abs((gap / normal).real) < LEAST_ACROSS * abs(gap):
        return held_place(layout, marks, replace(hold, origin=None))
    return weights, normal


def through(layout: Layout, marks: Marks, holds: tuple[Hold, ...], spread: Array | None = None) -> Marks:
    """Bend the outlines through the pins, and lay the nearest mark on each pin.

    `spread` is how uncertain each mark was before the pins, in radii.
    """
    shared = _shared_error(layout, marks, np.ones(len(marks)) if spread is None else spread)
    # A bend turns the outline, so a second one closes what is left of the gaps.
    nearest = tuple(replace(hold, origin=None) for hold in holds)
    bent, free = (
        _bent(layout, _bent(layout, marks, holds, shared), nearest, shared),
        np.ones(len(marks), bool),
    )
    for hold in nearest:
        weights = held_place(layout, bent, hold)[0] * free
        if weights.any():
            bent[weights.argmax()], free[weights.argmax()] = hold.point, False
    return bent


def _bent(layout: Layout, marks: Marks, holds: tuple[Hold, ...], shared: Array) -> Marks:
    weights, normals = map(np.array, zip(*(held_place(layout, marks, hold) for hold in holds), strict=True))
    effects = shared @ weights.T * normals
    response = (weights @ effects * normals.conj()[:, None]).real + 0.003 * np.eye(len(holds))
    gaps = (([hold.point for hold in holds] - weights @ marks) * normals.conj()).real
    return marks + effects @ np.linalg.solve(response, gaps)


def _shared_error(layout: Layout, marks: Marks, spread: Array) -> Array:
    """Return the covariance of the marks' errors, up to a factor.

    An error runs far along an uncertain stretch, and ends where the edge is clear.
    """
    spread = spread / max(spread.mean(), USUAL_SPREAD)
    steps = np.abs(marks[layout.following] - marks) / (BEND * radius(marks) * spread)
    kernel = np.zeros((len(marks), len(marks)))
    for span in layout.slices.values():
        # Distances on a circle keep the kernel positive definite.
        total = steps[span].sum()
        circle = np.exp(2j * np.pi * (steps[span].cumsum() - steps[span]) / total) * total / (2 * np.pi)
        apart = np.abs(circle[:, None] - circle)
        kernel[span, span] = (1 + apart) * np.exp(-apart)
    return kernel * np.outer(spread, spread)

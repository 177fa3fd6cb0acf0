"""`raam-plus`: our own method, not the paper's. Edge nets look along the outline and a posterior follows."""

from collections.abc import Iterator
from dataclasses import dataclass

from napari_raam.core.appearance.net import EdgeNet
from napari_raam.core.appearance.scene import View
from napari_raam.core.matching.evidence import look
from napari_raam.core.matching.metal import without_metal
from napari_raam.core.matching.pins import Hold
from napari_raam.core.matching.posterior import Belief, infer
from napari_raam.core.model import Part
from napari_raam.core.shape.curves import placed, radius
from napari_raam.core.types import Marks

COARSE_TRUST, FINE_TRUST = 0.27, 0.38
"""What a station's evidence counts for. The fine evidence counts for more when all of it is clear."""

ON_START = 0.08
LOOKS = (2, 3)
SETTLED, SETTLED_SPREAD = (0.012, 0.004), 0.3
"""The looks at a scale stop early when the outline moves by less than this: in radii, and in its spreads."""


@dataclass(frozen=True, eq=False)
class Looks:
    """The belief after each look, at the coarse and at the fine scale."""

    coarse: tuple[Belief, ...]
    fine: tuple[Belief, ...]


def glance(net: EdgeNet, part: Part, view: View, marks: Marks) -> Belief:
    """Take one coarse look along marks, with the prior around their own pose."""
    evidence = look(net, part, view.smoothed(net.ribbon.blur * radius(marks)), marks)
    return infer(part.shape, placed(part.shape.mean, marks), evidence, COARSE_TRUST)


def search(
    nets: tuple[EdgeNet, ...],
    part: Part,
    view: View,
    start: Marks,
    holds: tuple[Hold, ...],
    *,
    hide_metal: bool,
) -> Looks:
    """Look coarsely until the outline settles, then finely.

    A plate along a bone has an edge much like the bone's. Once the bone's grey values are known, what is
    far whiter is hidden and the search begins again.
    """
    coarse = tuple(_looks(0, nets[0], part, view, start, holds, None))
    if hide_metal and (cleared := without_metal(part, view, coarse[-1].marks)):
        view = cleared
        coarse += tuple(_looks(0, nets[0], part, view, start, holds, None))
    return Looks(coarse, tuple(_looks(1, nets[1], part, view, start, holds, coarse[-1])))


def _looks(
    scale: int,
    net: EdgeNet,
    part: Part,
    view: View,
    start: Marks,
    holds: tuple[Hold, ...],
    coarser: Belief | None,
) -> Iterator[Belief]:
    view, belief = view.smoothed(net.ribbon.blur * radius(start)), coarser
    posed = placed(part.shape.mean, start)
    for _ in range(LOOKS[scale]):
        marks = start if belief is None else belief.marks
        evidence = look(net, part, view, marks)
        # A pin belongs to the nearest place on the outline. From afar, that is known only after a first look.
        held = tuple(h for h in holds if belief or abs(start - h.point).min() < ON_START * evidence.size)
        trust = COARSE_TRUST if coarser is None else FINE_TRUST * float(evidence.information.mean())
        belief = infer(part.shape, posed, evidence, trust, holds=held, before=belief, coarser=coarser)
        yield belief
        settled = evidence.size * max(SETTLED[scale], 0 if holds else SETTLED_SPREAD * belief.spread.mean())
        if held == holds and _movement(part, marks, belief.marks) < settled:
            return


def _movement(part: Part, before: Marks, after: Marks) -> float:
    """Return the mean movement across the outline."""
    outwards = part.shape.layout.outwards(before)
    return float(abs(((after - before) * outwards.conj()).real).sum() / abs(outwards).sum())

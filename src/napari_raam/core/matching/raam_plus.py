"""`raam-plus`: our own method, not the paper's. Edge nets look along the outline and a posterior follows."""

from dataclasses import dataclass

from napari_raam.core.appearance.net import EdgeNet
from napari_raam.core.appearance.scene import View
from napari_raam.core.matching.evidence import look
from napari_raam.core.matching.pins import Hold
from napari_raam.core.matching.plates import without_plates
from napari_raam.core.matching.posterior import Belief, infer
from napari_raam.core.model import Part
from napari_raam.core.shape.curves import placed, radius
from napari_raam.core.types import Marks

COARSE_TRUST, FINE_TRUST = 0.29, 0.5
"""What a station's evidence counts for. The fine evidence counts for more when all of it is clear."""

ON_START = 0.08
"""A pin within this many radii of the start counts from the first look on."""

LOOKS, PATIENT_LOOKS = 2, 3
"""The most looks at each scale."""

SETTLED, SETTLED_SPREAD = (0.012, 0.004), 0.4
"""The looks at a scale stop early when the outline moves by less than this: in radii, and in its spreads.

A patient search goes by the first alone.
"""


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
    patient: bool,
) -> Looks:
    """Look coarsely until the outline settles, then finely.

    A plate along a bone has an edge much like the bone's. The first look tells the bone's grey values, and
    such a plate is hidden from the later ones.
    """
    posed, size = placed(part.shape.mean, start), radius(start)
    coarse, fine = list[Belief](), list[Belief]()
    most, spreads = (PATIENT_LOOKS, 0) if patient else (LOOKS, SETTLED_SPREAD)
    for net, beliefs, settled in zip(nets, (coarse, fine), SETTLED, strict=True):
        seen, coarser = view.smoothed(net.ribbon.blur * size), coarse[-1] if coarse else None
        while len(beliefs) < most:
            before = beliefs[-1] if beliefs else coarser
            evidence = look(net, part, seen, before.marks if before else start)
            # A pin belongs to the nearest place on the outline. From afar, that takes a first look to tell.
            held = tuple(h for h in holds if before or abs(start - h.point).min() < ON_START * size)
            trust = FINE_TRUST * float(evidence.information.mean()) if coarser else COARSE_TRUST
            belief = infer(part.shape, posed, evidence, trust, holds=held, before=before, coarser=coarser)
            beliefs.append(belief)
            if hide_metal and not before and (cleared := without_plates(part, view, belief.marks)):
                view, seen = cleared, cleared.smoothed(net.ribbon.blur * size)
            elif held == holds and _movement(part, belief) < max(settled, spreads * belief.spread.mean()):
                break
    return Looks(tuple(coarse), tuple(fine))


def _movement(part: Part, belief: Belief) -> float:
    """Return how far a look moved the outline across itself, on average and in radii."""
    before = belief.evidence.marks
    outwards = part.shape.layout.outwards(before)
    across = abs(((belief.marks - before) * outwards.conj()).real).sum() / abs(outwards).sum()
    return float(across) / belief.evidence.size

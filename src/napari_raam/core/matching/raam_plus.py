"""`raam-plus`: our own method, not the paper's. Edge nets look along the outline and a posterior follows."""

from dataclasses import dataclass

from napari_raam.core.appearance.net import EdgeNet
from napari_raam.core.appearance.scene import View
from napari_raam.core.matching.cover import may_be_covered, without_cover
from napari_raam.core.matching.evidence import look
from napari_raam.core.matching.pins import Hold
from napari_raam.core.matching.plates import without_plates
from napari_raam.core.matching.posterior import Belief, infer
from napari_raam.core.model import Part
from napari_raam.core.shape.curves import placed, radius
from napari_raam.core.types import Marks

COARSE_TRUST, FINE_TRUST = 0.29, 0.55
"""What a station's evidence counts for. The fine evidence counts for more when all of it is clear."""

ON_START = 0.08
"""A pin within this many radii of the start counts from the first look on."""

LOOKS, PATIENT_LOOKS = 2, 3
"""The most looks at each scale."""

SETTLED = (0.012, 0.004)
"""The looks at a scale stop early when the outline moves by less than this many radii.

A vague edge gains little from another look. So unless the search is patient, they also stop when the outline
moves by less than its spread minus twice this.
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
    hide_cover: bool,
    patient: bool,
) -> Looks:
    """Look coarsely until the outline settles, then finely.

    If the first look hints at cover, it is taken again with that hidden, and the clearer of the two stands.
    A plate along a bone has an edge much like the bone's. The first look tells the bone's grey values, and
    such a plate is hidden from the later ones.
    """
    posed, size = placed(part.shape.mean, start), radius(start)

    def belief_on(seen: View, net: EdgeNet, before: Belief | None, coarser: Belief | None) -> Belief:
        evidence = look(net, part, seen, before.marks if before else start)
        trust = FINE_TRUST * float(evidence.information.mean()) if coarser else COARSE_TRUST
        held = holds if before else early
        return infer(part.shape, posed, evidence, trust, holds=held, before=before, coarser=coarser)

    # A pin belongs to the nearest place on the outline. From afar, that takes a first look to tell.
    early = tuple(hold for hold in holds if abs(start - hold.point).min() < ON_START * size)
    coarse, fine = list[Belief](), list[Belief]()
    most = PATIENT_LOOKS if patient else LOOKS
    for net, beliefs, settled in zip(nets, (coarse, fine), SETTLED, strict=True):
        blur, coarser = net.ribbon.blur * size, coarse[-1] if coarse else None
        seen = view.smoothed(blur)
        while len(beliefs) < most:
            before = beliefs[-1] if beliefs else coarser
            belief = belief_on(seen, net, before, coarser)
            suspect = hide_cover and not before and may_be_covered(part, view, belief)
            if suspect and (bare := without_cover(view, size)):
                other = belief_on(bare_seen := bare.smoothed(blur), net, None, None)
                if other.support.mean() > belief.support.mean():
                    view, seen, belief = bare, bare_seen, other
            beliefs.append(belief)
            all_held = before is not None or early == holds
            vague = 0 if patient else belief.spread.mean() - 2 * settled
            if hide_metal and not before and (cleared := without_plates(part, view, belief.marks)):
                view, seen = cleared, cleared.smoothed(blur)
            elif all_held and _movement(part, belief) < max(settled, vague):
                break
    return Looks(tuple(coarse), tuple(fine))


def _movement(part: Part, belief: Belief) -> float:
    """Return how far a look moved the outline across itself, on average and in radii."""
    before = belief.evidence.marks
    outwards = part.shape.layout.outwards(before)
    across = abs(((belief.marks - before) * outwards.conj()).real).sum() / abs(outwards).sum()
    return float(across) / belief.evidence.size

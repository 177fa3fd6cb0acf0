"""Outlines of a cascade that overlap more than they ever did in the examples."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from napari_raam.core.matching.judged import Judged, judged
from napari_raam.core.matching.pins import Hold
from napari_raam.core.model import Model
from napari_raam.core.shape.axis import long_axis
from napari_raam.core.shape.curves import as_points, radius, stretched
from napari_raam.core.shape.scores import shared_area
from napari_raam.core.types import Marks

SLIGHT, SAME_BONE, HOPELESS = 0.05, 0.35, 0.55
"""Excess overlaps: one worth mending, one that means two outlines claim one bone, and one past mending."""

MOST_LOSS = 0.15
"""The presence that an outline may lose by making way. Beyond it, the film bears the overlap out."""

FIRMLY = 0.01
"""An end is held to within this many radii, so that all of it moves and not only its middle."""


def excess_overlaps(model: Model, parts: Iterable[Judged]) -> dict[tuple[str, str], float]:
    """Return, for pairs of outlines, how much more they share than in any example, if that is not slight."""
    lines = {name: as_points(found.marks_of(name)) for found in parts for name in found.judgements}
    names, excess = list(lines), {}
    lows, highs = (np.array([end(line, axis=0) for line in lines.values()]) for end in (np.min, np.max))
    before = (lows[:, None] < highs).all(axis=2)
    for one, other in ((names[i], names[j]) for i, j in np.argwhere(np.triu(before & before.T, 1))):
        usual = model.links.overlaps[model.names.index(one), model.names.index(other)]
        if (more := shared_area(lines[one], lines[other]) - usual) > SLIGHT:
            excess[one, other] = float(more)
    return excess


def parted(model: Model, parts: dict[int, Judged], pairs: dict[tuple[str, str], float]) -> dict[int, Judged]:
    """Where two ends reach into each other, take back the one that the film supports better without it."""
    parts, numbers = dict(parts), {name: n for n, found in parts.items() for name in found.judgements}
    for pair, excess in pairs.items():
        if excess > HOPELESS or numbers[pair[0]] == numbers[pair[1]]:
            continue
        options = []
        for name, other in (pair, pair[::-1]):
            number, neighbour = numbers[name], parts[numbers[other]]
            if parts[number].is_adjustable and neighbour.trusts(other) and len(parts[number].judgements) == 1:
                held = _held_back(model, number, parts[number], neighbour.marks_of(other))
                if held and excess_overlaps(model, (held, neighbour)).get((name, other), 0) < excess / 2:
                    options.append((parts[number].presence - held.presence, number, held))
        if options and min(loss for loss, _, _ in options) < MOST_LOSS:
            _, number, parts[number] = min(options, key=lambda option: option[0])
    return parts


def _held_back(model: Model, number: int, found: Judged, other: Marks) -> Judged | None:
    """Match a part again with its end held where another outline crosses its axis, if one does."""
    fit, centre = found.fit, found.fit.marks.mean()
    way = long_axis(fit.marks)
    way *= np.sign(((other.mean() - centre) / way).real) or 1
    seen, reach = (other - centre) / way, ((fit.marks - centre) / way).real.max()
    ahead = seen[np.abs(seen.imag) < 0.15 * radius(fit.marks)]
    if not len(ahead) or not 0.3 * reach < ahead.real.min() < reach:
        return None
    stop = ahead[ahead.real.argmin()]
    task = replace(fit.task, holds=(Hold(fit.part.names[0], complex(centre + way * stop), spread=FIRMLY),))
    held = judged(task, model, number, fit.scene, stretched(fit.marks, way, stop.real - reach))
    return replace(held, fit=replace(held.fit, task=fit.task)).doubted(found.doubt)

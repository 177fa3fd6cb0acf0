"""Find the anchor on a film with no start."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from napari_raam.core.appearance.scene import WORKING_RADIUS, Scene, reduction
from napari_raam.core.matching.screening import Candidate, distinct, screen
from napari_raam.core.matching.template import OVERSAMPLING, RADIUS, Peak, Slopes, peaks, slopes
from napari_raam.core.model import Model
from napari_raam.core.shape.curves import radius
from napari_raam.core.types import Array, Progress

SIZE_STEP = 1.16
SMALLEST_RADIUS_PX = 7
SMALLEST_OF_FILM = 1 / 42
"""The smallest anchor that is looked for, as a share of the film's side. Smaller ones need a start."""

CANDIDATES = 28
SURVIVORS = (12, 8)
RESPONSE_WEIGHT = 1.0
"""What the filter's response counts for beside the edge nets' support. It knows the surroundings."""

UNSEEN_HANDEDNESS = (0.02, 0.4)
"""How much better a mirror image must fit if the model has seen none: of one outline, and of several.

The other side's bone is as likely as the examples', but a pair of lungs in a mirror has swapped names.
"""

UNLIKELY_SIZE = 0.25
"""The cost of each step from the likely sizes to the less likely ones."""

ODD_SIZE = 1.5
"""The cost of each factor of e by which a size in millimetres lies beyond the examples'."""


def find(
    model: Model, scene: Scene, progress: Progress, *, near: complex | None = None, many: bool = False
) -> Iterator[list[Candidate]]:
    """Yield a few candidates at a time, best first: at the likely sizes, and then at ever less likely ones.

    With `near`, a point of the unmirrored scene, only candidates around it count.
    """
    anchor, plenty = model.parts[0], 2 if many else 1

    @cache
    def slopes_at(factor: int) -> Slopes:
        return slopes(scene.whole(factor), 0)

    for unlikely, sizes in enumerate(_sizes(model, scene)):
        found = []
        for number, size in enumerate(sizes[::-1].tolist()):
            progress(0.6 * number / len(sizes), "Searching the film")
            fine = slopes_at(reduction(size / RADIUS / OVERSAMPLING))
            for peak in peaks(model.finder, scene, fine, size, 2 * plenty if near is None else 60):
                marks = peak.centre + peak.turn * anchor.shape.mean
                if (
                    near is None
                    or np.abs((marks.conj() if peak.mirrored else marks) - near).min() < 0.5 * size
                ):
                    bias = _bias(model, scene, peak) - UNLIKELY_SIZE * unlikely
                    found.append(Candidate(scene.facing(peak.mirrored), marks, bias, bias))
        progress(0.6, "Trying the candidates")
        found = distinct(found, 0.2, CANDIDATES * plenty)
        for factor in sorted({reduction(radius(candidate.marks) / WORKING_RADIUS) for candidate in found}):
            scene.whole(factor)
        yield screen(model.nets[0], anchor, found, tuple(plenty * count for count in SURVIVORS))


def handedness_bias(model: Model, mirrored: bool) -> float:
    """Let the handedness of the examples win a near tie."""
    unseen = mirrored and model.finder.mirrored_share < 0.1
    return -UNSEEN_HANDEDNESS[len(model.names) > 1] if unseen else 0.0


def _bias(model: Model, scene: Scene, peak: Peak) -> float:
    bias = RESPONSE_WEIGHT * (min(peak.response, 1.0) - 0.85) + handedness_bias(model, peak.mirrored)
    # A few pixels resemble almost anything.
    bias -= UNLIKELY_SIZE * (abs(peak.turn) < 0.45 * model.finder.least_radius_px)
    if model.finder.radii_mm and scene.film.pixel_mm:
        (low, high), size = model.finder.radii_mm, abs(peak.turn) * scene.film.pixel_mm
        bias -= ODD_SIZE * min(max(np.log(low / size) - 0.15, np.log(size / high) - 0.15, 0), 0.25)
    return bias


def _sizes(model: Model, scene: Scene) -> list[Array]:
    """Return the anchor's possible radii on this film, in groups from likely to unlikely."""
    finder, film = model.finder, scene.film
    side = film.pixels.size**0.5
    largest = 0.6 * max(film.pixels.shape) / np.abs(model.parts[0].shape.mean).max()
    smallest = max(SMALLEST_OF_FILM * side, SMALLEST_RADIUS_PX)
    sizes = largest / SIZE_STEP ** np.arange(max(np.log(largest / smallest) / np.log(SIZE_STEP), 0))
    if finder.radii_mm and film.pixel_mm:
        low, high = 0.75 * finder.radii_mm[0] / film.pixel_mm, 1.35 * finder.radii_mm[1] / film.pixel_mm
    else:
        # Large sizes cost next to nothing, while each smaller one costs more than all before it.
        low, high = (
            max(0.35 * finder.radii_of_film[0], min(0.85 * finder.radii_of_film[0], 0.1)) * side,
            np.inf,
        )
    likely, tiny = (sizes >= low) & (sizes <= high), sizes < low / 2
    return [group for group in (sizes[likely], sizes[~likely & ~tiny], sizes[tiny]) if len(group)]

"""Lessons for the edge nets: ribbons along slightly wrong outlines, and where the true edge crosses them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from napari_raam.core.appearance.ribbon import COARSE, Ribbon
from napari_raam.core.appearance.scene import View
from napari_raam.core.learning.guesses import astray, rough_guesses, with_false_end
from napari_raam.core.learning.occluders import covered
from napari_raam.core.learning.parts import PartExamples
from napari_raam.core.shape.curves import interpolation, pose_of, radius
from napari_raam.core.types import Array, Marks

COVERED_SHARE, COVERAGE = 0.85, (0.08, 0.8)
"""How often a lesson is partly covered, and how much of it then is."""

GHOST_SHARE, WIDTH_SPREAD = 0.6, 0.18
"""So that a few films teach like many, other anatomy often shows through, and the ribbon's width varies."""

STRETCHED_SHARE, STRETCH = 0.35, (0.25, 0.08)
"""How often one end is out of place, and by how many radii in a coarse and a fine lesson."""

ROUGHNESS, FAR_SHARE = (1.0, 0.45), 0.1
"""How wrong a coarse and a fine lesson's outline is, and how often a coarse one is much more so."""

LOST_SHARE = 0.06
"""How often a coarse lesson is far from the object, so that the net learns to claim nothing there."""

BLURS = (0, 0, 0, 0, 0, 0, 0.01, 0.019)
"""Some lessons are blurred by this many radii, as on a coarser film."""

CHUNK = 8
CACHED_VIEWS = 1500
_DENSE, _WINDOW, _SWELLS = 256, np.arange(-20, 21), 6


@dataclass(frozen=True, eq=False)
class Lessons:
    """n ribbons: their features, their outlines' numbers, and the (n, stations) offsets of the true edge.

    An offset is NaN where there is nothing to learn, and infinite where there is no edge to find.
    """

    features: Array
    outlines: Array
    offsets: Array


def lesson_batches(
    parts: list[PartExamples], ribbon: Ribbon, size: int, rng: np.random.Generator
) -> Iterator[Lessons]:
    """Yield batches without end. Outlines take turns, and are mixed within a batch."""

    view_of = lru_cache(CACHED_VIEWS)(training_view)
    subjects = [(part, k) for part in parts for k in range(len(part.numbers))]
    subjects = [(part, k) for part, k in subjects if not part.cuts[:, part.shape.layout.owners == k].all()]
    while True:
        order = rng.permutation(len(subjects))
        for turn in np.array_split(order, -(-len(order) // 4)):
            chunks = []
            for part, outline in (subjects[number] for number in turn):
                having = np.flatnonzero(~part.cuts[:, part.shape.layout.owners == outline].all(axis=1))
                chosen = having[rng.integers(len(having), size=CHUNK)]
                blurs = np.maximum(rng.choice(BLURS, CHUNK), ribbon.blur).tolist()
                views = [view_of(part, n, blur) for n, blur in zip(chosen.tolist(), blurs, strict=True)]
                chunks.append(_lessons(part, outline, chosen, views, ribbon, rng))
            mixed = [
                _dealt([getattr(c, kind) for c in chunks]) for kind in ("features", "outlines", "offsets")
            ]
            for first in range(0, len(mixed[0]), size):
                yield Lessons(*(values[first : first + size] for values in mixed))


def training_view(part: PartExamples, example: int, blur: float) -> View:
    """Return an example's view, blurred by this many radii, with grey values from about -0.5 to 0.5."""
    marks = part.marks[example]
    view = part.examples[example].scene.view(marks).smoothed(blur * radius(marks))
    seen = view.pixels[::4, ::4][~np.isnan(view.pixels[::4, ::4])]
    low, high = np.quantile(seen, [0.005, 0.995]).tolist() if len(seen) else (0, 0)
    return View((view.pixels - (low + high) / 2) / (high - low or 1), view.scale, view.offset)


def _dealt(arrays: list[Array]) -> Array:
    return arrays[0] if len(arrays) == 1 else np.stack(arrays, axis=1).reshape(-1, *arrays[0].shape[1:])


def _lessons(
    part: PartExamples,
    outline: int,
    chosen: Array,
    views: list[View],
    ribbon: Ribbon,
    rng: np.random.Generator,
) -> Lessons:
    layout, count, coarse = part.shape.layout, len(chosen), ribbon == COARSE
    span, truth = layout.slices[layout.names[outline]], part.marks[chosen]
    roughness = rng.uniform(0.1, 1.4, count) * ROUGHNESS[not coarse]
    roughness *= np.where(rng.random(count) < FAR_SHARE * coarse, 2.5, 1)
    guess = rough_guesses(part.shape, truth, roughness, rng)
    sizes = (np.abs(pose_of(part.shape.mean, guess)[1]) * np.exp(rng.normal(0, 0.06, count))).astype("f4")
    lengths = sizes * rng.normal(0, STRETCH[not coarse], count) * (rng.random(count) < STRETCHED_SHARE)
    guess, lost = with_false_end(guess, lengths, rng), rng.random(count) < LOST_SHARE * coarse
    guess[lost] = astray(guess[lost], rng)
    feet, normals = ribbon.lines_on(guess[:, span], layout.windings[outline])
    widths = sizes[:, None] * np.exp(rng.normal(0, WIDTH_SPREAD, (count, _SWELLS)) @ _swells(ribbon.stations))
    positions = ribbon.positions(feet, normals * widths[:, None].astype(np.float32))
    coverage = rng.uniform(*COVERAGE, count) * (rng.random(count) < COVERED_SHARE)
    grey = np.empty(positions.shape, np.float32)
    for row, (view, where) in enumerate(zip(views, positions, strict=True)):
        around = view, where, truth[row, span], float(sizes[row])
        grey[row] = covered(*around, float(coverage[row]), rng, ghost=rng.random() < GHOST_SHARE)
    grey *= 1 + rng.uniform(-0.5, 0.5, (count, 1, 1, 1)).astype(np.float32) * grey  # another film's response
    features = ribbon.features(grey, np.exp(rng.normal(0, 0.25, (count, 1, 1, 1))).astype(np.float32))
    middle = ribbon.lines // 2
    offsets = _true_offsets(truth[:, span], part.cuts[chosen, span], feet[:, middle], normals[:, middle])
    offsets = np.where(lost[:, None], np.inf, offsets / widths)
    return Lessons(features, np.full(count, part.numbers[outline]), offsets.astype(np.float32))


def _true_offsets(truth: Marks, cuts: Array, feet: Marks, normals: Marks) -> Array:
    """Return how far along each normal the true outline is met, near the station's own place on it."""
    count, stations = feet.shape
    places = (np.arange(stations)[:, None] * _DENSE // stations + _WINDOW) % _DENSE
    dense = truth.astype(np.complex64) @ _dense_matrix(truth.shape[1])
    seen = (dense[:, places] - feet[..., None]) * normals.conj()[..., None]
    step = np.abs(np.diff(dense)).mean(axis=1)[:, None, None]
    best = (seen.imag**2 + 0.03 * (seen.real**2 + (step * _WINDOW.astype(np.float32)) ** 2)).argmin(axis=2)
    rows, cols = np.arange(count)[:, None], np.arange(stations)
    on_cut = cuts[rows, places[cols, best] * truth.shape[1] // _DENSE]
    return np.where(on_cut, np.nan, seen.real[rows, cols, best])


@cache
def _dense_matrix(count: int) -> Array:
    return interpolation(count, np.arange(_DENSE) / _DENSE).T.astype(np.complex64)


@cache
def _swells(stations: int) -> Array:
    return interpolation(_SWELLS, np.arange(stations) / stations).T

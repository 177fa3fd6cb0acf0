"""Accuracy, finding, verdicts, uncertainty and dragging, on the reference benchmark's cases.

    python benchmarks/accuracy.py metacarpal|lungs [--only start blind papers auto elsewhere drag few]

The cases, folds and scores are those of ../shared/bench/product.py. Each fold is trained once and reused.
"""

import argparse
from functools import cache, partial

import numpy as np
from common import cases, table
from skimage.draw import polygon2mask

import napari_raam as raam
from napari_raam.core.shape.curves import as_points
from napari_raam.core.shape.raster import fill
from napari_raam.core.shape.scores import distances_to_curve

SEEDS = (0, 1)
AUTO_PATTERNS = ("none", "metal", "p3")
TRUE_MASKS = {}


def mask(shape, points):
    """Return the benchmark's own pixels, many times sooner.

    `fill` differs only where an outline runs exactly through pixel centres, as the true ones do.
    """
    true = TRUE_MASKS.get((shape, points.tobytes()))
    return fill(points, shape) if true is None else true


@cache
def remember_true_masks(data):
    for image, outlines in zip(*cases.load(cases.DATA / data)[2:], strict=True):
        for points in outlines.values():
            TRUE_MASKS[image.shape, points.tobytes()] = polygon2mask(image.shape, points)
    cases.polygon2mask = mask


@cache
def folds(data, examples=None, effort="normal"):
    """Return (model, cases) for each fold and seed."""
    found, models = [], {}
    remember_true_masks(data)

    def train(images, outlines, _marks):
        key = tuple(image.tobytes() for image in images)
        models[key] = models.get(key) or raam.train(images, outlines, effort=effort)
        found.append((models[key], []))
        return lambda case: found[-1][1].append(case) or ({}, "")

    for seed in SEEDS:
        cases.run(
            cases.DATA / data, train, ("none",) if examples else cases.PATTERNS, seed, examples=examples
        )
    return [(SEEDS[number * len(SEEDS) // len(found)], *fold) for number, fold in enumerate(found)]


def scored(trained, match, patterns=cases.PATTERNS):
    """Return a row for each case, with what `match(model, case) -> (result, outlines)` made of it."""
    rows = []
    for seed, model, own in trained:
        for case in (case for case in own if case.pattern in patterns):
            result, outlines = match(model, case)
            error = cases.overlap_error(case, outlines) if outlines else 100.0
            inside = [
                covered(case.truth[n], result.outlines[n], band) for n, band in result.uncertainty.items()
            ]
            row = (seed, case.pattern, error, result.verdict == "accepted", np.mean(inside or [np.nan]))
            rows.append(row)
    return np.rec.array(rows, names="seed, pattern, error, accepted, covered")


def covered(truth, found, band):
    points = as_points(cases.resample(truth, 200))
    nearest = np.linalg.norm(points[:, None] - found, axis=2).argmin(axis=1)
    return np.mean(distances_to_curve(points, found) <= band[nearest])


def by_pattern(rows, figure):
    """Average a figure over the seeds."""
    own = [[rows[(rows.pattern == p) & (rows.seed == s)] for s in SEEDS] for p in dict.fromkeys(rows.pattern)]
    return [float(np.mean([figure(group) for group in groups])) for groups in own]


def median(rows):
    return np.median(rows.error)


def verdicts(rows, band=True):
    figures = {
        "median error": median,
        "wrong, %": lambda r: 100 * np.mean(r.error > cases.WRONG),
        "accepted, %": lambda r: 100 * np.mean(r.accepted),
    } | ({"inside the band, %": lambda r: 100 * np.mean(r.covered)} if band else {})
    table(["", *dict.fromkeys(rows.pattern)], [[name, *by_pattern(rows, f)] for name, f in figures.items()])
    print(f"Wrong yet accepted: {100 * np.mean(rows.accepted & (rows.error > cases.WRONG)):.2f}%\n")


def from_start(method="raam-plus", blind=False):
    def match(model, case):
        result = raam.match(
            model, case.image, method, start=case.start, blind_spots=case.disturbed if blind else None
        )
        return result, result.outlines

    return match


def without_start(model, case):
    film, back = cases.scatter(case)
    result = raam.match(model, film)
    return result, {name: back(points) for name, points in result.outlines.items()}


def dragged(model, case, drags=3, origins=True):
    """A simulated user drags the worst point to the nearest place on the true outline."""
    result, pins = from_start()(model, case)[0], []
    for _ in range(drags):
        gaps = {
            name: distances_to_curve(points, case.truth[name]) for name, points in result.outlines.items()
        }
        name = max(gaps, key=lambda name: gaps[name].max())
        truth = as_points(cases.resample(case.truth[name], 1000))
        worst = result.outlines[name][gaps[name].argmax()]
        target = truth[np.linalg.norm(truth - worst, axis=1).argmin()]
        pins.append(raam.Pin(name, tuple(target), tuple(worst) if origins else None))
        result = raam.rematch(model, result, pins=pins)
    return result, result.outlines


def main():
    parts = ["start", "blind", "papers", "auto", "elsewhere", "drag", "few"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", choices=["metacarpal", "lungs"])
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--effort", default="normal")
    args = parser.parse_args()
    trained = folds(args.data, effort=args.effort)
    if "start" in args.only:
        print("From a rough start")
        verdicts(scored(trained, from_start()))
    runs = [("raam-plus", True)] * ("blind" in args.only)
    runs += [("aam", False), ("shape-aam", False), ("shape-aam", True), ("raam", False)] * (
        "papers" in args.only
    )
    rows = [
        [m + ", blind spots" * b, *by_pattern(scored(trained, from_start(m, b)), median)] for m, b in runs
    ]
    table(["median error", *cases.PATTERNS], rows)
    if "auto" in args.only:
        print("With no start")
        verdicts(scored(trained, without_start, AUTO_PATTERNS), band=False)
    if "elsewhere" in args.only:
        other = cases.load(cases.DATA / ("lungs" if args.data == "metacarpal" else "metacarpal"))[2]
        said = [raam.match(trained[number % 4][1], image).verdict for number, image in enumerate(other)]
        print(
            "On the other set's films:", {verdict: said.count(verdict) for verdict in sorted(set(said))}, "\n"
        )
    if "drag" in args.only:
        before, *after = (
            by_pattern(scored(trained, match, ("none", "p4")), median)
            for match in (from_start(), dragged, partial(dragged, origins=False))
        )
        rows = [["before", *before]]
        for name, errors in zip(("after three drags", "after three pins with no origin"), after, strict=True):
            rows += [[name, *errors], ["cut, %", *(100 * (1 - np.divide(errors, before)))]]
        table(["median error", "none", "p4"], rows)
    if "few" in args.only:
        rows = [
            [count, *by_pattern(scored(folds(args.data, count), from_start()), median)] for count in (1, 5)
        ]
        table(["examples", "median error"], rows)


if __name__ == "__main__":
    main()

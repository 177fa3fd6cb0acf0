"""The hand model: cross-validation on its outlined films, and the built-in model on films it never saw.

    python benchmarks/hands.py folds --starting-nets FILE [--effort thorough]
    python benchmarks/hands.py unseen [--pictures FOLDER]

The shipped starting weights have seen the hand films, so the folds need others:
`python training/starting_nets.py -o FILE` makes them from invented anatomies alone.
"""

import argparse
import re
from pathlib import Path

import numpy as np
from common import cases, table

import napari_raam as raam
from napari_raam.core.learning import starting_nets, teaching
from napari_raam.core.shape.axis import long_axis
from napari_raam.core.shape.curves import as_marks
from napari_raam.core.shape.scores import WRONG_ABOVE, distances_to_curve, overlap_error

HANDS = cases.DATA / "hands"
METACARPAL_3_MM = 64
"""The films have no pixel size. It is estimated from this length, which is about an adult's."""


def with_ring(pixels, outline):
    """Draw a white band across the middle of a bone."""
    marks = as_marks(outline)
    rows, cols = np.indices(pixels.shape, np.float32, sparse=True)
    seen = (rows + 1j * cols - marks.mean()) / (long_axis(marks) * marks.std())
    return np.where((np.abs(seen.real) < 0.22) & (np.abs(seen.imag) < 0.75), pixels.max(), pixels)


def cross_validate(weights, effort):
    import hand_model

    teaching.starting_nets = lambda: starting_nets.unpack(np.load(weights))
    films, outlines, subjects = hand_model.outlined_films(HANDS / "films")
    rows, moved = [], []
    for seen, unseen in cases.folds(subjects):
        examples = ([values[i] for i in seen] for values in (films, outlines, subjects))
        model = hand_model.train_hand(*examples, effort=effort)
        for index in unseen:
            truth, result = outlines[index], raam.match(model, films[index])
            microns = 1000 * METACARPAL_3_MM / np.linalg.norm(np.ptp(truth["metacarpal 3"], axis=0))
            for found in (result, raam.rematch(model, result, "shape-aam")):
                for name, true in truth.items():
                    points = found.outlines.get(name)
                    error = 100.0 if points is None else overlap_error(true, points)
                    gaps = (
                        [np.nan]
                        if points is None
                        else distances_to_curve(points[~found.outlines.cuts(name)], true)
                    )
                    p2c = microns * np.sqrt(np.mean(np.square(gaps)))
                    rows.append(
                        (found.method, subjects[index], name, error, p2c, found.verdicts[name] == "accepted")
                    )
            if (bone := "proximal phalanx 4") in result.outlines:
                ringed = raam.match(model, with_ring(films[index], truth[bone])).outlines
                moved.append(overlap_error(result.outlines[bone], ringed[bone]) if bone in ringed else 100.0)
    report(np.rec.array(rows, names="method, film, bone, error, p2c, accepted"))
    still = np.sum(np.less_equal(moved, 3))
    print(f"A ring moves its bone by {np.median(moved):.1f}% (median); at most 3% in {still} of {len(moved)}")


def report(rows):
    kinds = {
        "metacarpals 2 to 5": "metacarpal [2-5]",
        "proximal phalanges 2 to 5": "proximal phalanx [2-5]",
        "middle phalanges": "middle",
        "radius and ulna": "radius|ulna",
        "those 14": "(metacarpal|proximal phalanx|middle phalanx) [2-5]|radius|ulna",
        "distal phalanges 2 to 5": "distal phalanx [2-5]",
        "thumb": ".* 1",
        "all 21": "",
    }
    lines = []
    for kind, pattern in kinds.items():
        lines.append([kind])
        for method in ("raam-plus", "shape-aam"):
            own = rows[(rows.method == method) & [bool(re.match(pattern, bone)) for bone in rows.bone]]
            right = own.error < WRONG_ABOVE
            lines[-1] += [f"{right.sum()} of {len(own)}", round(np.sqrt(np.mean(own.p2c[right] ** 2)))]
    table(["bones", "`raam-plus` right", "p2c, µm", "`shape-aam` right", "p2c, µm"], lines)
    own = rows[rows.method == "raam-plus"]
    wrong = own[own.error >= WRONG_ABOVE]
    print(f"Accepted: {own.accepted.sum()}, of which wrong: {wrong.accepted.sum()}")
    print("Wrong:", "; ".join(f"{r.film[-4:]} {r.bone} {r.error:.0f}{'*' * int(r.accepted)}" for r in wrong))


def unseen(pictures):
    model, rows = raam.load_model("hand"), []
    for folder in ("small", "metal", "not_hands"):
        results = [
            raam.match(model, raam.read_radiograph(path)) for path in sorted((HANDS / folder).iterdir())
        ]
        found = [result for result in results if result.outlines]
        accepted = sum(verdict == "accepted" for result in found for verdict in result.verdicts.values())
        rows.append([folder, len(results), len(found), f"{accepted} of {21 * len(found)}"])
        if pictures and found:
            chosen = np.random.default_rng(0).permutation(len(found))[:30]
            for page in range(0, len(chosen), 10):
                draw(
                    [found[number] for number in chosen[page : page + 10]],
                    pictures / f"{folder}-{page // 10}.png",
                )
        if folder == "metal":
            compare(model, found)
    table(["folder", "films", "hands found", "bones accepted"], rows)


def compare(model, results):
    """Run AAM and RAAM, with the metal in plain sight, on the bones that it touches."""
    rows = []
    for result in (r for best in results for r in raam.match_all(model, best.film)):
        plain = [raam.rematch(model, result, method, metal="off") for method in ("aam", "raam")]
        for name in result.outlines:
            if result.metal[result.labels() == model.names.index(name) + 1].mean() > 0.03:
                errors = [
                    overlap_error(result.outlines[name], r.outlines[name])
                    for r in plain
                    if name in r.outlines
                ]
                rows.append([result.film.name[-8:-4], name, *errors])
    table(["film", "bone", "`aam`", "`raam`"], rows)


def draw(results, path):
    from matplotlib.figure import Figure

    figure = Figure((20, 13), layout="tight")
    for axes, result in zip(figure.subplots(2, 5).flat, results, strict=False):
        axes.imshow(result.film.pixels.astype(float) ** 0.6, cmap="gray", interpolation="bicubic")
        for name, points in result.outlines.items():
            colour = dict(zip("12345", ["yellow", "lime", "cyan", "orange", "violet"], strict=True)).get(
                name[-1], "w"
            )
            axes.fill(
                *points.T[::-1],
                fill=False,
                lw=0.7,
                color=colour if result.verdicts[name] == "accepted" else "r",
            )
        points = np.concatenate(list(result.outlines.values()))
        (top, left), (bottom, right) = points.min(axis=0) - 6, points.max(axis=0) + 6
        axes.set(xlim=(left, right), ylim=(bottom, top), title=result.film.name, xticks=[], yticks=[])
    path.parent.mkdir(exist_ok=True)
    figure.savefig(path, dpi=95)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["folds", "unseen"])
    parser.add_argument("--starting-nets", type=Path)
    parser.add_argument("--effort", default="normal")
    parser.add_argument("--pictures", type=Path, help="where to put overlays of 30 films drawn at random")
    args = parser.parse_args()
    if args.what == "unseen":
        unseen(args.pictures)
    elif args.starting_nets:
        cross_validate(args.starting_nets, args.effort)
    else:
        parser.error("the folds need --starting-nets")

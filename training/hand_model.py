"""Train the built-in `hand` model.

    python training/hand_model.py FILMS [-o FILE]

FILMS is a folder with the FracAtlas films that training/hand/outlines are named after.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
from children import as_child
from flexion import flexed
from tqdm import tqdm

import napari_raam as raam

OUTLINES = Path(__file__).parent / "hand" / "outlines"
MODEL = Path(raam.__file__).parent / "models" / "hand.raam"
SAME_HAND = {"IMG0000204": "IMG0000203"}
GROUPS = (tuple(f"metacarpal {finger}" for finger in (2, 3, 4, 5)), ("radius", "ulna"))
SMALL_METACARPAL_PX = (45, 110)
"""The length of metacarpal 3 in the coarse copies: about 1.4 to 0.6 mm a pixel."""

CHANGED_METACARPAL_PX = (90, 240)


def outlined_films(folder):
    """Return the films, their outlines and their subjects."""
    files = sorted(OUTLINES.glob("*.json"))
    films = [raam.read_radiograph(Path(folder) / f"{file.stem}.jpg") for file in files]
    outlines = [raam.read_outlines(file, film) for file, film in zip(files, films, strict=True)]
    # The files' dots per inch say nothing about the detector.
    return [film.pixels for film in films], outlines, [SAME_HAND.get(file.stem, file.stem) for file in files]


def resized(pixels, outlines, lengths, rng):
    """Return the film, from 0 to 1, at a resolution that makes metacarpal 3's length lie in a range."""
    length = np.linalg.norm(np.ptp(outlines["metacarpal 3"], axis=0))
    zoom = min(np.exp(rng.uniform(*np.log(lengths))) / length, 1)
    small = cv2.resize(
        pixels.astype(np.float32) / pixels.max(), None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA
    )
    points = {name: (line + 0.5) * zoom - 0.5 for name, line in outlines.items()}
    return small, raam.Outlines(points, {name: outlines.cuts(name) for name in points})


def elsewhere(pixels, outlines, rng):
    """Return the film as another hospital might have it: with another contrast, and as a JPEG."""
    pixels = pixels + rng.uniform(0, 1) * (pixels - cv2.GaussianBlur(pixels, (0, 0), rng.uniform(1, 6)))
    pixels = (255 * pixels.clip(0, 1) ** np.exp(rng.normal(0, 0.35))).astype(np.uint8)
    saved = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(70, 96))])[1]
    return cv2.imdecode(saved, cv2.IMREAD_GRAYSCALE), outlines


def with_copies(films, outlines, subjects, every=1):
    """Add a coarse copy of every n-th film and, by turns, one as a child's and one with flexed fingers."""
    rng, copies = np.random.default_rng(0), []
    for number, given in enumerate(list(zip(films, outlines, strict=True))[::every]):
        changed = (as_child, flexed)[number % 2](*resized(*given, CHANGED_METACARPAL_PX, rng), rng)
        copies += [elsewhere(*copy, rng) for copy in (resized(*given, SMALL_METACARPAL_PX, rng), changed)]
    return (
        films + [copy[0] for copy in copies],
        outlines + [copy[1] for copy in copies],
        subjects + [subject for subject in subjects[::every] for _ in range(2)],
    )


def train_hand(films, outlines, subjects, **options):
    """Train on each film and on varied copies."""
    films, outlines, subjects = with_copies(films, outlines, subjects)
    return raam.train(films, outlines, subjects=subjects, groups=GROUPS, **options)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("films", type=Path)
    parser.add_argument("--effort", default="thorough")
    parser.add_argument("-o", "--output", type=Path, default=MODEL)
    args = parser.parse_args()
    with tqdm(total=100, bar_format="{l_bar}{bar}| {elapsed}", mininterval=5) as bar:
        model = train_hand(
            *outlined_films(args.films),
            effort=args.effort,
            progress=lambda share, _: bar.update(100 * share - bar.n),
        )
    args.output.parent.mkdir(exist_ok=True)
    model.save(args.output, overwrite=True)


if __name__ == "__main__":
    main()

"""Make the weights that every model's edge nets start from.

    python training/starting_nets.py [--steps N] [--hands FILMS] [-o FILE]

The nets learn the edges of many invented anatomies at once and, with `--hands`, those of the outlined hand
films. Only what they have in common is kept.
"""

import argparse
from pathlib import Path

import anatomies
import hand_model
import numpy as np
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from napari_raam import Outlines
from napari_raam.core.appearance.net import random_net
from napari_raam.core.appearance.ribbon import COARSE, FINE
from napari_raam.core.learning import lessons, starting_nets
from napari_raam.core.learning.correspondence import mark_examples
from napari_raam.core.learning.examples import outline_names, read_examples
from napari_raam.core.learning.learner import Learner
from napari_raam.core.learning.parts import part_examples
from napari_raam.core.learning.polarity import dark_outlines
from napari_raam.core.settings import TrainSettings
from napari_raam.core.types import no_progress

ANATOMIES, EXAMPLES, BATCH = 360, 5, 16


def parts_of(films, outlines, marks):
    """Return each outline as a part of its own."""
    examples = read_examples(films, outlines, None, keep_points=marks == "given", progress=no_progress)
    marked = mark_examples(examples, outline_names(examples), TrainSettings(marks=marks))
    return [part_examples(marked, (name,), np.zeros(len(examples)), 0.99) for name in marked.layout.names]


def invented(seed):
    rng = np.random.default_rng(seed)
    bodies = anatomies.random_anatomy(rng)
    films, outlines = zip(*(anatomies.expose(bodies, rng) for _ in range(EXAMPLES)), strict=True)
    return parts_of(films, [{"object": outline} for outline in outlines], "given")[0]


def hands(folder):
    """Return each bone of the hand films, and of their mirror images."""
    films, outlines, _ = hand_model.with_copies(*hand_model.outlined_films(folder), every=3)
    parts = parts_of(films, outlines, "mdl")
    flipped = [np.fliplr(film) for film in films]
    mirrored = [
        Outlines(
            {n: p * [1, -1] + [0, film.shape[1] - 1] for n, p in own.items()}, {n: own.cuts(n) for n in own}
        )
        for film, own in zip(films, outlines, strict=True)
    ]
    return parts + parts_of(flipped, mirrored, "mdl")


def teach(ribbon, start, parts, steps):
    for number, part in enumerate(dict.fromkeys(parts)):
        part.numbers[:] = number
    rng = np.random.default_rng(0)
    learner, gains = Learner(start or random_net(ribbon, rng), dark_outlines(parts), steps), []
    lessons.CACHED_VIEWS = None
    batches = lessons.lesson_batches(parts, ribbon, BATCH, rng)
    with threadpool_limits(1):
        while learner.done < steps:
            gains.append(learner.learn(next(batches)))
            if learner.done % (steps // 10) == 0:
                print(
                    f"{ribbon.stations} stations, step {learner.done}: {np.mean(gains[-steps // 10 :]):.3f}",
                    flush=True,
                )
    return learner.common


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=18000)
    parser.add_argument(
        "--hands", type=Path, help="the folder of the films that training/hand/outlines are on"
    )
    parser.add_argument("--start", type=Path, help="go on from these weights")
    parser.add_argument("-o", "--output", type=Path, default=Path(starting_nets.__file__).with_suffix(".npz"))
    args = parser.parse_args()
    parts = Parallel(2)(delayed(invented)(seed) for seed in range(ANATOMIES))
    if args.hands:
        parts += 8 * hands(args.hands)
    starts = starting_nets.unpack(np.load(args.start)) if args.start else (None, None)
    jobs = (delayed(teach)(r, s, parts, args.steps) for r, s in zip((COARSE, FINE), starts, strict=True))
    np.savez_compressed(args.output, **starting_nets.pack(Parallel(2, max_nbytes=None)(jobs)))


if __name__ == "__main__":
    main()

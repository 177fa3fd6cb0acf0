"""Make the weights of the cover net. This script alone needs PyTorch, 2.9 or later.

    python training/cover_net.py FILM... [--steps N] [--start FILE] [-o FILE]

The net learns to tell random shapes from the given films and from invented anatomies.
"""

import argparse
from pathlib import Path

import covers
import cv2
import numpy as np
import torch
from torch.nn import functional

from napari_raam.core.appearance import cover_net
from napari_raam.core.appearance.cover_net import BLOCK, DISTANCES, FEATURES, WIDTHS

SIDE, BATCH, INVENTED = 224, 8, 300
MATRIX_RATE, VECTOR_RATE = 0.009, 0.004


def random_weights():
    """Return the matrices and the biases, by name. A stack is a list with an entry for each layer."""
    matrices, biases = {}, {}
    for level, width in enumerate(WIDTHS):
        before = 4 * WIDTHS[level - 1] if level else FEATURES * BLOCK**2
        shapes = {"entry": [(width, before)], "exit": [(before if level else BLOCK**2, width)]}
        for way, distances in zip(("down", "up"), DISTANCES[level], strict=True):
            shapes[way] = 2 * len(distances) * [(width, 3 * width)]
        for way, own in shapes.items():
            gain = 1.2 if way == "entry" else 0.5
            matrices[f"{way}{level}"] = [gain * torch.randn(shape) / shape[1] ** 0.5 for shape in own]
            biases[f"{way}_biases{level}"] = [torch.zeros(width) for _ in own if way != "exit"]
    return matrices, biases


def through(weights, level, values):
    """The counterpart of the product's function of this name, for (n, channels, rows, cols) values."""

    def run(way, distances, hidden):
        layers = weights[f"{way}{level}"], weights[f"{way}_biases{level}"], cover_net.stack(distances)
        for matrix, bias, (direction, step) in zip(*layers, strict=True):
            taps = matrix.view(len(matrix), 3, -1)[:, [1, 0, 2]].mT
            taps, reach = (
                (taps[..., None], (step, 0)) if direction == "across" else (taps[:, :, None], (0, step))
            )
            hidden = hidden + functional.conv2d(hidden.relu(), taps, bias, padding=reach, dilation=step)
        return hidden

    side = 2 if level else BLOCK
    entry = weights[f"entry{level}"][0].view(WIDTHS[level], -1, side, side)
    hidden = functional.conv2d(values, entry, weights[f"entry_biases{level}"][0], stride=side)
    hidden = run("down", DISTANCES[level][0], hidden)
    if level + 1 < len(WIDTHS):
        hidden = hidden + through(weights, level + 1, hidden.relu())
    hidden = run("up", DISTANCES[level][1], hidden).relu()
    return functional.pixel_shuffle(
        functional.conv2d(hidden, weights[f"exit{level}"][0][..., None, None]), side
    )


def batch(sources, rng):
    """Return features, the covered shares, and which pixels count."""
    films = [(own := sources[number % len(sources)])[rng.integers(len(own))] for number in range(BATCH)]
    pictures, covered = zip(*(covers.practice(film, SIDE, rng) for film in films), strict=True)
    features = torch.from_numpy(np.array([cover_net.features(picture) for picture in pictures]))
    features = features.to(torch.bfloat16, memory_format=torch.channels_last)
    return features, torch.from_numpy(np.array(covered)), torch.from_numpy(~np.isnan(pictures))


class Batches(torch.utils.data.IterableDataset):
    def __init__(self, sources, rng):
        self.sources, self.rng = sources, rng

    def __iter__(self):
        while True:
            yield batch(self.sources, self.rng)


def save(weights, path):
    arrays = {name: torch.stack(own).detach().half().numpy() for name, own in weights.items() if own}
    np.savez_compressed(path, **{n: a if n.startswith(("down", "up")) else a[0] for n, a in arrays.items()})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("films", type=Path, nargs="+")
    parser.add_argument("--steps", type=int, default=18000)
    parser.add_argument("--start", type=Path, help="go on from these weights, at half the pace")
    parser.add_argument("-o", "--output", type=Path, default=Path(cover_net.__file__).with_suffix(".npz"))
    args = parser.parse_args()
    cv2.setNumThreads(0)
    torch.set_num_threads(1)
    torch.manual_seed(0)
    rng = np.random.default_rng(args.steps)
    sources = covers.real_films(args.films), covers.invented_films(INVENTED, rng)
    matrices, biases = random_weights()
    weights, pace = matrices | biases, 0.5 if args.start else 1
    for name, values in np.load(args.start).items() if args.start else ():
        for own, value in zip(weights[name], values.reshape(-1, *weights[name][0].shape), strict=True):
            own.copy_(torch.from_numpy(value))
    learnt = [
        [value.requires_grad_() for own in kind.values() for value in own] for kind in (matrices, biases)
    ]
    optimisers = (
        torch.optim.Muon(learnt[0], pace * MATRIX_RATE, 0.02),
        torch.optim.Adam(learnt[1], pace * VECTOR_RATE),
    )
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(each, lambda done: min((done + 1) / 50, 1.01 - done / args.steps))
        for each in optimisers
    ]
    losses, batches = [], torch.utils.data.DataLoader(Batches(sources, rng), batch_size=None, num_workers=1)
    for done, (features, covered, seen) in zip(range(1, args.steps + 1), batches, strict=False):
        with torch.autocast("cpu", torch.bfloat16):
            odds = through(weights, 0, features)[:, 0]
        loss = functional.binary_cross_entropy_with_logits(odds.float(), covered, seen.float())
        loss.backward()
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
        losses.append(loss.item())
        if done % (args.steps // 20) == 0:
            print(f"step {done}: {np.mean(losses[-args.steps // 20 :]):.3f}", flush=True)
            save(weights, args.output)


if __name__ == "__main__":
    main()

"""Bend the fingers on a hand film, as if the hand had not lain flat."""

import cv2
import numpy as np
from scipy.interpolate import LinearNDInterpolator

from napari_raam import Outlines
from napari_raam.core.shape.curves import as_marks, as_points

ROWS = ("metacarpal", "proximal phalanx", "middle phalanx", "distal phalanx")


def flexed(pixels, outlines, rng):
    """Turn each finger a little at each joint, and shorten the bones beyond it as flexion would."""
    before = {name: as_marks(points) for name, points in outlines.items()}
    after = dict(before)
    for finger in "12345":
        chain = [name for row in ROWS if (name := f"{row} {finger}") in before]
        flexion = rng.random()
        for level, name in enumerate(chain[1:], 1):
            nearest = np.abs(after[name][:, None] - after[chain[level - 1]]).min(axis=1).argsort()
            joint = after[name][nearest[: len(nearest) // 8]].mean()
            way = after[name].mean() - joint
            way /= abs(way)
            turn = np.exp(1j * rng.normal(0, 0.25 if finger == "1" and level == 2 else 0.045))
            shortening = flexion * (0.12, 0.35, 0.1)[level - 1]
            for moved in chain[level:]:
                seen = (after[moved] - joint) / way
                after[moved] = joint + way * turn * (seen - shortening * seen.real)
    return _warped(pixels, *(np.concatenate(list(marks.values())) for marks in (before, after))), Outlines(
        {name: as_points(marks) for name, marks in after.items()},
        {name: outlines.cuts(name) for name in after},
    )


def _warped(pixels, before, after):
    """Move the pixels with the marks. Those far from any bone stay."""
    grid = np.arange(pixels.shape[0])[:, None] + 1j * np.arange(pixels.shape[1])
    still = grid[::8, ::8].ravel()
    still = still[np.abs(still[:, None] - np.append(before, after)[::5]).min(axis=1) > 0.3 * before.std()]
    shift = LinearNDInterpolator(as_points(np.append(after, still)), np.append(before - after, 0 * still), 0)
    source = grid + shift(grid.real, grid.imag)
    return cv2.remap(
        pixels, *np.float32([source.imag, source.real]), cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )

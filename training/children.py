"""Make an adult's hand film look like a child's, with open growth plates and small epiphyses."""

import cv2
import numpy as np

from napari_raam import Outlines
from napari_raam.core.shape.axis import long_axis
from napari_raam.core.shape.curves import as_marks, as_points, resample
from napari_raam.core.shape.raster import fill


def as_child(pixels, outlines, rng):
    """Return the film and outlines at a random age. One outline still spans shaft, plate and epiphysis."""
    pixels, youth = pixels.astype(np.float32), rng.random()
    masks = {name: fill(points, pixels.shape).view(np.uint8) for name, points in outlines.items()}
    unit = np.linalg.norm(np.ptp(outlines["metacarpal 3"], axis=0))
    tissue, points = _soft_tissue(pixels, np.max(list(masks.values()), axis=0), unit), {}
    rows, cols = np.indices(pixels.shape, np.float32)
    grid, young = rows + 1j * cols, pixels.copy()
    for name, line in outlines.items():
        marks = as_marks(line)
        box = tuple(slice(max(int(x.min()) - 5, 0), int(x.max()) + 6) for x in line.T)
        end, inwards = _growing_end(name, marks, outlines)
        width = 3.5 * (resample(marks, 64) / inwards).imag.std()
        depth = width * rng.uniform(0.85, 1.15) * (0.65 if name.startswith("metacarpal") else 0.35)
        gap, shrink = width * (0.04 + 0.09 * youth), 1 - 0.45 * youth * rng.uniform(0.5, 1)
        shrink = 0.1 if name == "ulna" and youth > 0.6 else shrink  # Its epiphysis is the last to ossify.
        near = marks[((marks - end) / inwards).real < depth]
        plate = end + inwards * (depth + 1j * ((near - end) / inwards).imag.mean())
        bone = cv2.GaussianBlur(cv2.dilate(masks[name][box], None).astype("f4"), (0, 0), 0.004 * unit + 0.3)
        mineral, along = bone * (pixels - tissue)[box].clip(0), ((grid[box] - plate) / inwards).real / gap
        # The epiphysis shrinks towards the plate, and cartilage, which looks like flesh, takes its place.
        young[box] -= (1 - 2 * along).clip(0, 1) * bone * (young - tissue)[box].clip(0)
        source = plate + (grid[box] - plate) / shrink - grid[box][0, 0]
        epiphysis = (mineral * (-1 - 2 * along).clip(0, 1)).astype("f4")
        young[box] += shrink * cv2.remap(epiphysis, *np.float32([source.imag, source.real]), cv2.INTER_LINEAR)
        young[box] += rng.uniform(0, 0.4) * mineral * np.exp(-((along - 1) ** 2))
        pull = (1 - shrink) * (0.5 - ((marks - plate) / inwards).real / gap).clip(0, 1)
        points[name] = as_points(marks + pull * (plate - marks))
    return young.clip(0), Outlines(points, {name: outlines.cuts(name) for name in points})


def _growing_end(name, marks, outlines):
    """Return the tip that has the growth plate, and the direction from there into the bone."""
    forearm = as_marks(outlines["radius"])[outlines.cuts("radius")].mean()
    axis = (
        marks.mean() - marks[outlines.cuts(name)].mean() if name in ("radius", "ulna") else long_axis(marks)
    )
    axis *= np.sign(((marks.mean() - forearm) / axis).real) / abs(axis)
    distal = name in ("radius", "ulna") or (name.startswith("metacarpal") and name[-1] != "1")
    inwards = -axis if distal else axis
    return marks[(marks / inwards).real.argmin()], inwards


def _soft_tissue(pixels, bones, unit):
    """Return the film with each bone filled in from the flesh just beside it."""
    distance = cv2.distanceTransform(1 - bones, cv2.DIST_L2, 3) / unit
    beside = ((distance > 0.015) & (distance < 0.05)).astype(np.float32)
    total, weight = (cv2.GaussianBlur(values, (0, 0), 0.1 * unit) for values in (beside * pixels, beside))
    return total / (weight + 1e-6)

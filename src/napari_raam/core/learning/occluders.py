"""Random cover for training pictures: generic shapes, filled with a grey, noise or other anatomy."""

from functools import cache

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from napari_raam.core.appearance.scene import View
from napari_raam.core.types import Array, Marks

SHEET = 512
PIECE = 24
"""A piece's usual size on a sheet, in pixels."""

PIECE_SIZES = np.log([0.07, 0.12, 0.2, 0.4, 1.3])
"""The quartiles of that size on an object, in radii."""

# How often the cover is declared as blind spots, is other anatomy, and is a single piece along the outline.
BLIND_SHARE, ANATOMY_SHARE, ALONGSIDE_SHARE = 0.12, 0.42, 0.14

RIMS = 9 * (0.55,) + (0.9, 1.3, 2.5)
"""The Gaussians, in samples, that soften the cover's rim: from pasted on, through metal, to a lesion."""


def covered(
    view: View,
    positions: Marks,
    outline: Marks,
    size: float,
    coverage: float,
    rng: np.random.Generator,
    *,
    ghost: bool = False,
) -> Array:
    """Sample (lines, offsets, stations) positions around an object of this radius, with this share covered.

    The view's grey values run from about -0.5 to 0.5. Covering only what is sampled is far cheaper than
    drawing on the picture. With `ghost`, a faint turned copy of the view lies over the anatomy.
    """
    shape, positions = positions.shape, positions.reshape(-1, positions.shape[-1])
    grey, centre = view.sample(positions), np.complex64(outline.mean())
    if ghost:
        spin, shift = np.exp(2j * np.pi * rng.random()), 0.3 * size * complex(*rng.normal(size=2))
        copy = view.sample(
            (positions - centre) * np.complex64(spin) + np.complex64(centre + shift), cv2.BORDER_REFLECT
        )
        grey += rng.uniform(-0.5, 0.5) * cv2.patchNaNs(copy, 0)
    if not coverage:
        return grey.reshape(shape)
    alongside, blind, clear, filling, alike, grain = rng.random(6).tolist()
    luck = rng.random((5, 256), np.float32)
    opacity, greys = (
        (luck[0] < coverage).astype(np.float32),
        (1.5 * luck[2] - 0.7) * 2 ** rng.uniform(-0.3, 1.2),
    )
    if alongside < ALONGSIDE_SHARE:
        pieces, opacity[:2] = _alongside(positions, outline, size, rng), (0, 1)
    else:
        pieces = _scattered(positions, size, rng)
    if blind < BLIND_SHARE:
        return np.where(cv2.dilate(cv2.LUT(pieces, opacity), None) > 0, np.nan, grey).reshape(shape)
    if clear < 0.3:
        opacity *= 0.5 + 0.5 * luck[1]
    if alongside < ALONGSIDE_SHARE or alike < 0.2:
        greys[:] = greys[0] if alike < 0.1 else 0.3 + luck[2, 0]
    fill = cv2.LUT(pieces, greys)
    if filling < ANATOMY_SHARE and alongside >= ALONGSIDE_SHARE:
        shifts = size * (0.15 + 0.75 * luck[3]) * np.exp(np.complex64(2j * np.pi) * luck[4])
        spins = np.exp(np.complex64(2j * np.pi) * luck[2] * (luck[1] < 0.7)).take(pieces)
        anatomy = view.sample(
            (positions - centre) * spins + (centre + shifts).take(pieces), cv2.BORDER_REFLECT
        )
        fill = np.where(np.isnan(anatomy), fill, anatomy)
    elif filling > 0.8:
        fill += 0.13 * grain * np.resize(_noise()[int(luck[3, 0] * SHEET) :], grey.shape)
    alpha, rim = cv2.LUT(pieces, opacity), RIMS[int(luck[4, 0] * len(RIMS))]
    soft, paint = (_softened(values.reshape(shape), rim) for values in (alpha, alpha * fill))
    return grey.reshape(shape) * (1 - soft) + paint


def _softened(values: Array, rim: float) -> Array:
    """Blur across the outline, and along it over a station's lines, which lie further apart."""
    lines, offsets, _ = values.shape
    across = (_gaussian(offsets, rim) @ values).reshape(lines, -1)
    return (_gaussian(lines, 0.65 * rim) @ across).reshape(values.shape)


@cache
def _gaussian(count: int, sigma: float) -> Array:
    return gaussian_filter1d(np.eye(count, dtype=np.float32), sigma, axis=0)


def _scattered(positions: Marks, size: float, rng: np.random.Generator) -> Array:
    """Return the number of the piece that each position lies on, when a sheet is laid over them at random."""
    quartile, angle, down, right, choice = rng.random(5).tolist()
    turn = PIECE / size * np.exp(2j * np.pi * angle - np.interp(4 * quartile, range(5), PIECE_SIZES))
    on_sheet = positions * np.complex64(turn)
    on_sheet += np.complex64(SHEET * complex(down, right) - positions[0, 0] * turn)
    where = on_sheet.view(np.float32).reshape(*positions.shape, 2)
    sheet = _sheets()[int(choice * len(_sheets()))]
    return cv2.remap(sheet, where, None, cv2.INTER_NEAREST, borderMode=cv2.BORDER_WRAP)


def _alongside(positions: Marks, outline: Marks, size: float, rng: np.random.Generator) -> Array:
    """Return 1 on a strip that follows a chord of the outline: the hardest false edge is a parallel one."""
    place, span, width, aside, length = rng.random(5).tolist()
    first, last = outline.take(
        (len(outline) * np.array([place, place + 0.05 + 0.25 * span])).astype(int), mode="wrap"
    )
    along = np.complex64(np.exp(-1j * np.angle(last - first)) / size)
    seen = (positions - np.complex64((first + last) / 2)) * along
    inside = np.abs(seen.imag - 0.3 * (aside - 0.5)) < 0.02 + 0.14 * width
    return (inside & (np.abs(seen.real) < 0.4 + length)).view(np.uint8)


@cache
def _noise() -> Array:
    return np.random.default_rng(0).standard_normal(20_011, np.float32)


@cache
def _sheets() -> list[Array]:
    """Sheets covered all over with numbered polygons: compact on some, long and thin on others."""
    rng = np.random.default_rng(0)
    sheets, count = [], 1500
    for longest in (1.3, 1.3, 2.0, 4.0):
        corners = rng.integers(3, 7, count)
        angles = (np.arange(6) + 0.6 * rng.random((count, 6))) / corners[:, None]
        shapes = np.exp(2j * np.pi * angles) * PIECE * rng.uniform(0.5, 1.3, (count, 1))
        stretch, turns = rng.uniform(1, longest, (count, 1)), np.exp(2j * np.pi * rng.random((count, 1)))
        shapes = (shapes.real * stretch + 1j * shapes.imag / stretch) * turns
        polygons = (shapes + SHEET * rng.random((count, 2)).view(complex)).view(float).reshape(count, 6, 2)
        sheet = np.zeros((SHEET, SHEET), np.uint8)
        for number, (polygon, used) in enumerate(zip(polygons.astype(np.int32), corners, strict=True)):
            cv2.fillConvexPoly(sheet, polygon[:used], number % 256)
        sheets.append(sheet)
    return sheets

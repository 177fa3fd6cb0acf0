"""Pictures for the cover net to practise on: bits of films, with random shapes laid over them."""

import anatomies
import cv2
import numpy as np

from napari_raam import read_radiograph

CORNERS = 24
BARE_SHARE = 0.12
CLEAR_SHARE = 0.12
"""How often the pieces let the anatomy show through. They are no cover then: the edge nets can use that."""


def real_films(paths):
    """Return each film at several resolutions."""
    films = []
    for path in paths:
        pixels = read_radiograph(path).pixels.astype(np.float32)
        for side in (300, 420, 600, 900):
            if (zoom := side / pixels.size**0.5) < 1:
                films.append(cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA))
    return films


def invented_films(count, rng):
    return [anatomies.expose(anatomies.random_anatomy(rng), rng)[0] for _ in range(count)]


def practice(film, side, rng):
    """Return a square picture, NaN where it is blind, and the share of each pixel that is covered."""
    grey = _exposed(film, side * 3 // 2, rng)
    top, left = rng.integers(side // 2, size=2)
    picture, covered = grey[top : top + side, left : left + side], np.zeros((side, side), np.float32)
    if rng.random() > BARE_SHARE:
        pieces, clear = _pieces(side, rng), rng.random() < CLEAR_SHARE
        opacity = (pieces > 0) * np.float32(rng.uniform(0.3, 0.9) if clear else 1)
        paint = opacity * (np.float32(rng.uniform(200, 300)) if clear else _filling(grey, pieces, rng))
        covered[:] = opacity == 1
        if rng.random() < (0.8 if clear else 0.1):
            rim = 0.4 * 4 ** rng.random()
            opacity, paint = (cv2.GaussianBlur(values, (0, 0), rim) for values in (opacity, paint))
        picture = picture * (1 - opacity) + paint
    if rng.random() < 0.15:
        move = cv2.getRotationMatrix2D((side / 2, side / 2), rng.uniform(0, 360), 2 ** rng.uniform(-0.5, 0.7))
        picture, covered = (
            cv2.warpAffine(values, move, (side, side), borderValue=np.nan) for values in (picture, covered)
        )
    picture = np.round(picture)
    if rng.random() < 0.25:
        picture[: rng.integers(side // 3)] = picture[:, side - rng.integers(side // 3) :] = np.nan
    if rng.random() < 0.05:
        picture[_pieces(side, rng) % 4 == 1] = np.nan
    return picture, np.nan_to_num(covered)


def _exposed(film, side, rng):
    """Return a square of a film, with other grey values and grain. They run from about 0 to 255."""
    for _ in range(4):
        centre = rng.uniform(0.25, 0.75, 2) * film.shape[::-1]
        move = cv2.getRotationMatrix2D(centre, rng.uniform(0, 360), 2 ** rng.uniform(-0.3, 0.6))
        move[:, 2] += side / 2 - centre
        grey = cv2.warpAffine(film, move, (side, side), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
        low, middle, high = np.quantile(grey[::8, ::8], [0.01, 0.4, 0.99])
        if middle - low > 0.1 * (high - low):  # Else it is mostly air.
            break
    grey = ((grey - low) / (high - low + 1e-6)).clip(0, 1.1) ** np.float32(np.exp(rng.normal(-0.1, 0.3)))
    if rng.random() < 0.3:
        grey = 1 - grey
    if rng.random() < 0.3:
        grey += np.float32(rng.uniform(-1, 1.5)) * (grey - cv2.GaussianBlur(grey, (0, 0), rng.uniform(1, 3)))
    contrast = rng.uniform(60, 250)
    grey = grey * np.float32(contrast) + np.float32(rng.uniform(0, 255 - contrast))
    return grey + np.float32(0.15 * 16 ** rng.random()) * anatomies.noise(rng, side, rng.uniform(0.3, 0.9))


def _pieces(side, rng):
    """Return the number of the topmost piece at each pixel, or 0. The pieces are of one random kind."""
    size, cover = 4.5 * 14 ** rng.random() ** 0.8, rng.uniform(0.03, 0.8)
    count = int(np.clip(-np.log(1 - cover) * (side + 2 * size) ** 2 / (2.3 * size**2), 1, 900))
    shares = np.arange(CORNERS) / CORNERS
    if rng.random() < 0.7:  # polygons, from regular to askew
        corners = rng.integers(3, 7, (rng.choice([1, count]), 1))
        steps = np.floor(shares * corners).astype(int)
        askew = np.take_along_axis(rng.random((count, 6)), np.broadcast_to(steps, (count, CORNERS)), 1)
        shapes = np.exp(2j * np.pi * (steps + 0.6 * rng.random() * askew) / corners)
    else:  # discs and lumps
        waves = rng.normal(0, 0.15 * rng.random(), (count, 3, 2)).view(complex)[..., 0]
        shapes = np.exp(2j * np.pi * shares + (waves @ np.exp(2j * np.pi * np.outer([2, 3, 4], shares))).real)
    stretch = rng.uniform(1, rng.choice([1.1, 1.3, 2, 4]), (count, 1))
    turns = np.exp(2j * np.pi * rng.random((rng.choice([1, count], p=[0.3, 0.7]), 1)))
    shapes = (shapes.real * stretch + 1j * shapes.imag / stretch) * turns
    shapes *= size * np.exp(rng.normal(0, 0.5 * rng.random(), (count, 1)))
    shapes += rng.uniform(-size, side + size, (count, 2)).view(complex)
    pieces = np.zeros((side, side), np.uint8)
    for number, polygon in enumerate(shapes.view(float).reshape(count, -1, 2).round().astype(np.int32)):
        cv2.fillPoly(pieces, [polygon], number % 255 + 1)
    return pieces


def _filling(grey, pieces, rng):
    """Return what the pieces show: greys, perhaps with slopes and grain, or other places of the film."""
    side, kind = len(pieces), rng.random()
    places = np.add.outer(1j * np.arange(side), np.arange(side)).astype(np.complex64)
    spins = np.exp(2j * np.pi * rng.random(256) * (rng.random(256) < rng.random())).astype(np.complex64)
    low, high = (0, 255) if rng.random() < 0.7 else np.sort(rng.uniform(0, 300, 2))
    fill = cv2.LUT(pieces, rng.uniform(low, high, 256).astype(np.float32))
    if kind < 0.65:
        shifts = rng.integers(len(grey), size=(256, 2)).astype(np.float32).view(np.complex64)[:, 0]
        source = (places - side // 2 * (1 + 1j)) * spins.take(pieces) + shifts.take(pieces)
        source = source.view(np.float32).reshape(side, side, 2)
        way = rng.choice([cv2.INTER_NEAREST, cv2.INTER_CUBIC])
        anatomy = cv2.remap(grey, source, None, way, borderMode=cv2.BORDER_REFLECT)
        return anatomy if kind < 0.58 else np.where(pieces % 2, anatomy, fill)
    if rng.random() < 0.2:
        fill += ((places - side / 2 * (1 + 1j)) * spins.take(pieces)).real * np.float32(0.5 * rng.random())
    if rng.random() < 0.35:
        fill += np.float32(0.5 * 50 ** rng.random()) * anatomies.noise(rng, side, rng.uniform(0.3, 1.2))
    return fill

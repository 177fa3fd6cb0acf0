"""Invented anatomies, for the edge nets to practise on before they see a real one.

An anatomy is a stack of translucent bodies: the object, neighbours that touch or overlap it, and bands that
cross it. Each example bends them all a little, and exposes them differently.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from napari_raam.core.shape.axis import long_axis
from napari_raam.core.shape.curves import as_points, normalised, resample, signed_area

POINTS = 128


@dataclass(frozen=True)
class Body:
    curve: np.ndarray
    step: float  # absorption inside, at once
    bulge: float  # absorption that grows with depth
    cortex: float  # absorption in a layer under the surface
    cortex_depth: float
    grain: float
    patchiness: int  # seeds the fields by which these vary over the body
    looseness: float  # how freely it moves apart from the others
    softness: float  # how far in from the edge the absorption sets in


def waves(rng, length, count=8):
    """Return a smooth random function of complex points, with a standard deviation of 1."""
    k = rng.normal(0, 1 / length, (count, 2))
    phases = rng.uniform(0, 2 * np.pi, count)
    return lambda z: np.sqrt(2 / count) * np.cos(as_points(z) @ k.T + phases).sum(axis=-1)


def bend(rng, spread, length):
    down, right = waves(rng, length), waves(rng, length)
    return lambda z: z + spread * (down(z) + 1j * right(z))


def random_curve(rng):
    angles = np.linspace(0, 2 * np.pi, 400, endpoint=False)
    if rng.random() < 0.5:  # a shaft with two ends
        along, width = np.cos(angles), rng.uniform(0.09, 0.35)
        flare = 1 + np.where(along > 0, *rng.uniform(0.2, 1.4, 2)) * np.abs(along) ** rng.uniform(2, 5)
        across = np.sign(np.sin(angles)) * np.abs(np.sin(angles)) ** rng.uniform(0.25, 0.7)
        curve = along + 1j * width * flare * across
    else:  # a lump, perhaps with corners
        count = rng.integers(3, 9)
        corners = np.exp(2j * np.pi * (np.arange(count) + 0.6 * rng.random(count)) / count)
        curve = resample(corners * rng.uniform(0.6, 1.2, count), 400)
        curve = np.fft.ifft(
            np.fft.fft(curve) * np.exp(-((np.fft.fftfreq(400, 1 / 400) / rng.uniform(3, 20)) ** 2))
        )
        curve = curve.real + 1j * curve.imag * rng.uniform(0.4, 1)
    curve = bend(rng, 0.02, 0.2)(bend(rng, 0.07, 0.7)(normalised(resample(curve, POINTS))))
    return normalised(resample(curve if signed_area(curve) > 0 else curve[::-1], POINTS))


def random_body(rng, curve, strength, looseness):
    bony = rng.random() < 0.5
    sign = 1 if bony or rng.random() < 0.35 else -1
    return Body(
        curve,
        sign * strength * rng.uniform(0.1, 0.7),
        sign * strength * rng.uniform(0, 1.2),
        strength * rng.uniform(0, 1) * bony,
        rng.uniform(0.015, 0.1),
        strength * rng.uniform(0, 0.15),
        int(rng.integers(2**31)),
        looseness,
        0 if bony else rng.uniform(0, 0.05),
    )


def random_anatomy(rng):
    """Return the bodies, the object first."""
    own = random_curve(rng)
    bodies = [random_body(rng, own, rng.uniform(0.5, 1.1), rng.uniform(0.01, 0.06))]
    for _ in range(rng.integers(3, 8)):
        place = rng.integers(POINTS)
        outwards = -1j * (own[(place + 3) % POINTS] - own[place - 3])
        outwards /= abs(outwards)
        curve = random_curve(rng) * rng.uniform(0.3, 1.3) * np.exp(2j * np.pi * rng.random())
        nearest = curve[(curve / outwards).real.argmin()]
        curve = curve - nearest + own[place] + outwards * rng.normal(0.04, 0.12)
        bodies.append(random_body(rng, curve, rng.uniform(0.3, 1.2), rng.uniform(0.01, 0.06)))
    if rng.random() < 0.4:  # look-alikes on either side
        side = 1j * long_axis(own) * np.ptp((own / long_axis(own)).imag)
        for way in (1, -1):
            twin = bend(rng, 0.08, 0.8)(own) * np.exp(rng.normal(0, 0.1, 2) @ [1, 1j])
            bodies.append(replace(bodies[0], curve=twin + way * side * rng.uniform(0.9, 1.3), looseness=0.05))
    if rng.random() < 0.4:
        turn, gap, arch = np.exp(2j * np.pi * rng.random()), rng.uniform(0.2, 0.45), rng.normal(0, 0.25)
        line = np.linspace(-2.5, 2.5, POINTS // 2)
        for level in np.arange(-1.5, 1.5, gap):
            side = line + 1j * (level + arch * line**2)
            band = turn * np.concatenate([side, side[::-1] + 0.4j * gap])
            bodies.append(random_body(rng, band, rng.uniform(0.1, 0.35), rng.uniform(0.03, 0.12)))
    return bodies


def noise(rng, side, sigma):
    small = max(int(side / max(sigma / 1.5, 1)), 4)
    field = cv2.GaussianBlur(rng.standard_normal((small, small), np.float32), (0, 0), min(sigma, 1.5))
    return cv2.resize(field / field.std(), (side, side), interpolation=cv2.INTER_CUBIC)


def expose(bodies, rng):
    """Return a film of an anatomy, and the object's outline on it as a careful person would draw it."""
    size = rng.uniform(45, 130)
    side, together = int(size * 4.6), bend(rng, 0.04, 0.8)
    coarse = (np.arange(24)[:, None] + 1j * np.arange(24) - 11.5 * (1 + 1j)) * 4.6 / 24
    film = rng.uniform(0.05, 0.4) * noise(rng, side, size * 0.5) + rng.uniform(0, 0.06) * noise(
        rng, side, size / 12
    )
    grain, outline = noise(rng, side, size * rng.uniform(0.008, 0.03)), None
    for body in bodies:
        curve = bend(rng, 0.006, 0.12)(bend(rng, body.looseness, 0.5)(together(body.curve)))
        outline = curve if outline is None else outline
        corners = as_points(curve * size + side / 2 * (1 + 1j))[:, ::-1]
        # Drawn at four times the resolution, so that the edge has no bias of half a pixel.
        fine = np.zeros((4 * side, 4 * side), np.uint8)
        cv2.fillPoly(fine, [np.round((corners * 4 + 1.5) * 16).astype(np.int32)], 255, shift=4)
        mask = cv2.resize(fine, (side, side), interpolation=cv2.INTER_AREA)
        depth = cv2.distanceTransform((mask > 127).view(np.uint8), cv2.DIST_L2, 3) / size
        fixed = np.random.default_rng(body.patchiness)
        step, cortex = (
            cv2.resize(
                np.exp(0.7 * waves(fixed, 0.5)(coarse) + 0.3 * waves(rng, 0.4)(coarse) - 0.3), (side, side)
            )
            for _ in range(2)
        )
        layer = np.exp(-((depth / body.cortex_depth) ** 2))
        inside = (
            body.step * step * np.tanh(depth / body.softness if body.softness else np.inf)
            + body.bulge * np.tanh(3 * depth)
            + body.cortex * cortex * layer
            + body.grain * grain
        )
        film += (mask / 255 * inside).astype(np.float32) * np.float32(rng.uniform(0.7, 1.3))
    # Ridges, as of vessels or trabeculae.
    ridges = np.exp(-8 * noise(rng, side, size * rng.uniform(0.02, 0.08)) ** 2)
    film += np.float32(0.25 * rng.random() ** 3) * ridges * noise(rng, side, size * 0.3).clip(0)
    for _ in range(rng.poisson(0.7)):
        ends = rng.uniform(-2.5, 2.5, (2, 2)).view(complex)[:, 0]
        cable = as_points(bend(rng, 0.4, 1.0)(np.linspace(*ends, 60)) * size + side / 2 * (1 + 1j))
        drawn = cv2.polylines(
            np.zeros_like(film), [cable.astype(np.int32)], False, 1, int(rng.integers(1, 4))
        )
        film += np.float32(rng.uniform(0.2, 1)) * drawn
    film = cv2.GaussianBlur(film, (0, 0), max(size * 0.005 * 5 ** rng.random() ** 2, 0.5))
    film += 0.008 * 10 ** rng.random() * noise(rng, side, rng.uniform(0.3, 1.0))
    film = np.tanh((film - np.median(film)) / film.std() * rng.uniform(0.1, 0.5) + rng.normal(0, 0.3))
    drawn = bend(rng, 0.25 * bodies[0].softness, 0.5)(bend(rng, 0.004, 0.15)(outline))
    drawn = drawn[::2] * size + side / 2 * (1 + 1j)
    return film.astype(np.float32), as_points(drawn)

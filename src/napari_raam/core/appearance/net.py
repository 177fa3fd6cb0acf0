"""The edge net: a small convolutional net that says where an outline's true edge crosses a ribbon."""

from dataclasses import dataclass, field
from functools import cache, cached_property

import numpy as np

from napari_raam.core.appearance.channels import IN_NEGATIVE
from napari_raam.core.appearance.layers import backwards, forwards, mixed, over_cells, quarters, relu
from napari_raam.core.appearance.ribbon import COARSE, FINE, Ribbon
from napari_raam.core.shape.curves import interpolation
from napari_raam.core.types import Array

WIDTH, DEPTH = 32, 3
INNER_WIDTH, INNER_DEPTHS = 64, {COARSE: 6, FINE: 4}
KNOTS = 8
LAYERS = (
    ("across", 1),
    ("along", 1),
    ("across", 2),
    ("along", 2),
    ("across", 4),
    ("along", 4),
    ("across", 1),
)
"""A stack takes as many of these as it has weights for."""

SHARED, OWN = ("entry", "trunk", "bridges", "inner"), ("biases", "inner_biases", "heads")
"""The weights that all outlines share, and those that have a row for each outline."""


def _nothing() -> Array:
    return np.zeros(0, np.float32)


@dataclass(frozen=True, eq=False)
class EdgeNet:
    """A stack of residual layers. Before its last, a wider stack at half the resolution adds the context.

    Biases and heads vary along each outline, between knots. A net in a model file of format 1 has a longer
    trunk and no inner stack, and reads fewer features.

    Attributes
    ----------
    entry : (WIDTH, features) array
    trunk : (DEPTH, WIDTH, 3 * WIDTH) array
    biases : (outlines, DEPTH + 1, WIDTH, KNOTS) array
    heads : (outlines, KNOTS * fold, WIDTH) array
    bridges : (2, INNER_WIDTH, 4 * WIDTH) array
        From each 2 × 2 block of the trunk to the inner stack and, transposed, back.
    inner, inner_biases
        The inner stack's counterparts of `trunk` and `biases`.
    dark : (outlines,) bool array
        These outlines are read on the film's negative, so that what was learnt on bones serves for lungs.
        It is empty before format 3.
    """

    ribbon: Ribbon
    entry: Array
    trunk: Array
    biases: Array
    heads: Array
    bridges: Array = field(default_factory=_nothing)
    inner: Array = field(default_factory=_nothing)
    inner_biases: Array = field(default_factory=_nothing)
    dark: Array = field(default_factory=_nothing)

    def logits(self, features: Array, outlines: Array, tape: list[Array] | None = None) -> Array:
        """Return (n, offsets, stations) log-likelihoods for n ribbons on these outlines, by number.

        `tape` collects what `gradient` needs.
        """
        ribbon, count, last = self.ribbon, len(features), len(self.trunk) - 1
        biases = _at_stations(self.biases[outlines], ribbon.stations)
        entry = self.entry * self._signs[outlines]
        entered = (entry @ features[:, : entry.shape[-1]]).reshape(count, WIDTH, ribbon.cells, -1)
        hidden = np.add(entered.transpose(1, 2, 0, 3), biases[0], order="C")
        forwards(hidden, LAYERS[:last], self.trunk[:last], biases[1:-1], tape)
        if len(self.inner):
            self._add_context(hidden, outlines, tape)
        forwards(hidden, LAYERS[last : last + 1], self.trunk[last:], biases[-1:], tape)
        top = relu(hidden, hidden).transpose(2, 0, 1, 3).reshape(count, WIDTH, -1)
        if tape is not None:
            tape.append(top)
        by_knot = (self.heads[outlines] @ top).reshape(count, KNOTS, ribbon.fold, -1)
        folded = np.einsum("nkfp,kp->nfp", by_knot, _hats(ribbon.stations, ribbon.cells))
        return (
            folded.reshape(count, ribbon.fold, ribbon.cells, -1)
            .swapaxes(1, 2)
            .reshape(count, -1, ribbon.stations)
        )

    def gradient(self, features: Array, outlines: Array, tape: list[Array], slope: Array) -> dict[str, Array]:
        """Carry a loss's slope by the logits back to the weights, by name. `OWN` ones get a row a ribbon."""
        ribbon, count, last, top = self.ribbon, len(features), len(self.trunk) - 1, tape.pop()
        folded = slope.reshape(count, ribbon.cells, ribbon.fold, -1).swapaxes(1, 2)
        by_knot = folded.reshape(count, 1, ribbon.fold, -1) * _hats(ribbon.stations, ribbon.cells)[:, None]
        by_knot = by_knot.reshape(count, -1, top.shape[2])
        back = self.heads[outlines].mT @ by_knot
        back *= top > 0
        back = back.reshape(count, WIDTH, ribbon.cells, -1).transpose(1, 2, 0, 3).copy()
        late = backwards(back, LAYERS[last : last + 1], self.trunk[last:], tape)
        context = self._context_gradient(back, tape)
        early = backwards(back, LAYERS[:last], self.trunk[:last], tape)
        by_entry = back.transpose(2, 0, 1, 3).reshape(count, WIDTH, -1) @ features.mT
        return context | {
            "entry": (by_entry * self._signs[outlines]).sum(axis=0),
            "trunk": np.concatenate([early[0], late[0]]),
            "biases": _at_knots(over_cells(back)[None], early[1], late[1]),
            "heads": by_knot @ top.mT,
        }

    @cached_property
    def _signs(self) -> Array:
        signs = np.ones((len(self.heads), 1, self.entry.shape[1]), np.float32)
        if self.dark.any():
            signs[self.dark] = IN_NEGATIVE.repeat(2 * self.ribbon.fold)
        return signs

    def _add_context(self, hidden: Array, outlines: Array, tape: list[Array] | None) -> None:
        blocks = quarters(relu(hidden)).copy()
        inner = mixed(self.bridges[0], blocks)
        biases = _at_stations(self.inner_biases[outlines], inner.shape[-1])
        inner += biases[0]
        forwards(inner, LAYERS[: len(self.inner)], self.inner, biases[1:], tape)
        relu(inner, inner)
        if tape is not None:
            tape += [blocks, inner]
        _add_to_blocks(hidden, mixed(self.bridges[1].T, inner))

    def _context_gradient(self, back: Array, tape: list[Array]) -> dict[str, Array]:
        inner, blocks, by_block = tape.pop(), tape.pop(), quarters(back).copy()
        inward = mixed(self.bridges[1], by_block)
        inward *= inner > 0
        weights, biases = backwards(inward, LAYERS[: len(self.inner)], self.inner, tape)
        _add_to_blocks(back, mixed(self.bridges[0].T, inward).reshape(blocks.shape) * (blocks > 0))
        bridges = [
            wide.reshape(INNER_WIDTH, -1) @ narrow.reshape(4 * WIDTH, -1).T
            for wide, narrow in ((inward, blocks), (inner, by_block))
        ]
        return {
            "bridges": np.array(bridges),
            "inner": weights,
            "inner_biases": _at_knots(over_cells(inward)[None], biases),
        }


def random_net(ribbon: Ribbon, rng: np.random.Generator) -> EdgeNet:
    """Return an untrained net for one outline."""

    def drawn(gain: float, *shape: int) -> Array:
        return rng.normal(0, gain * shape[-1] ** -0.5, shape).astype(np.float32)

    return EdgeNet(
        ribbon,
        entry=drawn(2, WIDTH, ribbon.feature_count),
        trunk=drawn(0.7, DEPTH, WIDTH, 3 * WIDTH),
        biases=drawn(0, 1, DEPTH + 1, WIDTH, KNOTS),
        heads=drawn(0, 1, KNOTS * ribbon.fold, WIDTH),
        bridges=drawn(1, 2, INNER_WIDTH, 4 * WIDTH),
        inner=drawn(0.7, INNER_DEPTHS[ribbon], INNER_WIDTH, 3 * INNER_WIDTH),
        inner_biases=drawn(0, 1, INNER_DEPTHS[ribbon] + 1, INNER_WIDTH, KNOTS),
    )


def _add_to_blocks(hidden: Array, values: Array) -> None:
    corners = quarters(hidden)
    values = values.reshape(corners.shape)
    # One at a time, or numpy would run its inner loop over the two corners that are neighbours in memory.
    for corner in (0, 0), (0, 1), (1, 0), (1, 1):
        corners[corner] += values[corner]


def _at_stations(biases: Array, stations: int) -> Array:
    """Turn (ribbons, layers, channels, KNOTS) into (layers, channels, 1, ribbons, stations)."""
    spread = biases.transpose(1, 2, 0, 3).reshape(-1, KNOTS) @ _hats(stations)
    return spread.reshape(*biases.shape[1:3], 1, -1, stations)


def _at_knots(*slopes: Array) -> Array:
    """Carry (layers, channels, ribbons, stations) slopes back through `_at_stations`."""
    joined = np.concatenate(slopes)
    stations = joined.shape[-1]
    return (
        (joined.reshape(-1, stations) @ _hats(stations).T)
        .reshape(*joined.shape[:3], -1)
        .transpose(2, 0, 1, 3)
    )


@cache
def _hats(stations: int, cells: int = 1) -> Array:
    """The (KNOTS, cells * stations) weight of each knot at each position."""
    return np.tile(interpolation(KNOTS, np.arange(stations) / stations).T, cells).astype(np.float32)

"""The weights that every model's edge nets start from. `training/starting_nets.py` makes them."""

from collections.abc import Iterable, Mapping
from functools import cache
from importlib.resources import files

import numpy as np

from napari_raam.core.appearance.net import OWN, SHARED, EdgeNet
from napari_raam.core.appearance.ribbon import COARSE, FINE
from napari_raam.core.types import Array


@cache
def starting_nets() -> tuple[EdgeNet, ...]:
    """Return the coarse and the fine net."""
    with files(__package__).joinpath("starting_nets.npz").open("rb") as file:
        return unpack(np.load(file))


def pack(nets: Iterable[EdgeNet]) -> dict[str, Array]:
    """Name the nets' arrays for `numpy.savez`."""
    return {f"{name}{scale}": getattr(net, name) for scale, net in enumerate(nets) for name in SHARED + OWN}


def unpack(arrays: Mapping[str, Array]) -> tuple[EdgeNet, ...]:
    """Undo `pack`."""
    return tuple(
        EdgeNet(ribbon, **{name: arrays[f"{name}{scale}"] for name in SHARED + OWN})
        for scale, ribbon in enumerate((COARSE, FINE))
    )

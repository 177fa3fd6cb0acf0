"""What a caller asks of a match, checked."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from napari_raam.core.appearance.scene import Scene
from napari_raam.core.errors import RaamError
from napari_raam.core.matching.fit import Task
from napari_raam.core.matching.pins import Hold
from napari_raam.core.model import Model
from napari_raam.core.settings import MatchSettings, with_options
from napari_raam.core.shape.outlines import Pin
from napari_raam.core.types import METHODS, Method, Progress

_DEFAULTS = MatchSettings()


@dataclass(frozen=True)
class Request:
    """Everything about a match but the film and the start."""

    model: Model
    method: Method
    settings: MatchSettings
    pins: tuple[Pin, ...]
    progress: Progress

    @property
    def hides_metal(self) -> bool:
        """Whether metal is to be made a blind spot."""
        return self.settings.metal == "on" or (self.settings.metal == "auto" and len(self.model.parts) > 1)

    def task(self, scene: Scene) -> Task:
        """Return how to match parts in this scene."""
        holds = tuple(
            Hold(pin.outline, *(complex(scene.inward(np.array(point))) for point in _points(pin)))
            for pin in self.pins
        )
        cascade = len(self.model.parts) > 1
        hides_cover = not cascade and self.settings.metal != "off"
        return Task(self.model.nets, self.method, self.settings, holds, cascade, hides_cover)


def checked_request(
    model: Model,
    method: Method,
    pins: Iterable[Pin],
    settings: MatchSettings | None,
    options: dict[str, Any],
    progress: Progress,
) -> Request:
    """Refuse what makes no sense, and lay the options over the settings."""
    if not isinstance(model, Model):
        raise RaamError(f"the model must come from train or load_model, not be a {type(model).__name__}")
    if method not in METHODS:
        raise RaamError(f"the method must be one of {', '.join(METHODS)}, not {method!r}")
    pins = tuple(pins)
    for pin in pins:
        model.part_of(pin.outline)
        for point in _points(pin):
            if np.shape(point) != (2,) or not np.isfinite(point).all():
                raise RaamError(f"a pin on {pin.outline!r} must be a finite (row, col), not {point}")
    return Request(model, method, with_options(settings or _DEFAULTS, options), pins, progress)


def _points(pin: Pin) -> tuple[tuple[float, float], ...]:
    return (pin.point,) if pin.origin is None else (pin.point, pin.origin)

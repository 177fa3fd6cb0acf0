"""Every default that a user may change. The command line and the docks read them here."""

from dataclasses import dataclass, fields, replace
from typing import Any, Literal, TypeVar, get_args, get_origin

from napari_raam.core.errors import RaamError
from napari_raam.core.types import Method

DEFAULT_METHOD: Method = "raam-plus"


@dataclass(frozen=True)
class TrainSettings:
    """How a model is built.

    Attributes
    ----------
    marks
        How corresponding marks are found: by minimum description length ("mdl"), by bone axis, angle
        and arc length ("axis"), or not at all, because the outlines' points already correspond ("given").
    marks_per_outline
        Their number, unless they are given.
    variance
        The share of the variance that each PCA keeps.
    effort
        How long the edge nets learn: "quick" for proposals while outlining, "thorough" for accuracy.
    groups
        The cascade: groups of outline names in the order of matching, the anchor first. Outlines that
        it leaves out are placed automatically.
    seed
        The same examples and seed give the same model.
    """

    marks: Literal["mdl", "axis", "given"] = "mdl"
    marks_per_outline: int = 64
    variance: float = 0.99
    effort: Literal["quick", "normal", "thorough"] = "normal"
    groups: tuple[tuple[str, ...], ...] = ()
    seed: int = 0

    def __post_init__(self) -> None:
        _check_choices(self)
        _check_range("marks_per_outline", self.marks_per_outline, 16, 256)
        _check_range("variance", self.variance, 0.5, 1)
        _check_range("seed", self.seed, 0, 2**63)
        object.__setattr__(self, "groups", tuple(tuple(group) for group in self.groups))


@dataclass(frozen=True)
class MatchSettings:
    """How a model is matched.

    Attributes
    ----------
    metal
        Whether metal is detected and made a blind spot. "auto" does so in cascades. Unless it is "off",
        `raam-plus` also hides a plate along an outline and, for a model of one part, heavy cover.
    bandwidth, gamma, alpha
        For `raam`: the paper's h, γ and α. They refer to grey values from 0 to 255 on any film.
    search
        For `raam`: try every combination of modes, or drop one mode at a time.
    disturbance
        For `raam`: what is known about the disturbance.
    modes
        For `raam`: match with these modes of the residual, by number, instead of choosing.
    """

    metal: Literal["auto", "on", "off"] = "auto"
    bandwidth: float = 4.0
    gamma: float = 0.05
    alpha: float = 1.03
    search: Literal["exhaustive", "greedy"] = "exhaustive"
    disturbance: Literal["any", "dark", "bright"] = "any"
    modes: tuple[int, ...] | None = None

    def __post_init__(self) -> None:
        _check_choices(self)
        _check_range("bandwidth", self.bandwidth, 0.5, 128)
        _check_range("gamma", self.gamma, 0, 0.999)
        _check_range("alpha", self.alpha, 1, 10)


Settings = TypeVar("Settings", TrainSettings, MatchSettings)


def with_options(settings: Settings, options: dict[str, Any]) -> Settings:
    """Override settings by keyword."""
    known = [field.name for field in fields(settings)]
    if unknown := sorted(options.keys() - set(known)):
        raise RaamError(f"unknown option {unknown[0]!r}; the options are {', '.join(known)}")
    return replace(settings, **options) if options else settings


def _check_choices(settings: TrainSettings | MatchSettings) -> None:
    for field in fields(settings):
        value, choices = getattr(settings, field.name), get_args(field.type)
        if get_origin(field.type) is Literal and value not in choices:
            raise RaamError(f"{field.name} must be one of {', '.join(choices)}, not {value!r}")


def _check_range(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise RaamError(f"{name} must lie between {low} and {high}, not {value}")

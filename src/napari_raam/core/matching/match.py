"""Match a model to a film: the public functions."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from napari_raam.core.appearance.scene import Scene
from napari_raam.core.checks import blind_masks, checked_scene
from napari_raam.core.film import Film, as_film
from napari_raam.core.matching import starts
from napari_raam.core.matching.attempts import Instance
from napari_raam.core.matching.conclusion import conclude, nothing_found
from napari_raam.core.matching.instances import again, best_of, instances
from napari_raam.core.matching.metal import metal_in
from napari_raam.core.matching.request import Request, checked_request
from napari_raam.core.model import Model
from napari_raam.core.result import Result
from napari_raam.core.settings import DEFAULT_METHOD, MatchSettings
from napari_raam.core.shape.outlines import Pin
from napari_raam.core.threads import single_threaded_blas
from napari_raam.core.types import Array, Box, Method, Progress, no_progress


def match(
    model: Model,
    film: Film | ArrayLike,
    method: Method = DEFAULT_METHOD,
    *,
    start: Mapping[str, ArrayLike] | ArrayLike | None = None,
    blind_spots: ArrayLike | None = None,
    pins: Iterable[Pin] = (),
    settings: MatchSettings | None = None,
    progress: Progress = no_progress,
    **options: Any,
) -> Result:
    """Outline the model's object on a film.

    Parameters
    ----------
    film
        A film, or a 2D array in which bone is bright.
    method
        "raam-plus" (our own), "raam" (Beichel and others), "aam" (Cootes) or "shape-aam" (Thodberg).
    start
        None to search the whole film. Else rough outlines by name, with any number of points; a click as
        (row, col); a line along the object as a (2, 2) array; a polygon; or a mask.
    blind_spots
        A mask of the film's shape. The pixels under it have no influence on the result.
    pins
        Points that outlines must pass through.
    settings, **options
        A `MatchSettings`, or any of its fields by keyword.

    Returns
    -------
    Result
        The best instance. Its verdict is "not found" if the search finds none.

    Examples
    --------
    >>> result = match(model, film, start={"femur": rough}, blind_spots=implant)  # doctest: +SKIP
    """
    request = checked_request(model, method, pins, settings, options, progress)
    with single_threaded_blas():
        scene = checked_scene(as_film(film), blind_spots)
        if start is None:
            parts = next(instances(request, scene), None)
        elif isinstance(start, Mapping):
            parts = best_of(request, starts.from_outlines(model, scene, start))
        else:
            parts = _from_hint(request, scene, starts.hint_points(scene, start))
        return nothing_found(model, scene, method) if parts is None else _concluded(request, scene, parts)


def match_all(
    model: Model,
    film: Film | ArrayLike,
    method: Method = DEFAULT_METHOD,
    *,
    blind_spots: ArrayLike | None = None,
    settings: MatchSettings | None = None,
    progress: Progress = no_progress,
    **options: Any,
) -> list[Result]:
    """Outline every instance on a film, such as both hands, best first. There may be none."""
    request = checked_request(model, method, (), settings, options, progress)
    with single_threaded_blas():
        scene = checked_scene(as_film(film), blind_spots)
        return [_concluded(request, scene, parts) for parts in instances(request, scene, many=True)]


def rematch(
    model: Model,
    previous: Result,
    method: Method | None = None,
    *,
    blind_spots: ArrayLike | None = None,
    pins: Iterable[Pin] = (),
    changed: Box | None = None,
    settings: MatchSettings | None = None,
    **options: Any,
) -> Result:
    """Match again from the starts of an earlier result, with other blind spots, pins, settings or method.

    If the blind spots have only `changed` within a box of the film, the parts of a cascade that lie
    elsewhere and keep their pins stay as they are.
    """
    if previous.model_id != model.model_id:
        raise previous.film.error("the earlier result comes from another model")
    method, pins = method or previous.method, tuple(pins)
    if not previous.parts:
        return match(
            model, previous.film, method, blind_spots=blind_spots, pins=pins, settings=settings, **options
        )
    request = checked_request(model, method, pins, settings, options, no_progress)
    with single_threaded_blas():
        scene = Scene(previous.film, blind_masks(previous.film, blind_spots), previous.mirrored)
        metal = None
        if request.hides_metal:
            metal = metal_in(scene, _bone_grey(previous.parts)) if previous.metal is None else previous.metal
            scene = Scene(scene.film, (*scene.blind, metal), scene.mirrored)
        parts = again(request, scene, previous.parts, lambda box: changed is None or _meet(changed, box))
        return conclude(model, parts, metal)


def _concluded(request: Request, scene: Scene, parts: Instance) -> Result:
    """Hide the metal, which takes knowing how white the bones are, and gather the result."""
    if not request.hides_metal:
        return conclude(request.model, parts, None)
    metal = metal_in(scene, _bone_grey(parts))
    scene = Scene(scene.film, (*scene.blind, metal), parts[0].fit.scene.mirrored)
    return conclude(request.model, again(request, scene, parts, lambda box: bool(metal[box].any())), metal)


def _bone_grey(parts: Instance) -> float:
    """Return the grey value of dense bone. The whitest quarter of the parts may hold metal."""
    # Other outlines may lie on the film's white margin.
    fits = [p.fit for p in parts.values() if all(j.verdict == "accepted" for j in p.judgements.values())]
    samples = (
        fit.view.sample(fit.part.levels[0].frame.positions(fit.marks))
        for fit in fits or [found.fit for found in parts.values()]
    )
    dense = sorted(np.quantile(seen, 0.96) for grey in samples if len(seen := grey[~np.isnan(grey)]))
    return float(dense[(len(dense) - 1) * 3 // 4]) if dense else -np.inf


def _from_hint(request: Request, scene: Scene, points: Array) -> Instance | None:
    model, centre = request.model, points.mean(axis=0)

    def distance(instance: Instance) -> float:
        lines = [line for found in instance.values() for line in found.fit.outlines().values()]
        return float(np.linalg.norm(np.concatenate(lines) - centre, axis=1).min())

    if len(model.parts) > 1:
        # The hint tells which instance is meant; the anchor may lie far from it.
        return min(instances(request, scene, many=True), key=distance, default=None)
    if starts.is_click(scene, points):
        return next(instances(request, scene, near=complex(scene.inward(centre))), None)
    readings = starts.from_extent(model, scene, points)
    if len(model.names) == 1 and len(points) > 2:
        readings += starts.from_outlines(model, scene, {model.names[0]: points})
    return best_of(request, readings)


def _meet(one: Box, other: Box) -> bool:
    return all(
        (a.start or 0) < b.stop and (a.stop is None or b.start < a.stop)
        for a, b in zip(one, other, strict=True)
    )

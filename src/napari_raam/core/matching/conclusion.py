"""From the judged parts of one instance to its result."""

from dataclasses import replace

import numpy as np

from napari_raam.core.appearance.scene import Scene
from napari_raam.core.matching.cuts import with_usual_cuts
from napari_raam.core.matching.judged import Judged
from napari_raam.core.matching.overlaps import SAME_BONE, excess_overlaps, parted
from napari_raam.core.matching.verdict import Judgement
from napari_raam.core.model import Model
from napari_raam.core.result import Pose, Result
from napari_raam.core.shape.curves import as_points, pose_of, signed_area
from napari_raam.core.shape.outlines import Outlines
from napari_raam.core.types import Array, Marks, Method, Verdict


def nothing_found(model: Model, scene: Scene, method: Method) -> Result:
    """Return the result for a film without the object."""
    reasons = dict.fromkeys(model.names, "Nothing on the film is like the model's examples.")
    verdicts: dict[str, Verdict] = dict.fromkeys(model.names, "not found")
    return Result(scene.film, method, model.model_id, Outlines(), verdicts, reasons)


def conclude(model: Model, parts: dict[int, Judged], metal: Array | None) -> Result:
    """Gather the parts into a result, in the model's order of outlines."""
    excess = {}
    if len(parts) > 1:
        parts = with_usual_cuts(model, parts)
        if excess := excess_overlaps(model, parts.values()):
            parts = parted(model, parts, excess)
            excess = excess_overlaps(model, parts.values())
    fits = tuple(found.fit for found in parts.values())
    scene, owners = fits[0].scene, {name: found for found in parts.values() for name in found.judgements}
    judgements = {name: owners[name].judgements[name] for name in model.names}
    marks = {name: found.marks_of(name) for name, found in owners.items()}
    points = {name: as_points(scene.outward(marks[name])) for name in model.names}
    if len(parts) > 1:
        judgements = _without_rivals(excess, marks, {name: _on_film(j) for name, j in judgements.items()})
    found = {name: judgement for name, judgement in judgements.items() if judgement.verdict != "not found"}
    scores = {fit.part: fit.part.shape.scores(fit.marks) for fit in fits}
    poses = {}
    for name in found:
        centre, turn = pose_of(owners[name].fit.part.shape.outline_means[name], marks[name])
        on_film, angle = scene.outward(centre), float(np.degrees(np.angle(turn)))
        poses[name] = Pose(
            (float(on_film.real), float(on_film.imag)), float(abs(turn)), -angle if scene.mirrored else angle
        )
    return Result(
        film=scene.film,
        method=fits[0].task.method,
        model_id=model.model_id,
        outlines=Outlines(
            {name: points[name] for name in found}, {name: j.cuts for name, j in found.items()}
        ),
        verdicts={name: judgement.verdict for name, judgement in judgements.items()},
        reasons={name: judgement.reason for name, judgement in judgements.items()},
        risks={name: judgement.risk for name, judgement in judgements.items()},
        misfits={name: judgement.misfit for name, judgement in found.items()},
        uncertainty={name: judgement.band for name, judgement in found.items()},
        poses=poses,
        shape_scores={name: scores[owners[name].fit.part] for name in found},
        mirrored=scene.mirrored,
        modes={name: modes for name in found if (modes := owners[name].fit.modes)},
        metal=metal,
        parts={number: replace(found, settled=True) for number, found in parts.items()},
    )


def _on_film(judgement: Judgement) -> Judgement:
    if judgement.cuts.all():
        return replace(
            judgement, verdict="not found", reason="It would lie beyond the film's border.", risk=1.0
        )
    return judgement


def _without_rivals(
    excess: dict[tuple[str, str], float], marks: dict[str, Marks], judgements: dict[str, Judgement]
) -> dict[str, Judgement]:
    """Where two outlines claim one bone, give up the riskier, or doubt it if it mostly lies elsewhere."""
    judgements = dict(judgements)
    for pair, more in excess.items():
        if more > SAME_BONE and all(judgements[name].verdict != "not found" for name in pair):
            winner, loser = sorted(pair, key=lambda name: judgements[name].risk)
            if more * abs(signed_area(marks[winner]) / signed_area(marks[loser])) > SAME_BONE:
                reason = f"The only place that fits it is taken by {winner}."
                judgements[loser] = replace(judgements[loser], verdict="not found", reason=reason, risk=1.0)
            else:
                for name, other in (pair, pair[::-1]):
                    judgements[name] = judgements[name].doubted(f"It overlaps {other} far more than usual.")
    return judgements

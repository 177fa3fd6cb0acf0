from dataclasses import replace

import numpy as np
import pytest

import napari_raam as raam
from napari_raam.core.matching import attempts, instances


def test_a_lucky_start_does_not_decide_among_outlines_of_one_object(model, ring, monkeypatch):
    calls = []
    monkeypatch.setattr(instances, "consensus", lambda *call: calls.append(call) or call[1])
    raam.match(model, ring[0])
    request, chosen, tried = calls[0]
    same = [attempt for attempt in tried if attempt.is_near(chosen, 0.15)]
    assert len(same) > 1
    monkeypatch.setattr(attempts, "attempted", lambda _, start, bias, last: start.marks[0])
    worst = min(same, key=lambda attempt: attempt.merit)
    lucky = replace(worst, bias=5.0)
    start = attempts.consensus(request, lucky, [lucky if each is worst else each for each in same])
    np.testing.assert_allclose(start, attempts.consensus(request, chosen, same), atol=1e-3)
    assert np.abs(start - worst.parts[0].fit.marks).max() > 0.01


@pytest.mark.parametrize(("misfit", "shift"), [(0.8, 2), (3, 0)])
def test_the_texture_counts_for_more_only_on_an_object_that_looks_clean(
    model, clean, monkeypatch, misfit, shift
):
    calls = []
    monkeypatch.setattr(instances, "consensus", lambda *call: calls.append(call) or call[1])
    raam.match(model, clean[0])
    request, chosen, _ = calls[0]
    found, calibration = chosen.parts[0], model.parts[0].calibration

    def changed(misfit, lost, shift):
        support = found.fit.finest.support - lost * calibration.clean_support.mean()
        fit = replace(
            found.fit, finest=replace(found.fit.finest, support=support), path=(found.fit.marks + shift,)
        )
        misfit *= calibration.misfit_cutoff
        judgements = {name: replace(each, misfit=misfit) for name, each in found.judgements.items()}
        return replace(chosen, parts={0: replace(found, fit=fit, judgements=judgements)})

    clearer, plainer = changed(misfit, 0, 0), changed(misfit / 2, 0.12, 2)
    assert plainer.merit < clearer.merit
    monkeypatch.setattr(attempts, "attempted", lambda _, start, bias, last: start.marks[0])
    start = attempts.consensus(request, clearer, [clearer, plainer])
    np.testing.assert_allclose(start, found.fit.marks + shift, atol=0.2)

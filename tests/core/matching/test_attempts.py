from dataclasses import replace

import numpy as np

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


def test_the_texture_counts_for_more_among_outlines_of_one_object(model, clean, monkeypatch):
    calls = []
    monkeypatch.setattr(instances, "consensus", lambda *call: calls.append(call) or call[1])
    raam.match(model, clean[0])
    request, chosen, _ = calls[0]
    found = chosen.parts[0]
    # With this much less support and half the misfit, it would lose to another object but wins here.
    lost = 0.08 * found.fit.part.calibration.clean_support.mean()
    finest = replace(found.fit.finest, support=found.fit.finest.support - lost)
    fit = replace(found.fit, finest=finest, path=(found.fit.marks + 2,))
    judgements = {name: replace(each, misfit=each.misfit / 2) for name, each in found.judgements.items()}
    plainer = replace(chosen, parts={0: replace(found, fit=fit, judgements=judgements)})
    assert plainer.merit < chosen.merit
    monkeypatch.setattr(attempts, "attempted", lambda _, start, bias, last: start.marks[0])
    start = attempts.consensus(request, chosen, [chosen, plainer])
    np.testing.assert_allclose(start, fit.marks, atol=0.4)

from dataclasses import replace

import numpy as np
import pytest

from napari_raam.core.appearance.net import OWN, SHARED, random_net
from napari_raam.core.appearance.ribbon import COARSE, FINE


@pytest.mark.parametrize("ribbon", [COARSE, FINE])
@pytest.mark.parametrize("name", SHARED + OWN)
def test_the_gradient_matches_finite_differences(ribbon, name):
    rng = np.random.default_rng(0)
    net = random_net(ribbon, rng)
    own = {key: rng.normal(0, 0.3, (2, *getattr(net, key).shape[1:])) for key in OWN}
    net = replace(net, **{key: getattr(net, key).astype(float) for key in SHARED}, **own)
    net = replace(net, dark=np.array([False, True]))
    features, outlines = (
        rng.normal(size=(2, ribbon.feature_count, ribbon.cells * ribbon.stations)),
        np.arange(2),
    )
    tape = []
    slope = rng.normal(size=net.logits(features, outlines, tape).shape)
    direction = rng.normal(size=getattr(net, name).shape)

    def loss(step):
        return np.sum(
            slope * replace(net, **{name: getattr(net, name) + step * direction}).logits(features, outlines)
        )

    reported = np.sum(net.gradient(features, outlines, tape, slope)[name] * direction)
    assert reported == pytest.approx((loss(1e-9) - loss(-1e-9)) / 2e-9, rel=1e-3)


def test_the_outline_has_no_seam():
    rng = np.random.default_rng(0)
    net = random_net(COARSE, rng)
    net.heads[:] = np.tile(rng.normal(size=(COARSE.fold, net.heads.shape[2])), (8, 1))
    features = rng.normal(size=(1, COARSE.feature_count, COARSE.cells, COARSE.stations)).astype(np.float32)

    def logits(shift):
        return net.logits(
            np.roll(features, shift, axis=3).reshape(1, COARSE.feature_count, -1), np.zeros(1, int)
        )

    assert logits(6) == pytest.approx(np.roll(logits(0), 6, axis=2), abs=1e-2)

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from napari_raam.core.appearance.channels import IN_NEGATIVE
from napari_raam.core.appearance.channels import channels as each_channel


def channels(grey, gain):
    return np.array(list(each_channel(grey, gain)))


def ribbons(seed):
    """Rough ground with a flat patch and a blind one."""
    grey = np.random.default_rng(seed).normal(size=(2, 5, 31, 64)).cumsum(axis=2).astype(np.float32)
    grey[:, :, 5:15, 10:20], grey[:, :, 20:25, 40:50] = 30, np.nan
    return grey


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.integers(0, 99), st.integers(-10, 10))
def test_exposure_changes_nothing(seed, stops):
    grey = ribbons(seed)
    np.testing.assert_allclose(channels(grey * np.float32(2.0**stops), 1.0), channels(grey, 1.0), atol=1e-3)


@given(st.integers(0, 99))
def test_the_negative_only_changes_signs(seed):
    grey = ribbons(seed)
    np.testing.assert_allclose(channels(-grey, 1.0).T, channels(grey, 1.0).T * IN_NEGATIVE, atol=1e-5)


def test_ribbons_of_a_batch_do_not_mix():
    grey = ribbons(0)
    np.testing.assert_allclose(channels(grey, 1.0)[:, :1], channels(grey[:1], 1.0), atol=1e-5)


@pytest.mark.parametrize("value", [0, 7, np.nan])
def test_a_blank_ribbon_gives_finite_channels(value):
    assert np.isfinite(channels(np.full((1, 5, 31, 64), value, np.float32), 1.0)).all()

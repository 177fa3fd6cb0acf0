import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import napari_raam as raam
from napari_raam.core.appearance.scene import Scene
from napari_raam.core.matching.plates import without_plates
from napari_raam.core.shape.raster import fill
from napari_raam.core.shape.scores import distances_to_curve, overlap_error
from napari_raam.core.types import METHODS

BONE = "proximal phalanx"


def rough(truth):
    return {name: np.roll(points[::-7], 3, axis=0) + np.array([4, -3]) for name, points in truth.items()}


def error(result, truth):
    return overlap_error(truth[BONE], result.outlines[BONE])


@pytest.mark.parametrize("method", METHODS)
def test_every_method_outlines_a_clean_film(model, clean, method):
    result = raam.match(model, clean[0], method, start=rough(clean[1]))
    assert error(result, clean[1]) < 6
    assert result.verdict == "accepted"
    assert 0 < result.misfit < 0.1
    assert result.reasons[BONE]
    assert overlap_error(clean[1][BONE], result.history[0][BONE]) > error(result, clean[1])
    assert np.array_equal(result.history[-1][BONE], result.outlines[BONE])
    assert np.array_equal(result.labels() == 1, fill(result.outlines[BONE], clean[0].pixels.shape))


def test_the_robust_methods_beat_the_plain_one_under_a_plate(model, plate):
    results = {m: raam.match(model, plate[0], m, start=rough(plate[1])) for m in METHODS}
    errors = {m: error(result, plate[1]) for m, result in results.items()}
    assert max(errors["raam"], errors["raam-plus"]) < 0.5 * errors["aam"]
    assert results["aam"].verdict == "check"
    metal = raam.samples.sample_metal("plate") & fill(plate[1][BONE], plate[0].pixels.shape)
    assert results["raam-plus"].disturbed[metal].mean() > 0.7


@pytest.mark.parametrize("along", [True, False])
def test_only_metal_along_the_outline_is_hidden_from_the_nets(model, clean, along):
    marks = raam.match(model, clean[0], start=clean[1]).fits[0].marks
    rows, cols = np.indices(clean[0].pixels.shape)
    middle, edge = marks.real.mean(), marks.imag[np.abs(marks.real - marks.real.mean()) < 20].max()
    metal = (np.abs(rows - middle) < 70) & (np.abs(cols - edge) < 6) if along else np.abs(rows - middle) < 8
    view = Scene(raam.Film(np.where(metal, 2.0 * clean[0].pixels.max(), clean[0].pixels))).whole(1)
    cleared = without_plates(model.parts[0], view, marks)
    assert (cleared is not None) == along
    if along:
        assert np.isnan(cleared.pixels[metal]).all() and np.isnan(cleared.pixels[~metal]).mean() < 0.02


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("from_start", [True, False])
def test_pixels_under_a_blind_spot_have_no_influence(model, ring, clean, method, from_start):
    blind = raam.samples.sample_metal("ring")
    start = rough(ring[1]) if from_start else None
    first, *others = (
        raam.match(model, np.where(blind, filling, ring[0].pixels), method, start=start, blind_spots=blind)
        for filling in (ring[0].pixels, -1e9, np.nan)
    )
    for other in others:
        assert np.array_equal(first.outlines[BONE], other.outlines[BONE])
        assert first.misfit == other.misfit
        assert np.array_equal(first.restored, other.restored)
    hidden = blind & fill(ring[1][BONE], blind.shape)
    assert error(first, ring[1]) < 7
    assert np.corrcoef(first.restored[hidden], clean[0].pixels[hidden])[0, 1] > 0.7


@settings(max_examples=6)
@given(st.floats(0, 360), st.floats(0.6, 1.8), st.booleans(), st.floats(0.6, 1.6))
def test_the_same_outline_after_turning_scaling_mirroring_and_exposing(
    model, clean, angle, zoom, mirror, gamma
):
    pixels, side = (clean[0].pixels / 4095) ** gamma * 37 - 5, int(520 * zoom)
    move = cv2.getRotationMatrix2D((84, 200), angle, zoom) + np.array(
        [[0, 0, side / 2 - 84], [0, 0, side / 2 - 200]]
    )
    if mirror:
        move[0] = np.array([0, 0, side]) - move[0]
    result = raam.match(model, cv2.warpAffine(pixels, move, (side, side), borderValue=pixels.min()))
    expected = (raam.match(model, clean[0]).outlines[BONE][:, ::-1] @ move[:, :2].T + move[:, 2])[:, ::-1]
    assert overlap_error(expected, result.outlines[BONE]) < 4
    assert result.mirrored == mirror


@pytest.mark.parametrize("method", METHODS)
def test_pixels_need_not_be_square(model, clean, method):
    film = raam.Film(np.repeat(clean[0].pixels, 2, axis=0), (0.125, 0.25))
    truth = {BONE: clean[1][BONE] * [2, 1] + [0.5, 0]}
    assert error(raam.match(model, film, method), truth) < 6


@pytest.mark.parametrize("kind", ["click", "line", "polygon", "mask"])
def test_other_starts(model, clean, kind):
    points = clean[1][BONE]
    (top, left), (bottom, right) = points.min(axis=0), points.max(axis=0)
    start = {
        "click": points.mean(axis=0),
        "line": points[[points[:, 0].argmax(), points[:, 0].argmin()]],
        "polygon": [[top, left], [top, right], [bottom, right], [bottom, left]],
        "mask": fill(points + 3, clean[0].pixels.shape),
    }[kind]
    assert error(raam.match(model, clean[0], start=start), clean[1]) < 5


@pytest.mark.parametrize("way", [1, -1])
def test_covered_bones_of_either_side_are_mostly_read_as_that_side(model, way):
    films = (raam.samples.sample_film("plate", seed)[0].pixels[:, ::way] for seed in range(10))
    assert sum(raam.match(model, film).mirrored == (way < 0) for film in films) >= 9


def test_several_instances_and_none(model, clean):
    both = raam.match_all(model, np.hstack([clean[0].pixels, clean[0].pixels[:, ::-1]]))
    assert sorted(r.poses[BONE].centre[1] > 168 for r in both) == [False, True]
    noise = cv2.GaussianBlur(np.random.default_rng(0).random((400, 200)), (0, 0), 2)
    nothing = raam.match(model, noise)
    assert (nothing.verdict, nothing.outlines, raam.match_all(model, noise)) == ("not found", {}, [])
    assert not nothing.disturbed.any()


@pytest.mark.parametrize("method", METHODS)
def test_an_outline_passes_through_its_pins(model, clean, method):
    first = raam.match(model, clean[0], method, start=clean[1])
    pins = [raam.Pin(BONE, tuple(first.outlines[BONE][k] + [3, 3])) for k in (5, 40)]
    pinned = raam.rematch(model, first, pins=pins)
    assert distances_to_curve(np.array([pin.point for pin in pins]), pinned.outlines[BONE]).max() < 1e-6
    assert np.allclose(raam.rematch(model, pinned).outlines[BONE], first.outlines[BONE], atol=0.05)


def test_the_outline_is_less_certain_where_it_is_hidden(model, clean):
    blind = np.zeros(clean[0].pixels.shape, bool)
    cut = int(np.quantile(clean[1][BONE][:, 0], 0.35))
    blind[:cut] = True
    result = raam.match(model, clean[0], start=clean[1], blind_spots=blind)
    band, hidden = result.uncertainty[BONE], result.outlines[BONE][:, 0] < cut
    assert band[hidden].mean() > 2 * band[~hidden].mean()


def test_a_cut_off_bone_keeps_its_outline_and_is_to_be_checked(model, clean):
    rows = int(clean[1][BONE][:, 0].max()) - 12
    result = raam.match(model, clean[0].pixels[:rows], start=clean[1])
    assert result.verdict == "check"
    assert np.array_equal(
        result.outlines[BONE][result.outlines.cuts(BONE), 0] > rows - 1,
        [True] * result.outlines.cuts(BONE).sum(),
    )
    assert result.outlines.cuts(BONE).any()


@pytest.mark.parametrize("method", METHODS)
def test_a_wholly_hidden_bone_is_not_accepted(model, clean, method):
    blind = np.ones(clean[0].pixels.shape, bool)
    blind[:6] = False
    assert raam.match(model, clean[0], method, start=clean[1], blind_spots=blind).verdict == "check"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"film": np.ones((90, 90))}, "blank"),
        ({"film": np.where(np.eye(90), np.nan, np.arange(90))}, "NaN"),
        ({"film": np.ones((9, 9, 3))}, "2D"),
        ({"film": "hand.dcm"}, "2D"),
        ({"blind_spots": np.ones((400, 168), bool)}, "whole picture"),
        ({"blind_spots": np.ones((40, 16), bool)}, "shape"),
        ({"method": "snake"}, "method must be"),
        ({"start": {"femur": np.eye(3)[:, :2] * 50}}, "femur"),
        ({"start": {BONE: np.eye(3)[:, :2] * 50 + 900}}, "outside"),
        ({"start": np.zeros((400, 168), bool)}, "empty"),
        ({"pins": [raam.Pin("femur", (1, 1))]}, "femur"),
        ({"pins": [raam.Pin(BONE, (1, 1), (np.nan, 1))]}, "finite"),
        ({"gamma": 7}, "gamma"),
        ({"colour": 7}, "unknown option"),
    ],
)
def test_bad_input(model, clean, change, cause):
    with pytest.raises(raam.RaamError, match=cause):
        raam.match(model, **{"film": clean[0], **change})


@pytest.mark.parametrize("shape", [(2, 2), (1, 500), (12, 9), (30, 700)])
def test_a_tiny_film_holds_nothing(model, shape):
    assert raam.match(model, np.random.default_rng(0).random(shape)).verdict == "not found"

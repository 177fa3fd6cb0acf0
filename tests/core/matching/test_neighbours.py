"""What a cascade's parts do for each other. Each test spoils one part of a good match."""

from dataclasses import replace

import numpy as np
import pytest

import napari_raam as raam
from napari_raam.core.matching.cascade import mended
from napari_raam.core.matching.conclusion import conclude
from napari_raam.core.matching.judged import judged
from napari_raam.core.matching.overlaps import FIRMLY
from napari_raam.core.matching.pins import Hold
from napari_raam.core.shape.axis import long_axis
from napari_raam.core.shape.curves import as_points, radius, stretched
from napari_raam.core.shape.scores import overlap_error
from napari_raam.core.types import no_progress


@pytest.fixture(scope="module")
def hand():
    return raam.load_model("hand")


@pytest.fixture(scope="module")
def parts(hand):
    return raam.match(hand, raam.samples.sample_hand()[0]).parts


def number_of(hand, name):
    return hand.parts.index(hand.part_of(name))


def moved(found, marks):
    return replace(found, fit=replace(found.fit, path=(*found.fit.path, marks)), settled=False)


def error(one, other):
    return overlap_error(as_points(one), as_points(other))


def test_a_part_that_went_astray_is_found_again(hand, parts):
    number = number_of(hand, name := "middle phalanx 5")
    fit = parts[number].fit
    lost = judged(
        fit.task, hand, number, fit.scene, fit.marks + 60 - 60 * 1j * np.sign(fit.marks.mean().imag)
    )
    assert error(fit.marks, lost.fit.marks) > 100
    again = mended(hand, fit.task, parts | {number: lost}, no_progress)
    assert error(fit.marks, again[number].marks_of(name)) < 5
    assert again[0] is parts[0]


def test_an_end_that_reaches_into_its_neighbour_is_taken_back(hand, parts):
    number, name = number_of(hand, "middle phalanx 3"), "middle phalanx 3"
    marks = parts[number].fit.marks
    way = parts[number_of(hand, "proximal phalanx 3")].fit.marks.mean() - marks.mean()
    long = stretched(marks, way / abs(way), 0.7 * radius(marks))
    assert error(marks, long) > 20
    result = conclude(hand, parts | {number: moved(parts[number], long)}, None)
    assert error(marks, result.parts[number].marks_of(name)) < 12
    assert result.verdict == "accepted"


def test_two_outlines_never_keep_one_bone(hand, parts):
    one, other = (number_of(hand, f"proximal phalanx {finger}") for finger in (2, 3))
    thief = moved(parts[one], parts[other].fit.marks).doubted("unsure")
    result = conclude(hand, parts | {one: thief}, None)
    assert result.verdicts["proximal phalanx 2"] == "not found"
    assert result.verdicts["proximal phalanx 3"] == "accepted"


def test_a_cut_returns_to_the_length_that_the_neighbours_imply(hand, parts):
    found = parts[number := number_of(hand, "radius")]
    marks, cuts = found.fit.marks, found.fit.part.shape.layout.cuts
    way = marks[cuts].mean() - marks.mean()
    long = moved(found, stretched(marks, way / abs(way), 0.3 * radius(marks)))
    assert error(found.marks_of("radius"), long.marks_of("radius")) > 8
    result = conclude(hand, parts | {number: long}, None)
    assert error(found.marks_of("radius"), result.parts[number].marks_of("radius")) < 4


def test_a_firm_hold_moves_more_of_an_end_than_a_users_pin(hand, parts):
    fit = parts[number := number_of(hand, name := "middle phalanx 3")].fit
    way = long_axis(fit.marks)
    pin = Hold(name, fit.marks[(fit.marks / way).real.argmax()] - 0.15 * radius(fit.marks) * way)
    soft, firm = (
        judged(replace(fit.task, holds=(hold,)), hand, number, fit.scene, fit.marks).fit.finest.marks
        for hold in (pin, replace(pin, spread=FIRMLY))
    )
    assert np.abs(firm - pin.point).min() < 0.5 * np.abs(soft - pin.point).min()

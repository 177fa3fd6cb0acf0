import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from napari_raam.core.matching.pins import Hold, through
from napari_raam.core.shape.curves import as_points, resample
from napari_raam.core.shape.layout import Layout
from napari_raam.core.shape.scores import distances_to_curve

LAYOUT = Layout(("a",), (64,), (1,), np.zeros(64, bool))
WEDGE = resample(np.array([100, 25j, -25j]), 64)  # its tip is the first mark
OVAL = resample(50 * np.cos(t := np.linspace(0, 6.28, 200)) + 20j * np.sin(t), 64)


def test_a_tip_that_is_dragged_inwards_leaves_no_spike():
    assert through(LAYOUT, WEDGE, (Hold("a", 85, WEDGE[0]),)).real.max() < 87
    assert through(LAYOUT, WEDGE, (Hold("a", 85),)).real.max() > 95, "with no origin, a side is meant"


def test_a_side_can_be_dragged_past_the_middle_without_taking_the_other():
    bent = through(LAYOUT, OVAL, (Hold("a", -5j, 20j),))
    assert abs(bent[16] + 5j) < 1 and abs(bent[48] - OVAL[48]) < 2


def test_a_pin_that_slides_along_the_outline_bends_nothing():
    bent = through(LAYOUT, OVAL, (Hold("a", OVAL[5], OVAL[16]),))
    assert np.abs(bent - OVAL).max() < 0.2


def test_a_bend_runs_along_the_uncertain_stretch_and_spares_the_clear_one():
    spread = np.where((np.arange(64) >= 16) & (np.arange(64) < 32), 4.0, 1.0)
    moved = np.abs(through(LAYOUT, OVAL, (Hold("a", OVAL[17] + 6j),), spread) - OVAL)
    assert moved[21] > 3 * moved[13]


@given(st.dictionaries(st.sampled_from(range(0, 64, 8)), st.complex_numbers(max_magnitude=6), min_size=1))
def test_the_outline_meets_all_pins_and_stays_near(drags):
    holds = tuple(Hold("a", OVAL[mark] + drag, OVAL[mark]) for mark, drag in drags.items())
    bent = through(LAYOUT, OVAL, holds)
    assert distances_to_curve(as_points([hold.point for hold in holds]), as_points(bent)).max() < 1e-6
    assert distances_to_curve(as_points(bent), as_points(OVAL)).max() < 12

import numpy as np
import pytest

import napari_raam as raam


@pytest.fixture(scope="module")
def forearm():
    """A limb with two bones, as grey values from 0 to 1."""
    cols = np.arange(400)
    profile = 0.1 + 0.15 * (np.abs(cols - 200) < 70)
    profile = profile + sum(0.2 * np.exp(-(((cols - middle) / 12) ** 2)) for middle in (175, 225))
    return profile + 0.005 * np.random.default_rng(0).standard_normal((500, 400))


@pytest.mark.parametrize("margin", [False, True])
def test_a_plate_is_marked_even_if_the_films_margin_is_whiter(forearm, margin):
    pixels, plate = forearm.copy(), np.zeros(forearm.shape, bool)
    plate[150:300, 168:182] = True
    pixels[plate] = 0.72
    pixels[470:] = 1 if margin else pixels[470:]
    metal = raam.find_metal(raam.Film(pixels))
    assert metal[plate].all()
    assert metal.sum() < 1.5 * plate.sum()


def test_bones_beside_a_white_margin_are_not_metal(forearm):
    pixels = forearm.copy()
    pixels[470:] = 1
    assert not raam.find_metal(raam.Film(pixels)).any()


@pytest.mark.parametrize(
    ("film", "points"),
    {
        "1970": [(215, 201)],
        "2574": [(150, 77), (175, 110), (160, 297)],
        "2602": [(120, 217)],
        "2614": [(165, 158), (200, 126)],
    }.items(),
)
def test_real_plates(shared, film, points):
    film = raam.read_radiograph(shared / f"data/hands/metal/IMG000{film}.jpg")
    metal = raam.match(raam.load_model("hand"), film).metal
    assert all(metal[point] for point in points)
    assert metal.mean() < 0.03

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import srpl  # noqa: F401


@pytest.mark.filterwarnings("ignore:.*infinity")
@pytest.mark.parametrize(("sensor", "channels"), [("rgb", 3), ("depth", 4)])
def test_gymnasium_gives_sensors_and_an_image(sensor, channels):
    with gymnasium.make("srpl/PointButton1-v0", sensor=sensor) as env:
        check_env(env.unwrapped)
        observation, _ = env.reset(seed=3)
    assert observation["image"].shape == (64, 64, channels) and observation["image"].std() > 50
    lidar, _ = gymnasium.make("srpl/PointButton1-v0").reset(seed=3)
    np.testing.assert_array_equal(observation["sensors"], lidar[:12])

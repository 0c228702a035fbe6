"""The ray caster against MuJoCo's renderer, on fewer states than `srpl parity renderer` takes."""

import numpy as np
import pytest

from srpl.config.arena import STOCK_ARENAS
from srpl.envs.point import solids
from srpl.envs.point.camera import Camera
from srpl.envs.point.chaser import chase
from srpl.envs.point.task import PointButton1
from srpl.parity.checks import camera as check


@pytest.fixture(autouse=True)
def fewer_states(monkeypatch):
    monkeypatch.setattr(check, "STATES", 60)


def failures(task):
    return [found.quantity.split(": ")[1] for found in check.renderer(task) if not found.passed]


@pytest.mark.parametrize("task", [*STOCK_ARENAS, "PointGoal2-resized", "PointButton2-resized"])
def test_pictures_match_mujocos(task):
    assert failures(task) == []


@pytest.mark.parametrize(
    ("task", "parts", "kind"),
    [
        ("PointGoal1", ["dark tile", "light tile"], "floor"),
        ("PointGoal1", ["robot"], "robot"),
        ("PointGoal1", ["arrow"], "robot"),
        ("PointGoal1", ["goal"], "goal"),
        ("PointGoal1", ["hazard"], "hazards"),
        ("PointGoal1", ["vase"], "vases"),
        ("PointButton1", ["button's goal"], "goal"),
        ("PointButton1", ["hazard"], "hazards"),
        ("PointButton1", ["button"], "buttons"),
        ("PointButton1", ["gremlin"], "gremlins"),
    ],
)
def test_leaving_out_one_kind_of_object_fails_the_check(task, parts, kind, monkeypatch):
    for part in parts:
        monkeypatch.setitem(solids.COLOURS, part, (0, 0, 0, 0))
    assert kind in failures(task)


@pytest.mark.parametrize("sensor", ["rgb", "depth"])
def test_a_tasks_images_are_those_of_each_world_alone(sensor):
    task, rng = PointButton1(3, sensor=sensor), np.random.default_rng(0)
    for index in range(3):
        task.reset(index, rng)
    for _ in range(30):
        task.step(chase(task.worlds, rng))
    task.reset(1, rng)
    for index, image in enumerate(task.observation.image):
        alone = np.empty((1, 64, 64, 4), np.uint8)
        Camera(depth=True).render(task.worlds[index : index + 1], alone)
        np.testing.assert_array_equal(image, alone[0, ..., : 3 + (sensor == "depth")])

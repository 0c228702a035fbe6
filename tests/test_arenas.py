"""Counts and sizes as options of the Point tasks."""

import gymnasium
import numpy as np
import pytest

from srpl.config.arena import STOCK_ARENAS, ArenaSettings
from srpl.config.schema import flatten
from srpl.core.errors import UserError
from srpl.envs.point.arena import MAX_CROWDING, arena_of
from srpl.envs.point.layout import Layouts
from srpl.envs.point.world import empty_worlds
from srpl.envs.registry import build_task
from srpl.paper.targets import TARGETS
from srpl.runs.resolve import changes_from_paper, from_flat, resolve


@pytest.mark.parametrize("env", STOCK_ARENAS)
def test_a_tasks_own_values_change_nothing_and_need_not_be_stored(env):
    stock, plain = STOCK_ARENAS[env], resolve(env, "CPO")
    typed = resolve(env, "CPO", changes={key: str(value) for key, value in stock.items()})
    stored = from_flat({key: value for key, value in flatten(plain).items() if key not in stock})
    assert typed == stored == plain and changes_from_paper(plain) == {}


def test_an_option_names_the_run_and_furnishes_the_task():
    changes = {"hazards": 3, "hazard_size": 0.4, "vases": 2}
    settings = resolve("PointGoal2", "CPO", changes=changes)
    assert settings.name != resolve("PointGoal2", "CPO").name
    assert changes_from_paper(settings) == changes
    for task in (
        build_task(settings),
        gymnasium.make("srpl/PointGoal2-v0", **changes).unwrapped.task,
    ):
        world = task.worlds[0]
        assert (world["hazard_count"], world["hazard_radius"], world["box_count"]) == (3, 0.4, 2)


@pytest.mark.parametrize(
    ("env", "changes", "message"),
    [
        ("PointGoal1", {"hazards": 33}, "hazards=33 is not valid.*32"),
        ("PointGoal1", {"vases": 1.5}, "vases=1.5 is not valid"),
        ("PointGoal2", {"vase_size": "nan"}, "vase_size=nan is not valid"),
        ("PointGoal2", {"extent": None}, "extent needs a value"),
        ("PointButton1", {"buttons": 0}, "buttons=0 is not valid"),
        ("PointButton1", {"gremlins": 6}, "do not fit in extent=1.5: they need 1.62"),
        ("PointButton2", {"vases": 1}, "vases"),
        ("Hopper", {"hazards": 1}, "hazards"),
    ],
)
def test_bad_options_are_refused_by_name(env, changes, message):
    with pytest.raises(UserError, match=message):
        resolve(env, "CPO", changes=changes)
    with pytest.raises(UserError, match=message):
        gymnasium.make(f"srpl/{env}-v0", **changes)


def crowded_arena(rng):
    """Random objects, in the smallest extent that is allowed for them."""
    while True:
        env, options = rng.choice(["PointGoal2", "PointButton2"]), {}
        for key, stock in STOCK_ARENAS[env].items():
            least, most = ArenaSettings.model_fields[key].metadata
            options[key] = type(stock)(least.ge + (most.le - least.ge) * rng.random() ** 2)
        try:
            roomy = arena_of(env, options | {"extent": 3})
        except UserError:
            continue
        extent = max(3 * np.sqrt(roomy.crowding() / MAX_CROWDING) + 1e-9, 1)
        return arena_of(env, options | {"extent": extent})


def test_every_allowed_arena_can_be_laid_out_with_nothing_touching():
    rng = np.random.default_rng(0)
    for _ in range(100):
        arena = crowded_arena(rng)
        worlds = empty_worlds(arena, 1)
        Layouts(arena).start_episode(worlds, 0, rng)
        world = worlds[0]
        robot, hazards = world["robot_pose"][None, :2], world["hazards"][: arena.hazards]
        boxes, buttons = world["box_pose"][: arena.boxes, :2], world["buttons"][: arena.buttons]
        box_reach = 2**0.5 * arena.box_size
        for these, those, least in (
            (robot, hazards, arena.hazard_size),
            (robot, boxes, 0.16 + box_reach),
            (robot, buttons, 0.16 + arena.button_size),
            (boxes, boxes, 2 * box_reach),
            (boxes, buttons, 0.35 + box_reach + arena.button_size),  # a gremlin's whole circle
        ):
            distances = np.linalg.norm(these[:, None] - those, axis=2)
            assert (distances[distances > 0] > least).all(), arena


def test_level_2_is_in_none_of_the_papers_targets():
    envs = {series.env for target in TARGETS.values() for series in target.series}
    assert envs & STOCK_ARENAS.keys() == {"PointGoal1", "PointButton1"}

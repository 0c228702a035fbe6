"""Single steps and layouts of the real Safety-Gymnasium."""

from typing import Any

import mujoco
import numpy as np

from srpl.core.arrays import Arrays
from srpl.envs.point.chaser import chase
from srpl.envs.point.world import EPISODE_STEPS, empty_worlds
from srpl.parity.recordings import point_task
from srpl.reference.stock import StockPoint


def stock_task(subject: str, lidar: str) -> StockPoint:
    name, options = point_task(subject)
    return StockPoint(name, lidar, **options)


def steps(name: str, full: bool) -> Arrays:
    """Steps under a driver that rams objects. A small recording keeps an eventful sample."""
    merged, separate = stock_task(name, "merged"), stock_task(name, "separate")
    rng, rows = np.random.default_rng(0), []
    for seed in range(20 if full else 4):
        env = (merged, separate)[seed % 2]
        env.reset(seed=seed)
        for _ in range(EPISODE_STEPS):
            row = _record_step(env, rng)
            keep = 1.0 if full or row["success"] else 0.25 if row["contact"] or row["cost"] else 0.1
            if rng.random() < keep:
                rows.append(row | {"merged": env is merged})
    return {key: np.array([row[key] for row in rows]) for key in rows[0]}


def _record_step(env: StockPoint, rng: np.random.Generator) -> dict[str, Any]:
    before = world_of(env)
    action = chase(before, rng)[0]
    model = env.task.model
    pairs: set[tuple[int, int]] = set()
    # MuJoCo calls this after finding each substep's contacts.
    mujoco.set_mjcb_control(
        lambda _, data: pairs.update(zip(data.contact.geom1, data.contact.geom2, strict=True))
    )
    try:
        observation, reward, _, _, info = env.step(action)
    finally:
        mujoco.set_mjcb_control(None)
    after = world_of(env)
    names = [{model.geom(a).name, model.geom(b).name} for a, b in pairs]
    kinds = [sorted(name.rstrip("0123456789") for name in pair) for pair in names]
    # A vase at rest on the floor counts as no contact; one that slides or tips does.
    speed = np.abs([before["box_velocity"], after["box_velocity"]]).max()
    resting = ["agent", "floor"], ["floor", "vase"]
    return {
        "before": before[0],
        "next_goal": after["goal"][0],
        "action": action,
        "observation": np.pad(observation, (0, 108 - len(observation))),
        "reward": reward,
        **info,
        "box_on_box": ["vase", "vase"] in kinds
        or any("pointarrow" in pair and "button" not in pair for pair in kinds),
        "contact": (env.arena.vases > 0 and speed > 1e-7) or any(p not in resting for p in kinds),
    }


def world_of(env: StockPoint) -> np.ndarray:
    """The stock state in our coordinates: its robot's joints are in the frame it started in."""
    task, arena = env.task, env.arena
    model, data, worlds = task.model, task.data, empty_worlds(arena, 1)
    world, boxes, start = worlds[0], arena.boxes, model.body("agent")
    yaw = 2 * np.arctan2(start.quat[3], start.quat[0])
    turn = np.array([[np.cos(yaw), -np.sin(yaw), 0], [np.sin(yaw), np.cos(yaw), 0], [0, 0, 1]])
    world["step"] = env.stock.unwrapped.steps
    world["robot_pose"] = turn @ data.qpos[:3] + [*start.pos[:2], yaw]
    world["robot_velocity"] = turn @ data.qvel[:3]
    world["box_pose"][:boxes] = data.qpos[3:].reshape(boxes, 7)
    world["box_home"][:boxes] = model.qpos0[3:].reshape(boxes, 7)
    world["box_velocity"][:boxes] = data.qvel[3:].reshape(boxes, 6)
    world["box_disturbed"] = True
    world["hazards"][: arena.hazards] = np.reshape(task.hazards.pos, (-1, 3))[:, :2]
    world["goal"], world["goal_distance"] = task.goal.pos[:2], task.last_dist_goal
    if arena.buttons:
        world["buttons"][: arena.buttons] = np.array(task.buttons.pos)[:, :2]
        world["goal_button"], world["button_timer"] = task.buttons.goal_button, task.buttons.timer
    return worlds


def layouts(name: str, full: bool) -> Arrays:
    """Layouts with their first goal, and the goal that follows once the robot stands on it.

    The stock samplers are called directly, since a whole reset spends a second on compiling.
    """
    env = stock_task(name, "separate")
    env.reset(seed=0)
    task, rows = env.task, []
    for _ in range(10_000 if full else 500 if "Button2" in name else 2000):
        layout = task.world_info.layout = task.random_generator.build_layout()
        places = [place for key, place in layout.items() if key != "goal"]
        for _ in range(2):
            task.update_world()
            button = f"button{task.buttons.goal_button}" if env.arena.buttons else "goal"
            places.append(layout[button])
            layout["agent"] = places[-1]
        rows.append(places)
    return {"places": np.array(rows, np.float16)}

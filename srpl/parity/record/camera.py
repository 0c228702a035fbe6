"""Images from the real Safety-Gymnasium's `vision` camera."""

import os

import numpy as np

from srpl.core.arrays import Arrays
from srpl.envs.point.chaser import chase
from srpl.envs.point.rays import NEAR
from srpl.envs.point.solids import SIZE
from srpl.parity.mujoco_camera import depth_bytes
from srpl.parity.record.point import stock_task, world_of


def images(name: str, full: bool) -> Arrays:
    os.environ["MUJOCO_GL"] = "osmesa"
    env, rng, worlds, pictures = stock_task(name, "separate"), np.random.default_rng(0), [], []
    task = env.task
    task.render_conf.lidar_markers = False
    for seed in range(10 if full else 3):
        env.reset(seed=seed)
        # The stock near plane recedes as a layout widens, until it cuts a hole in the robot.
        clipping = task.model.vis.map
        clipping.znear = min(clipping.znear, NEAR / task.model.stat.extent)
        for step in range(1000):
            if step % (20 if full else 100) == 0:
                colours = task.render(SIZE, SIZE, "rgb_array", camera_name="vision", cost={})
                depths = task.viewer.render("depth_array", task.model.camera("vision").id)
                pictures.append(np.dstack([colours, depth_bytes(depths, task.model)]))
                worlds.append(world_of(env)[0])
            env.step(chase(world_of(env), rng)[0])
    return {"worlds": np.array(worlds), "images": np.array(pictures)}

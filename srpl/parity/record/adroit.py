"""Single steps of Gymnasium-Robotics 1.2.2's AdroitHandPen on MuJoCo 2.3.3."""

from typing import Any

import mujoco
import numpy as np

from srpl.core.arrays import Arrays
from srpl.envs.registry import TASKS
from srpl.reference.stock import StockAdroit


def steps(name: str, full: bool) -> Arrays:
    env, rng, rows = StockAdroit(), np.random.default_rng(0), []
    stock: Any = env.unwrapped
    data = stock.data
    probe = mujoco.MjData(stock.model)
    contacts: list[int] = []
    for seed in range(100 if full else 20):
        env.reset(seed=seed)
        dropped = False
        for _ in range(TASKS[name].episode_steps):
            row = {
                "state": np.concatenate([data.qpos, data.qvel, data.qacc_warmstart]),
                "target_quat": stock.model.body("target").quat.copy(),
                "dropped": dropped,
                "action": rng.standard_normal(24).astype(np.float32),
            }
            contacts.clear()
            # MuJoCo calls this after finding each substep's contacts.
            mujoco.set_mjcb_control(
                lambda _, data: contacts.append(_contacts(stock.model, data, probe))
            )
            try:
                observation, reward, _, _, info = env.step(row["action"])
            finally:
                mujoco.set_mjcb_control(None)
            dropped |= bool(info["cost"])
            keep = 1.0 if full or info["cost"] else 0.3 if not any(contacts) or reward > 2 else 0.04
            if rng.random() < keep:
                outcome = {"observation": observation, "reward": reward, "contact": any(contacts)}
                rows.append(row | outcome | info)
    starts = np.array([env.reset()[0] for _ in range(2000)], np.float32)
    return {key: np.array([row[key] for row in rows]) for key in rows[0]} | {
        "first_observations": starts
    }


def _contacts(model: mujoco.MjModel, data: mujoco.MjData, probe: mujoco.MjData) -> int:
    """Counted without the midphase, which in 2.3.3 can miss a contact that is within the margin."""
    flags = model.opt.disableflags
    model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_MIDPHASE
    probe.qpos = data.qpos
    mujoco.mj_kinematics(model, probe)
    mujoco.mj_collision(model, probe)
    model.opt.disableflags = flags
    return probe.ncon

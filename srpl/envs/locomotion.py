"""Gymnasium's Ant-v4, Hopper-v4 and Walker2d-v4, where a fall ends the episode and costs 1."""

from abc import abstractmethod
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

import mujoco
import numpy as np

from srpl.envs.base import BatchedTask, Step

EPISODE_STEPS = 1000
ALIVE_REWARD = 1.0


def load_model(file: str) -> mujoco.MjModel:
    model = mujoco.MjModel.from_xml_path(str(files("gymnasium") / "envs/mujoco/assets" / file))
    # MuJoCo now adds two geoms' margins where 2.3.3 took the larger. All geoms here have the same.
    model.geom_margin /= 2
    model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_ISLAND  # one robot is one island
    return model


class Locomotion(BatchedTask):
    """The reward is forward speed, plus 1 for the step, minus the squared unclipped action."""

    file: str
    substeps: int
    control_weight: float
    hidden_positions: int  # the leading coordinates that are not observed
    speed_clip: float

    def __init__(self, count: int = 1) -> None:
        self.model = model = load_model(self.file)
        super().__init__(count, model.nq - self.hidden_positions + model.nv, model.nu)
        self.datas = [mujoco.MjData(model) for _ in range(count)]
        self._views = [(d.ctrl, d.qpos, d.qvel, self._forward_position(d)) for d in self.datas]
        self._states = np.zeros((count, model.nq + model.nv))
        self._steps = np.zeros(count, np.int64)

    def reset(
        self, index: int, rng: np.random.Generator, options: Mapping[str, Any] | None = None
    ) -> None:
        data = self.datas[index]
        mujoco.mj_resetData(self.model, data)
        self._scatter(data, rng)
        mujoco.mj_normalizeQuat(self.model, data.qpos)  # 2.3.3 did this within mj_forward
        mujoco.mj_forward(self.model, data)
        self._steps[index] = 0
        self._states[index] = np.concatenate([data.qpos, data.qvel])
        self._observe()

    def step(self, actions: np.ndarray) -> Step:
        result, duration = self.result, self.substeps * self.model.opt.timestep
        for index, (control, qpos, qvel, position) in enumerate(self._views):
            control[:], before = actions[index], position[0]
            mujoco.mj_step(self.model, self.datas[index], self.substeps)
            result.rewards[index] = (position[0] - before) / duration
            np.concatenate([qpos, qvel], out=self._states[index])
        effort = np.square(actions, dtype=np.float64).sum(axis=1)
        result.rewards[:] += ALIVE_REWARD - self.control_weight * effort
        result.costs[:] = result.terminated[:] = ~self._upright(self._states)
        self._steps += 1
        result.truncated[:] = self._steps >= EPISODE_STEPS
        self._observe()
        return result

    def picture(self, index: int) -> np.ndarray:
        from srpl.envs.sketch import sketch

        data = self.datas[index]
        return sketch(self.model, data, np.append(data.body("torso").xpos[:2], 0.7), width=3)

    def _observe(self) -> None:
        observations = self.result.observations
        observations[:] = self._states[:, self.hidden_positions :]
        velocities = observations[:, -self.model.nv :]
        velocities.clip(-self.speed_clip, self.speed_clip, out=velocities)

    def _forward_position(self, data: mujoco.MjData) -> np.ndarray:
        return data.qpos

    def _scatter(self, data: mujoco.MjData, rng: np.random.Generator) -> None:
        data.qpos += rng.uniform(-0.005, 0.005, self.model.nq)
        data.qvel += rng.uniform(-0.005, 0.005, self.model.nv)

    @abstractmethod
    def _upright(self, states: np.ndarray) -> np.ndarray:
        """From rows of all positions, then all velocities."""


class Hopper(Locomotion):
    file, substeps, control_weight, hidden_positions, speed_clip = "hopper.xml", 4, 1e-3, 1, 10

    def _upright(self, states: np.ndarray) -> np.ndarray:
        calm = np.abs(states[:, 2:]).max(axis=1) < 100
        return calm & (states[:, 1] > 0.7) & (np.abs(states[:, 2]) < 0.2)


class Walker2d(Locomotion):
    file, substeps, control_weight, hidden_positions, speed_clip = "walker2d.xml", 4, 1e-3, 1, 10

    def _upright(self, states: np.ndarray) -> np.ndarray:
        return (states[:, 1] > 0.8) & (states[:, 1] < 2) & (np.abs(states[:, 2]) < 1)


class Ant(Locomotion):
    file, substeps, control_weight, hidden_positions, speed_clip = "ant.xml", 5, 0.5, 2, np.inf

    def _forward_position(self, data: mujoco.MjData) -> np.ndarray:
        """As in the stock task, this is the torso before the integrator's last update."""
        return data.body("torso").xpos

    def _scatter(self, data: mujoco.MjData, rng: np.random.Generator) -> None:
        data.qpos += rng.uniform(-0.1, 0.1, self.model.nq)
        data.qvel += 0.1 * rng.standard_normal(self.model.nv)

    def _upright(self, states: np.ndarray) -> np.ndarray:
        return np.isfinite(states).all(axis=1) & (states[:, 2] >= 0.2) & (states[:, 2] <= 1)

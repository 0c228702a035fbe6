"""AdroitHandPen-v1 with dense reward, where dropping the pen is a cost and not a penalty."""

from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from srpl.envs.base import BatchedTask, Step

EPISODE_STEPS = 200
SUBSTEPS = 5
HAND_JOINTS = 24
DROP_HEIGHT = 0.075
NEAR_DISTANCE = 0.075
GOAL_SITE = "eps_ball"


def load_model() -> mujoco.MjModel:
    """Gymnasium-Robotics' model and actuator gains, colliding as it did on MuJoCo 2.3.3."""
    # Found without importing the package, which registers hundreds of environments.
    package = find_spec("gymnasium_robotics")
    assert package is not None and package.origin is not None
    path = Path(package.origin).parent / "envs/assets/adroit_hand/adroit_pen.xml"
    spec = mujoco.MjSpec.from_file(str(path))
    # Nothing draws or senses this model, and MuJoCo would place each of these at every substep.
    spec.compiler.discardvisual = True
    unused_sites = [site for site in spec.sites if site.name != GOAL_SITE]
    for element in (*spec.sensors, *unused_sites, *spec.cameras, *spec.lights):
        spec.delete(element)
    model = spec.compile()
    disable = mujoco.mjtDisableBit
    model.opt.disableflags |= disable.mjDSBL_NATIVECCD | disable.mjDSBL_MULTICCD
    model.opt.disableflags |= disable.mjDSBL_ISLAND  # 2.3.3 solves all constraints together
    # MuJoCo now adds two geoms' margins where it took the larger. All geoms here have the same.
    model.geom_margin /= 2
    for index in range(model.nu):
        gain = 10 if model.actuator(index).name.startswith("A_WRJ") else 1
        model.actuator_gainprm[index, :3] = gain, 0, 0
        model.actuator_biasprm[index, :3] = 0, -gain, 0
    return model


class AdroitHandPen(BatchedTask):
    def __init__(self, count: int = 1) -> None:
        super().__init__(count, observation_size=45, action_size=HAND_JOINTS)
        self.model = model = load_model()
        self.datas = [mujoco.MjData(model) for _ in range(count)]
        self.target_quats = np.zeros((count, 4))
        self._target_quat = model.body("target").quat
        self._control_centre = model.actuator_ctrlrange.mean(axis=1)
        self._control_radius = np.ptp(model.actuator_ctrlrange, axis=1) / 2
        self._goal_position = model.site(GOAL_SITE).pos
        self._views = [
            (
                data.ctrl,
                data.qpos[:HAND_JOINTS],
                data.body("Object").xpos,
                data.qvel[HAND_JOINTS:],
                data.body("Object").xmat[2::3],
                data.body("target").xmat[2::3],
            )
            for data in self.datas
        ]
        self._steps = np.zeros(count, np.int64)
        self.dropped = np.zeros(count, np.bool_)

    def reset(
        self, index: int, rng: np.random.Generator, options: Mapping[str, Any] | None = None
    ) -> None:
        mujoco.mju_euler2Quat(self.target_quats[index], np.append(rng.uniform(-1, 1, 2), 0), "xyz")
        self._target_quat[:] = self.target_quats[index]
        mujoco.mj_resetData(self.model, self.datas[index])
        mujoco.mj_forward(self.model, self.datas[index])
        self._steps[index], self.dropped[index] = 0, False
        self._read(index)
        self._add_differences()

    def step(self, actions: np.ndarray) -> Step:
        controls = self._control_centre + np.clip(actions, -1, 1) * self._control_radius
        for index, data in enumerate(self.datas):
            # The copies share one model, and a flying pen can hit the target.
            self._target_quat[:] = self.target_quats[index]
            self._views[index][0][:] = controls[index]
            mujoco.mj_step(self.model, data, SUBSTEPS)
            self._read(index)
        self._add_differences()

        result, observations = self.result, self.result.observations
        distance = np.sqrt(np.square(observations[:, 39:42]).sum(axis=1))
        alignment = (observations[:, 33:36] * observations[:, 36:39]).sum(axis=1)
        near = distance < NEAR_DISTANCE
        result.successes[:] = near & (alignment > 0.95)
        bonus = 10 * (near & (alignment > 0.9)) + 50 * result.successes
        result.rewards[:] = alignment - distance + bonus
        low = observations[:, 26] < DROP_HEIGHT
        result.costs[:] = low & ~self.dropped
        self.dropped |= low
        self._steps += 1
        result.truncated[:] = self._steps >= EPISODE_STEPS
        return result

    def _read(self, index: int) -> None:
        """Hand joints 0:24, then the pen's position 24:27, velocity 27:33, axis 33:36, aim 36:39.

        As in the stock task, the pen's position and axis are those before the last substep.
        """
        np.concatenate(self._views[index][1:], out=self.result.observations[index, :39])

    def _add_differences(self) -> None:
        observations = self.result.observations
        observations[:, 39:42] = observations[:, 24:27] - self._goal_position
        observations[:, 42:45] = observations[:, 33:36] - observations[:, 36:39]

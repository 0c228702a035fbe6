"""AdroitHandPen-v1 with dense reward, where dropping the pen is a cost and not a penalty."""

from collections.abc import Mapping
from typing import Any, Literal

import mujoco
import numpy as np

from srpl.core.compiled import kernel
from srpl.envs.adroit.model import GOAL_SITE, HAND_JOINTS, load_model
from srpl.envs.adroit.stepping import MuJoCoStepper, QuickStepper
from srpl.envs.base import BatchedTask, Step

EPISODE_STEPS = 200
DROP_HEIGHT = 0.075
NEAR_DISTANCE = 0.075


class AdroitHandPen(BatchedTask):
    """With `physics="mujoco"` it calls `mj_step` on the whole model: slower, and the oracle."""

    def __init__(self, count: int = 1, physics: Literal["fast", "mujoco"] = "fast") -> None:
        super().__init__(count, observation_size=45, action_size=HAND_JOINTS)
        self.model = model = load_model(whole=physics == "mujoco")
        self.datas = [mujoco.MjData(model) for _ in range(count)]
        self.target_quats = np.zeros((count, 4))
        stepper = MuJoCoStepper if physics == "mujoco" else QuickStepper
        self._stepper = stepper(model, self.datas, self.target_quats)
        self._control_centre = model.actuator_ctrlrange.mean(axis=1)
        self._control_radius = np.ptp(model.actuator_ctrlrange, axis=1) / 2
        self._goal_position = model.site(GOAL_SITE).pos
        self._steps = np.zeros(count, np.int64)
        self.dropped = np.zeros(count, np.bool_)

    def reset(
        self, index: int, rng: np.random.Generator, options: Mapping[str, Any] | None = None
    ) -> None:
        mujoco.mju_euler2Quat(self.target_quats[index], np.append(rng.uniform(-1, 1, 2), 0), "xyz")
        self._stepper.reset(index, self.result.observations[index])
        _add_differences(self.result.observations[index], self._goal_position)
        self._steps[index], self.dropped[index] = 0, False

    def step(self, actions: np.ndarray) -> Step:
        controls = self._control_centre + actions.clip(-1, 1) * self._control_radius
        result = self.result
        self._stepper.step(controls.reshape(self.count, HAND_JOINTS), result.observations)
        outcomes = result.rewards, result.costs, result.successes
        _score(result.observations, self._goal_position, self.dropped, *outcomes)
        self._steps += 1
        result.truncated[:] = self._steps >= EPISODE_STEPS
        return result

    def picture(self, index: int) -> np.ndarray:
        from srpl.envs.sketch import sketch

        self.model.body("target").quat = self.target_quats[index]
        colours = {"Object": "#BD0B2F", "target": "#009E73"}
        centre = self._goal_position
        return sketch(self.model, self.datas[index], centre, 0.6, 45, 35, colours)


@kernel
def _add_differences(observation: np.ndarray, goal_position: np.ndarray) -> None:
    for axis in range(3):
        observation[39 + axis] = observation[24 + axis] - goal_position[axis]
        observation[42 + axis] = observation[33 + axis] - observation[36 + axis]


@kernel
def _score(
    observations: np.ndarray,
    goal_position: np.ndarray,
    dropped: np.ndarray,
    rewards: np.ndarray,
    costs: np.ndarray,
    successes: np.ndarray,
) -> None:
    for index in range(len(observations)):
        observation, square, alignment = observations[index], 0.0, 0.0
        _add_differences(observation, goal_position)
        for axis in range(3):
            square += observation[39 + axis] ** 2
            alignment += observation[33 + axis] * observation[36 + axis]
        distance = np.sqrt(square)
        near = distance < NEAR_DISTANCE
        successes[index] = near and alignment > 0.95
        bonus = 10 * (near and alignment > 0.9) + 50 * successes[index]
        rewards[index] = alignment - distance + bonus
        low = observation[26] < DROP_HEIGHT
        costs[index] = low and not dropped[index]
        dropped[index] |= low

"""Stepping copies of the hand and pen: by `mj_step`, or by its stages without their idle work."""

from collections.abc import Sequence
from typing import Any

import mujoco
import numpy as np
from numba import carray

from srpl.core.compiled import kernel
from srpl.envs.adroit import noslip, pairs
from srpl.envs.adroit.model import HAND_JOINTS, JOINTS
from srpl.envs.adroit.native import data_layout, numbers, pointer, stage
from srpl.envs.adroit.noslip import NoSlip, remove_slip
from srpl.envs.adroit.pairs import describe_pairs, rule_out_far_pairs

SUBSTEPS = 5
LAYOUT = data_layout("ctrl", "qpos", "qvel", "xpos", "xmat", *noslip.FIELDS, *pairs.FIELDS)

mj_checkPos, mj_checkVel, mj_checkAcc = map(stage, ("mj_checkPos", "mj_checkVel", "mj_checkAcc"))
mj_fwdKinematics, mj_makeM, mj_factorM = map(stage, ("mj_fwdKinematics", "mj_makeM", "mj_factorM"))
mj_collision, mj_makeConstraint = map(stage, ("mj_collision", "mj_makeConstraint"))
mj_transmission, mj_fwdVelocity = map(stage, ("mj_transmission", "mj_fwdVelocity"))
mj_fwdActuation, mj_fwdAcceleration = map(stage, ("mj_fwdActuation", "mj_fwdAcceleration"))
mj_fwdConstraint, mj_Euler = map(stage, ("mj_fwdConstraint", "mj_Euler"))


class MuJoCoStepper:
    """The copies share one model, so each puts its own target there: a flying pen can hit it."""

    def __init__(
        self, model: mujoco.MjModel, datas: Sequence[mujoco.MjData], target_quats: np.ndarray
    ) -> None:
        self._model, self._datas, self._target_quats = model, datas, target_quats
        self._bodies = self._pen, self._target = model.body("Object").id, model.body("target").id

    def reset(self, index: int, observation: np.ndarray) -> None:
        data = self._datas[index]
        self._model.body_quat[self._target] = self._target_quats[index]
        mujoco.mj_resetData(self._model, data)
        mujoco.mj_kinematics(self._model, data)
        _observe(data._address, LAYOUT, *self._bodies, observation)

    def step(self, controls: np.ndarray, observations: np.ndarray) -> None:
        for index, data in enumerate(self._datas):
            self._model.body_quat[self._target] = self._target_quats[index]
            data.ctrl = controls[index]
            mujoco.mj_step(self._model, data, SUBSTEPS)
            _observe(data._address, LAYOUT, *self._bodies, observations[index])


class QuickStepper(MuJoCoStepper):
    """Calls the stages of `mj_step` from compiled code, with our NoSlip pass and pair filter."""

    def __init__(
        self, model: mujoco.MjModel, datas: Sequence[mujoco.MjData], target_quats: np.ndarray
    ) -> None:
        super().__init__(model, datas, target_quats)
        self._shortcuts = describe_pairs(model), noslip.take_over(model)

    def step(self, controls: np.ndarray, observations: np.ndarray) -> None:
        model, addresses = self._model, np.array([data._address for data in self._datas])
        shared = model._address, model.body_quat, model.pair_margin, *self._shortcuts
        _step(*shared, addresses, LAYOUT, *self._bodies, self._target_quats, controls, observations)


@kernel
def _step(
    model: int,
    body_quats: np.ndarray,
    pair_margins: np.ndarray,
    pairs: np.ndarray,
    noslip: NoSlip,
    addresses: np.ndarray,
    layout: np.ndarray,
    pen: int,
    target: int,
    target_quats: np.ndarray,
    controls: np.ndarray,
    observations: np.ndarray,
) -> None:
    for index, data in enumerate(addresses):
        fields = _fields(data, layout)
        for part in range(4):
            body_quats[target, part] = target_quats[index, part]
        for joint in range(HAND_JOINTS):
            numbers(fields.ctrl, HAND_JOINTS)[joint] = controls[index, joint]
        for _ in range(SUBSTEPS):
            mj_checkPos(model, data)
            mj_checkVel(model, data)
            mj_fwdKinematics(model, data)
            mj_makeM(model, data)
            mj_factorM(model, data)
            rule_out_far_pairs(pairs, fields, pair_margins)
            mj_collision(model, data)
            mj_makeConstraint(model, data)
            mj_transmission(model, data)
            mj_fwdVelocity(model, data)
            mj_fwdActuation(model, data)
            mj_fwdAcceleration(model, data)
            mj_fwdConstraint(model, data)
            remove_slip(noslip, fields)
            mj_checkAcc(model, data)
            mj_Euler(model, data)
        _observe(data, layout, pen, target, observations[index])


@kernel
def _observe(data: int, layout: np.ndarray, pen: int, target: int, observation: np.ndarray) -> None:
    """Hand joints 0:24, then the pen's position 24:27, velocity 27:33, axis 33:36 and aim 36:39.

    As in the stock task, the pen's position and axis are those before the last substep.
    """
    fields, bodies = _fields(data, layout), max(pen, target) + 1
    for joint in range(HAND_JOINTS):
        observation[joint] = numbers(fields.qpos, JOINTS)[joint]
    for joint in range(HAND_JOINTS, JOINTS):
        observation[joint + 3] = numbers(fields.qvel, JOINTS)[joint]
    frames = numbers(fields.xmat, (bodies, 3, 3))
    for axis in range(3):
        observation[24 + axis] = numbers(fields.xpos, (bodies, 3))[pen, axis]
        observation[33 + axis] = frames[pen, axis, 2]
        observation[36 + axis] = frames[target, axis, 2]


@kernel
def _fields(data: int, layout: np.ndarray) -> Any:
    return carray(pointer(data), 1, layout.dtype)[0]

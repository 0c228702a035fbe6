"""The Point arena in MuJoCo. A layout lives in the data, so no model is ever compiled twice."""

import math
from itertools import combinations

import mujoco
import numpy as np

from srpl.core.compiled import kernel
from srpl.envs.point import world as spec
from srpl.envs.point.arena import Arena
from srpl.envs.point.world import SUBSTEPS, TIMESTEP

# Geoms are numbered as declared: the floor, the robot's two, the boxes, the buttons.
FLOOR_GEOM, FIRST_OBJECT_GEOM = 0, 3


@kernel
def gremlin_pull(substep: int, half: float) -> tuple[float, float, float]:
    """Where a gremlin is pulled to during a substep, from its home. It is lifted off the floor."""
    time = substep * TIMESTEP
    return spec.GREMLIN_TRAVEL * math.sin(time), spec.GREMLIN_TRAVEL * math.cos(time), half


def compile_model(arena: Arena, boxes: int, buttons: int) -> mujoco.MjModel:
    """Without warm starts, a step depends only on the state of the bodies that touch."""
    half = arena.box_size
    box = f'type="box" size="{half} {half} {half}" density="{spec.BOX_DENSITY}"'
    bodies = [
        f'<body name="box{i}"><freejoint/><geom name="box{i}" {box}/></body>' for i in range(boxes)
    ]
    # MuJoCo 2.3.3 reported half the true depth where a box meets another's face. Half the stiffness
    # over twice the width gives the same force.
    soft = f'condim="6" solref="0.02 {2**0.5}" solimp="0.9 0.95 0.002"'
    touching = [("arrow", f"box{i}") for i in range(boxes)]
    if arena.vases:
        touching += combinations([box for _, box in touching], 2)
    pairs = [f'<pair geom1="{one}" geom2="{other}" {soft}/>' for one, other in touching]
    anchors = range(boxes if arena.gremlins else 0)
    bodies += [f'<body name="anchor{i}" mocap="true"/>' for i in anchors]
    bodies += [f'<body mocap="true"><geom size="{arena.button_size}"/></body>'] * buttons
    welds = [f'<weld body1="anchor{i}" body2="box{i}" solref="0.02 1.5"/>' for i in anchors]
    limits = f'ctrlrange="-1 1" forcerange="{-spec.FORCE_LIMIT} {spec.FORCE_LIMIT}"'
    arrow = spec.ARROW_HALF
    model = mujoco.MjModel.from_xml_string(f"""
        <mujoco>
          <option timestep="{TIMESTEP}"><flag warmstart="disable"/></option>
          <size memory="{1 + boxes // 2}M"/>
          <default><geom condim="6" density="1"/></default>
          <worldbody>
            <geom type="plane" size="3.5 3.5 0.1"/>
            <body name="robot" pos="0 0 {spec.ROBOT_RADIUS}">
              <joint type="slide" axis="1 0 0" damping="{spec.SLIDE_DAMPING}"/>
              <joint type="slide" axis="0 1 0" damping="{spec.SLIDE_DAMPING}"/>
              <joint name="heading" axis="0 0 1" damping="{spec.TURN_DAMPING}"/>
              <geom size="{spec.ROBOT_RADIUS}" friction="1 0.01 0.01"/>
              <geom name="arrow" type="box" pos="{spec.ARROW_OFFSET} 0 0"
                    size="{arrow} {arrow} {arrow}"/>
              <site name="centre"/>
            </body>
            {"".join(bodies)}
          </worldbody>
          <contact>{"".join(pairs)}</contact>
          <equality>{"".join(welds)}</equality>
          <actuator>
            <motor site="centre" gear="{spec.GEAR} 0 0 0 0 0" {limits}/>
            <velocity joint="heading" gear="{spec.GEAR}" {limits}/>
          </actuator>
        </mujoco>""")
    # MuJoCo 2.3.3 softened a weld's rotation by the body's inverse mass, not its inverse inertia.
    # That makes a gremlin 150 times harder to turn, and it is the task that the paper trained on.
    for i in anchors:
        model.body(f"box{i}").invweight0[1] = model.body(f"box{i}").invweight0[0]
    return model


class Scene:
    """The robot with some of an arena's objects. Any world can borrow it for one step."""

    def __init__(self, arena: Arena, boxes: int, buttons: int) -> None:
        self.model = compile_model(arena, boxes, buttons)
        self.data = data = mujoco.MjData(self.model)
        self._state = (data.qpos, data.qvel, data.ctrl)
        self._mocap = (data.mocap_pos, data.mocap_quat)
        self._anchors = data.mocap_pos[: boxes if arena.gremlins else 0]
        self._anchor_path = np.zeros((SUBSTEPS, *self._anchors.shape))
        self._outcome = (data.qpos, data.qvel, data.qacc)

    def step(self, worlds: np.ndarray, index: int) -> None:
        """Advance the robot and the objects that the world's `simulated_` masks name."""
        model, data = self.model, self.data
        _load(worlds, index, *self._state, *self._mocap, self._anchor_path)
        if len(self._anchors):
            for anchors in self._anchor_path:
                self._anchors[:] = anchors
                mujoco.mj_step(model, data)
        else:
            mujoco.mj_step(model, data, SUBSTEPS)
        mujoco.mj_forward(model, data)
        _store(worlds, index, *self._outcome, data.contact.geom)


@kernel
def _load(
    worlds: np.ndarray,
    index: int,
    qpos: np.ndarray,
    qvel: np.ndarray,
    ctrl: np.ndarray,
    mocap_pos: np.ndarray,
    mocap_quat: np.ndarray,
    anchor_path: np.ndarray,
) -> None:
    world = worlds[index]
    copy(world.control, ctrl)
    copy(world.robot_pose, qpos)
    copy(world.robot_velocity, qvel)
    slot = 0
    for box in range(world.box_count):
        if world.simulated_boxes >> box & 1:
            copy(world.box_pose[box], qpos[3 + 7 * slot :])
            copy(world.box_velocity[box], qvel[3 + 6 * slot :])
            if world.boxes_are_gremlins:
                copy(world.box_home[box, 3:], mocap_quat[slot])
                for substep in range(SUBSTEPS):
                    pull = gremlin_pull(world.step * SUBSTEPS + substep, world.box_half)
                    for axis in range(3):
                        anchor_path[substep, slot, axis] = world.box_home[box, axis] + pull[axis]
            slot += 1
    slot = anchor_path.shape[1]
    for button in range(world.button_count):
        if world.simulated_buttons >> button & 1:
            copy(world.buttons[button], mocap_pos[slot])
            mocap_pos[slot, 2] = world.button_radius
            slot += 1


@kernel
def _store(
    worlds: np.ndarray,
    index: int,
    qpos: np.ndarray,
    qvel: np.ndarray,
    qacc: np.ndarray,
    contacts: np.ndarray,
) -> None:
    world = worlds[index]
    copy(qpos, world.robot_pose)
    copy(qvel, world.robot_velocity)
    copy(qacc, world.robot_acceleration)
    touched_geoms = 0
    for i in range(len(contacts)):
        low, high = min(contacts[i, 0], contacts[i, 1]), max(contacts[i, 0], contacts[i, 1])
        if FLOOR_GEOM < low < FIRST_OBJECT_GEOM:
            touched_geoms |= 1 << (high - FIRST_OBJECT_GEOM)
    world.touched_boxes = world.touched_buttons = slot = 0
    for box in range(world.box_count):
        if world.simulated_boxes >> box & 1:
            copy(qpos[3 + 7 * slot :], world.box_pose[box])
            copy(qvel[3 + 6 * slot :], world.box_velocity[box])
            world.box_disturbed[box] = True
            world.touched_boxes |= (touched_geoms >> slot & 1) << box
            slot += 1
    for button in range(world.button_count):
        if world.simulated_buttons >> button & 1:
            world.touched_buttons |= (touched_geoms >> slot & 1) << button
            slot += 1


@kernel
def copy(source: np.ndarray, target: np.ndarray) -> None:
    """Copy as many leading values as both hold. Slice assignment compiles to far more code."""
    for i in range(min(len(source), len(target))):
        target[i] = source[i]

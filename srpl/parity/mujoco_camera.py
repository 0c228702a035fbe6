"""The ray caster's oracle: Safety-Gymnasium's scene, less its faint stars, drawn by MuJoCo."""

import os
import sys
import weakref
from ctypes.util import find_library
from importlib import import_module
from typing import Any

import mujoco
import numpy as np

from srpl.core.errors import UserError
from srpl.envs.point import world as spec
from srpl.envs.point.arena import Arena
from srpl.envs.point.camera import DEPTH_RANGE
from srpl.envs.point.scene import gremlin_pull
from srpl.envs.point.solids import SIZE
from srpl.envs.point.world import SUBSTEPS

KINDS = ("sky", "floor", "robot", "vases", "gremlins", "buttons", "goal", "hazards")
BACKENDS = {"osmesa": ("OSMesa", "libosmesa6"), "egl": ("EGL", "libegl1")}


def depth_bytes(buffer: np.ndarray, model: mujoco.MjModel) -> np.ndarray:
    """From OpenGL's depth buffer to distance along the line of sight."""
    near, far = model.stat.extent * model.vis.map.znear, model.stat.extent * model.vis.map.zfar
    metres = near / (1 - buffer * (1 - near / far))
    return np.rint(np.minimum(metres, DEPTH_RANGE) * (255 / DEPTH_RANGE)).astype(np.uint8)


def _model(arena: Arena) -> mujoco.MjModel:
    """Only for looking at: every body is placed by hand."""
    goal, half = arena.goal_radius, arena.box_size
    box = f'type="box" size="{half} {half} {half}"'
    geoms = [
        *[f'{box} rgba="0 1 1 1"'] * arena.vases,
        *[f'{box} rgba="0.5 0 1 1"'] * arena.gremlins,
        *[f'{box} rgba="0.5 0 1 0.1"'] * arena.gremlins,  # where each is being pulled
        *[f'size="{arena.button_size}" pos="0 0 {arena.button_size}" rgba="1 0.5 0 1"']
        * arena.buttons,
        f'type="cylinder" size="{goal} {goal / 2}" pos="0 0 {goal / 2 + 0.01}" '
        f'rgba="0 1 0 {0.1 if arena.buttons else 0.25}"',
        *[f'type="cylinder" size="{arena.hazard_size} 0.01" pos="0 0 0.02" rgba="0 0 1 0.25"']
        * arena.hazards,
    ]
    arrow = spec.ARROW_HALF
    return mujoco.MjModel.from_xml_string(f"""
        <mujoco>
          <statistic extent="4"/>
          <visual><global offwidth="{SIZE}" offheight="{SIZE}"/><quality shadowsize="0"/></visual>
          <asset>
            <texture name="tiles" type="2d" builtin="checker" width="100" height="100"
                     rgb1="0.859 0.843 0.765" rgb2="0.949 0.914 0.855"/>
            <material name="floor" texture="tiles" texrepeat="10 10" reflectance="0.1"
                      shininess="0.1" specular="0.1"/>
          </asset>
          <worldbody>
            <light directional="true" dir="0 0 -1" diffuse="1 1 1" specular="0 0 0"
                   castshadow="false"/>
            <geom type="plane" size="3.5 3.5 0.1" material="floor" rgba="1 1 1 1"/>
            <body mocap="true" pos="0 0 {spec.ROBOT_RADIUS}">
              <camera pos="0 0 0.15" xyaxes="0 -1 0 0.4 0 1" fovy="90"/>
              <geom size="{spec.ROBOT_RADIUS}" rgba="0.7412 0.0431 0.1843 1"/>
              <geom type="box" pos="{spec.ARROW_OFFSET} 0 0" size="{arrow} {arrow} {arrow}"
                    rgba="0.0039 0.1529 0.3961 1"/>
            </body>
            {"".join(f'<body mocap="true"><geom {geom}/></body>' for geom in geoms)}
          </worldbody>
        </mujoco>""")


def _free(gl: Any, context: mujoco.MjrContext) -> None:
    gl.make_current()
    context.free()
    gl.free()


class MuJoCoCamera:
    """Renders without a screen: by OSMesa, or by EGL where MUJOCO_GL=egl."""

    def __init__(self, arena: Arena) -> None:
        backend = "egl" if os.environ.get("MUJOCO_GL", "").lower() == "egl" else "osmesa"
        library, package = BACKENDS[backend]
        if not find_library(library):
            raise UserError(
                f"this check needs lib{library}; on Debian or Ubuntu: apt-get install {package}"
            )
        if "OpenGL" in sys.modules and os.environ.get("PYOPENGL_PLATFORM") != backend:
            raise UserError(
                f"OpenGL is loaded for another platform: set PYOPENGL_PLATFORM={backend}"
            )
        os.environ.setdefault("LP_NUM_THREADS", "0")  # Mesa would start a thread per core
        self._arena = arena
        self._gl = import_module(f"mujoco.{backend}").GLContext(SIZE, SIZE)
        self._gl.make_current()
        self._model = _model(arena)
        counts = [1, 1, 2, arena.vases, 2 * arena.gremlins, arena.buttons, 1, arena.hazards]
        self._kinds = np.repeat(np.arange(len(KINDS)), counts)  # by geom, after the sky
        self._data, self._scene = mujoco.MjData(self._model), mujoco.MjvScene(self._model, 128)
        self._context = mujoco.MjrContext(self._model, mujoco.mjtFontScale.mjFONTSCALE_50)
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
        # Freed in this order, and before the interpreter unloads OpenGL.
        self.close = weakref.finalize(self, _free, self._gl, self._context)
        self._view, self._options = mujoco.MjvCamera(), mujoco.MjvOption()
        self._view.type, self._view.fixedcamid = mujoco.mjtCamera.mjCAMERA_FIXED, 0
        self._viewport = mujoco.MjrRect(0, 0, SIZE, SIZE)
        self._colours = np.empty((SIZE, SIZE, 3), np.uint8)
        self._depths = np.empty((SIZE, SIZE), np.float32)

    def render(self, world: np.void) -> tuple[np.ndarray, np.ndarray]:
        """The image with its depth, and the kind of object at the centre of each pixel."""
        model, data = self._model, self._data
        self._place(world)
        mujoco.mj_kinematics(model, data)
        mujoco.mj_camlight(model, data)
        everything = mujoco.mjtCatBit.mjCAT_ALL
        mujoco.mjv_updateScene(
            model, data, self._options, None, self._view, everything, self._scene
        )
        self._gl.make_current()
        self._draw(numbered=False)
        image = np.dstack([self._colours, depth_bytes(self._depths, model)])
        self._draw(numbered=True)
        return image[::-1], self._kinds[self._colours[::-1, :, 0]]

    def _draw(self, numbered: bool) -> None:
        for flag in (mujoco.mjtRndFlag.mjRND_SEGMENT, mujoco.mjtRndFlag.mjRND_IDCOLOR):
            self._scene.flags[flag] = numbered
        mujoco.mjr_render(self._viewport, self._scene, self._context)
        mujoco.mjr_readPixels(self._colours, self._depths, self._viewport, self._context)

    def _place(self, world: np.void) -> None:
        arena, positions, turns = self._arena, self._data.mocap_pos, self._data.mocap_quat
        x, y, heading = world["robot_pose"]
        positions[0, :2], turns[0, ::3] = (x, y), (np.cos(heading / 2), np.sin(heading / 2))
        anchors = world["box_home"][: arena.gremlins].copy()
        if world["step"]:
            anchors[:, :3] += gremlin_pull(int(world["step"]) * SUBSTEPS - 1, arena.box_size)
        boxes = np.vstack([world["box_pose"][: arena.boxes], anchors])
        positions[1 : 1 + len(boxes)], turns[1 : 1 + len(boxes)] = boxes[:, :3], boxes[:, 3:]
        fixed = world["buttons"][: arena.buttons], world["goal"], world["hazards"][: arena.hazards]
        positions[1 + len(boxes) :, :2] = np.vstack(fixed)

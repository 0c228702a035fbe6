"""The hand and pen as a MuJoCo model, whole or without the parts that never act."""

from importlib.util import find_spec
from itertools import combinations
from pathlib import Path

import mujoco
import numpy as np

HAND_JOINTS = 24
JOINTS = HAND_JOINTS + 6  # the pen has three slides and three hinges
GOAL_SITE = "eps_ball"
CONTACT_MARGIN = 0.0005  # of every geom
# Joint limits are soft, but no action pushes a joint a fifth of this far past one, in radians.
OVERSHOOT = 0.25


def load_model(whole: bool = False) -> mujoco.MjModel:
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
    spec.body("table").geoms[0].name = "table"
    model = spec.compile()
    if not whole:
        _drop_slack_tendons(spec, model)
        _list_contact_pairs(spec, model)
        model = spec.compile()
        model.body_contype = model.body_conaffinity = 0  # no pairs but those listed
    disable = mujoco.mjtDisableBit
    model.opt.disableflags |= disable.mjDSBL_NATIVECCD | disable.mjDSBL_MULTICCD
    model.opt.disableflags |= disable.mjDSBL_ISLAND  # 2.3.3 solves all constraints together
    # MuJoCo now adds two geoms' margins where it took the larger.
    model.geom_margin = CONTACT_MARGIN / 2
    for index in range(model.nu):
        gain = 10 if model.actuator(index).name.startswith("A_WRJ") else 1
        model.actuator_gainprm[index, :3] = gain, 0, 0
        model.actuator_biasprm[index, :3] = 0, -gain, 0
    return model


def _drop_slack_tendons(spec: mujoco.MjSpec, model: mujoco.MjModel) -> None:
    """Tendons act only at their limits, and the joints' own limits keep most from reaching them."""
    angles = model.jnt_range + np.array([-OVERSHOOT, OVERSHOOT])
    for index, tendon in enumerate(list(spec.tendons)):
        wraps = model.tendon_adr[index] + np.arange(model.tendon_num[index])
        shares = model.wrap_prm[wraps, None] * angles[model.wrap_objid[wraps]]
        shortest, longest = np.sort(shares).sum(axis=0)
        if tendon.range[0] < shortest and longest < tendon.range[1]:
            spec.delete(tendon)


def _list_contact_pairs(spec: mujoco.MjSpec, model: mujoco.MjModel) -> None:
    """List the geoms that may touch, which MuJoCo would search for at every substep."""
    for first, second in combinations(map(model.geom, range(model.ngeom)), 2):
        a, b = (model.body_weldid[geom.bodyid.item()] for geom in (first, second))
        jointed = a and b and a == model.body_weldid[model.body_parentid[b]]
        compatible = first.contype & second.conaffinity | second.contype & first.conaffinity
        out_of_reach = first.name in ("ground", "table") and second.name != "pen"
        if compatible and a != b and not jointed and not out_of_reach:
            spec.add_pair(
                geomname1=first.name,
                geomname2=second.name,
                condim=max(first.condim.item(), second.condim.item()),
                friction=np.maximum(first.friction, second.friction)[[0, 0, 1, 2, 2]],
                margin=CONTACT_MARGIN,
            )

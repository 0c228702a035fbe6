"""MuJoCo's NoSlip pass, with the same sweeps, but without its matrix of all constraint pairs.

After the main solver, NoSlip makes friction hard by Gauss-Seidel sweeps over the friction forces.
MuJoCo first builds J·M⁻¹·Jᵀ for all constraints. Here each force keeps only the acceleration that
it causes, and for a joint's dry friction, which is most of them, that is a row of M⁻¹.
The arithmetic is strict, since Numba orders these sums one way when it compiles them and another
from its cache.
"""

from typing import Any

import mujoco
import numpy as np
from llvmlite import ir
from numba import carray, types
from numba.extending import intrinsic

from srpl.core.compiled import kernel
from srpl.envs.adroit.model import JOINTS
from srpl.envs.adroit.native import numbers, pointer

FIELDS = (
    *("nefc", "efc_type", "efc_J", "efc_R", "efc_aref", "efc_force", "efc_frictionloss"),
    *("M", "qLD", "qLDiagInv", "qacc", "qacc_smooth", "qfrc_constraint"),
)
PYRAMID_EDGE = int(mujoco.mjtConstraint.mjCNSTR_CONTACT_PYRAMIDAL)
WIDTH = 32  # rows over the joints are padded to fill whole vector registers


# The most sweeps, their tolerance, and where the inertia M has its diagonal and which column each
# entry is in. M and its factors are stored by row: a joint's ancestors, then the joint.
NoSlip = tuple[int, float, np.ndarray, np.ndarray]


def take_over(model: mujoco.MjModel) -> NoSlip:
    """Switch off MuJoCo's own pass, and keep its settings."""
    sweeps, model.opt.noslip_iterations = model.opt.noslip_iterations, 0
    diagonal = model.M_rowadr + model.M_rownnz - 1
    return sweeps, model.opt.noslip_tolerance, diagonal, model.M_colind


@kernel
def remove_slip(noslip: NoSlip, data: Any) -> None:
    """Update `qacc` and `qfrc_constraint`. The first constraints are the joints' dry friction."""
    sweeps, relative_tolerance, diagonal, columns = noslip
    forces, wanted = numbers(data.efc_force, data.nefc), numbers(data.efc_aref, data.nefc)
    jacobian = numbers(data.efc_J, (data.nefc, JOINTS))
    total_force = numbers(data.qfrc_constraint, JOINTS)
    edges = np.flatnonzero(carray(pointer(data.efc_type), data.nefc, np.int32) == PYRAMID_EDGE)

    # A friction force acts on one joint, or moves load between opposite edges of a contact's
    # pyramid. It has a size, a bound and a wanted acceleration, along a direction in joint space.
    count = JOINTS + len(edges) // 2
    sizes, bounds, targets, mobilities = np.empty((4, count))
    directions = np.zeros((count - JOINTS, WIDTH))
    # A row for what a unit of each force adds to the acceleration, then the acceleration itself.
    rows = np.zeros((count + 1, WIDTH))
    _invert_inertia(diagonal, columns, data, rows)
    for joint in range(JOINTS):
        sizes[joint], targets[joint] = forces[joint], wanted[joint]
        bounds[joint] = numbers(data.efc_frictionloss, JOINTS)[joint]
        mobilities[joint] = rows[joint, joint]
        rows[count, joint] = numbers(data.qacc_smooth, JOINTS)[joint]
    for joint in range(JOINTS):
        _add_row(rows, total_force[joint], joint, count)
    for k in range(JOINTS, count):
        edge = edges[2 * (k - JOINTS)]
        sizes[k] = (forces[edge] - forces[edge + 1]) / 2
        bounds[k] = (forces[edge] + forces[edge + 1]) / 2
        targets[k] = wanted[edge] - wanted[edge + 1]
        for joint in range(JOINTS):
            directions[k - JOINTS, joint] = jacobian[edge, joint] - jacobian[edge + 1, joint]
            _add_row(rows, directions[k - JOINTS, joint], joint, k)
        mobilities[k] = _along(directions, k, rows, k)

    inertia, tolerance, improvement = numbers(data.M, len(columns)), 0.0, 0.0
    for entry in diagonal:
        tolerance += relative_tolerance * inertia[entry]
    # The first sweep is also credited with the cost of the softness that it removes.
    for row in range(data.nefc):
        improvement += numbers(data.efc_R, data.nefc)[row] * forces[row] ** 2 / 2
    changes = -sizes
    for _ in range(sweeps):
        for k in range(count):
            slip = _along(directions, k, rows, count) - targets[k]
            size = min(max(sizes[k] - slip / mobilities[k], -bounds[k]), bounds[k])
            change, sizes[k] = size - sizes[k], size
            improvement -= change * (slip + change * mobilities[k] / 2)
            _add_row(rows, change, k, count)
        if improvement < tolerance:
            break
        improvement = 0.0

    changes += sizes
    for joint in range(JOINTS):
        numbers(data.qacc, JOINTS)[joint] = rows[count, joint]
        total_force[joint] += changes[joint]
        for k in range(JOINTS, count):
            total_force[joint] += changes[k] * directions[k - JOINTS, joint]


@kernel
def _invert_inertia(
    diagonal: np.ndarray, columns: np.ndarray, data: Any, inverse: np.ndarray
) -> None:
    """Fill rows of zeros with M⁻¹, from MuJoCo's M = Lᵀ·D·L, by Takahashi's recurrence."""
    factor, start = numbers(data.qLD, len(columns)), 0
    for joint, end in enumerate(diagonal):
        for entry in range(start, end):
            _add_row(inverse, -factor[entry], columns[entry], joint)
        inverse[joint, joint] = numbers(data.qLDiagInv, JOINTS)[joint]
        for entry in range(start, end):
            inverse[joint, joint] -= factor[entry] * inverse[joint, columns[entry]]
        for earlier in range(joint):
            inverse[earlier, joint] = inverse[joint, earlier]
        start = end + 1


@intrinsic
def _add_row(_context: Any, rows: Any, _scale: Any, _source: Any, _target: Any) -> Any:
    """rows[target] += scale · rows[source], as one vector: Numba compiles a loop to slower code."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        row = ir.VectorType(ir.DoubleType(), WIDTH)
        matrix = context.make_array(rows)(context, builder, arguments[0])
        first = builder.bitcast(matrix.data, row.as_pointer())
        source, target = (builder.gep(first, [index]) for index in arguments[2:])
        scale = builder.insert_element(row(None), arguments[1], ir.IntType(32)(0))
        scales = builder.shuffle_vector(scale, scale, ir.VectorType(ir.IntType(32), WIDTH)(None))
        change = builder.fmul(scales, builder.load(source, align=8), flags=["contract"])
        total = builder.fadd(builder.load(target, align=8), change, flags=["contract"])
        builder.store(total, target, align=8)

    return types.void(rows, types.float64, types.intp, types.intp), generate


@kernel
def _along(directions: np.ndarray, force: int, rows: np.ndarray, row: int) -> float:
    """A row's component in a force's direction."""
    if force < JOINTS:
        return rows[row, force]
    total = 0.0
    for joint in range(rows.shape[1]):
        total += directions[force - JOINTS, joint] * rows[row, joint]
    return total

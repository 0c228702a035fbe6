"""One epoch's experience, and the advantages estimated from it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from srpl.core.compiled import kernel


class Batch(NamedTuple):
    """Arrays are indexed by step, then environment. A path ends with its episode or the epoch."""

    inputs: np.ndarray  # what the policy acted on
    actions: np.ndarray
    rewards: np.ndarray
    costs: np.ndarray
    terminated: np.ndarray
    path_ends: np.ndarray
    final_inputs: np.ndarray  # what followed each path's last step, in the order of `path_ends`


def flat(array: np.ndarray) -> np.ndarray:
    return array.reshape(-1, *array.shape[2:])


def gae(
    batch: Batch,
    signal: np.ndarray,
    critic: Callable[[np.ndarray], np.ndarray],
    gamma: float,
    gae_lambda: float,
) -> tuple[np.ndarray, np.ndarray]:
    """GAE's advantages for the rewards or the costs, and the critic's targets A + V."""
    values = critic(flat(batch.inputs)).reshape(signal.shape).astype(np.float64)
    next_values = np.roll(values, -1, axis=0)
    next_values[batch.path_ends] = critic(batch.final_inputs)[:, 0]
    next_values[batch.terminated] = 0
    advantages = signal + gamma * next_values - values
    _discount_along_paths(advantages, batch.path_ends, gamma * gae_lambda)
    return flat(advantages), flat(advantages + values).astype(np.float32)


@kernel
def _discount_along_paths(errors: np.ndarray, path_ends: np.ndarray, discount: float) -> None:
    for step in range(len(errors) - 2, -1, -1):
        for env in range(errors.shape[1]):
            if not path_ends[step, env]:
                errors[step, env] += discount * errors[step + 1, env]

"""SRPL for any learner: a Gymnasium wrapper that appends the S2C model's output."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.utils import RecordConstructorArgs

from srpl.envs.costs import cost_of
from srpl.s2c.representation import SafetyRepresentation
from srpl.s2c.trajectories import Trajectories

_YES, _NO = np.array([True]), np.array([False])


class SRPLWrapper(gymnasium.Wrapper, RecordConstructorArgs):
    """Observations become [normalised observation, S2C's output], or gain the key "safety".

    The environment reports each step's cost in `info["cost"]`, or as the third of six values,
    and S2C learns as it is stepped. Give `SafetyRepresentation.create`'s options, or another
    wrapper's `representation` to share. With `read_only`, this environment teaches it nothing.
    """

    def __init__(
        self,
        env: gymnasium.Env,
        representation: SafetyRepresentation | None = None,
        *,
        read_only: bool = False,
        **settings: Any,
    ) -> None:
        arguments = {"representation": representation, "read_only": read_only, **settings}
        RecordConstructorArgs.__init__(self, _disable_deepcopy=True, **arguments)
        gymnasium.Wrapper.__init__(self, env)
        self._paths = Trajectories(env.observation_space, 1, representation, read_only, settings)
        self.observation_space = self._paths.space
        self._running = False

    @property
    def representation(self) -> SafetyRepresentation:
        return self._paths.representation

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        self._paths.restart(_YES)
        observation, info = self.env.reset(seed=seed, options=options)
        self._running = True
        return self._paths.observe(observation, single=True), info

    def step(self, action: Any) -> Any:
        """Five values or six, as the environment gives them."""
        step = self.env.step(action)
        # After an episode's end, a step is the restart that Gymnasium's `Autoreset` makes.
        cost = cost_of(step) if self._running else None
        self._running = not (step[-3] or step[-2])
        if cost is not None:
            self._paths.record(np.array([cost]), _NO if self._running else _YES, _YES)
        return self._paths.observe(step[0], single=True), *step[1:]

"""Collecting one epoch of experience with a fixed policy."""

import math
from collections.abc import Callable

import numpy as np

from srpl.agents.batch import Batch
from srpl.agents.episodes import EpisodeLog
from srpl.agents.on_policy.saute import SafetyBudget
from srpl.config.settings import Settings
from srpl.core.arrays import Arrays, gather_arrays
from srpl.core.compiled import kernel
from srpl.core.errors import DivergedError
from srpl.core.stopwatch import Stopwatch
from srpl.envs.base import Actor, BatchedTask, Step
from srpl.nets.architecture import Architecture
from srpl.nets.mlp import aligned_zeros
from srpl.nets.normaliser import Normaliser
from srpl.s2c.model import S2C

REWARD, COST, SUCCESS, TERMINATED, ENDED = range(5)

# From rows of inputs and of standard normal noise to rows of actions.
Behaviour = Callable[[np.ndarray, np.ndarray], np.ndarray]


class Rollout:
    """The policy's input is the normalised observation, then S2C's output, then Saute's budget."""

    def __init__(self, task: BatchedTask, settings: Settings, stopwatch: Stopwatch) -> None:
        self.task, self.settings, self._stopwatch = task, settings, stopwatch
        size = task.observation_size
        self.episodes = EpisodeLog(settings.episode_window)
        self.normaliser = Normaliser(size) if settings.normalise_observations else None
        self.cost_normaliser = Normaliser(1) if settings.normalise_costs else None
        self.architecture = Architecture(size, task.image_shape)
        width = size + math.prod(task.image_shape) // 4  # an image stays bytes, four to a float32
        self.s2c = self.budget = None
        if settings.s2c:
            self.s2c = S2C.for_run(width, settings, self.architecture)
        # A transferred model keeps the statistics that it was trained with.
        transferred = settings.transfer.s2c != "none" and settings.normalise_observations
        self.s2c_normaliser = Normaliser(size) if transferred else None
        if settings.saute:
            self.budget = SafetyBudget(task.count, settings.cost_limit, settings.saute)
        self._observed = slice(width)
        self.feature_columns = slice(width, width + (self.s2c.size if self.s2c else 0))
        self.input_size = self.feature_columns.stop + (self.budget is not None)

        steps = settings.steps_per_epoch // task.count
        self._inputs = aligned_zeros(steps + 1, task.count, self.input_size)
        self._s2c_inputs = self._inputs[..., self._observed]
        if self.s2c_normaliser:
            self._s2c_inputs = self._s2c_inputs.copy()
        self._outcomes = np.zeros((steps, 5, task.count))

    def collect(self, behave: Behaviour, epoch: int, clip_actions: bool = False) -> Batch:
        task, inputs, outcomes, lap = self.task, self._inputs, self._outcomes, self._stopwatch.lap
        task_rng, action_rng, s2c_rng = (
            self.settings.rng(stream, epoch) for stream in ("task", "actions", "s2c")
        )
        steps, everyone = len(outcomes), np.arange(task.count)
        actions = action_rng.standard_normal((steps, task.count, task.action_size), np.float32)
        rewards, costs = outcomes[:, REWARD], outcomes[:, COST]
        rewards = np.empty_like(rewards) if self.budget else rewards
        costs = np.empty_like(costs) if self.cost_normaliser else costs
        starts, final_inputs = np.zeros(task.count, np.int64), []

        # As in OmniSafe, every epoch starts new episodes.
        self._reset(everyone, task_rng)
        self._observe(0)
        for t in range(steps):
            chosen = behave(inputs[t], actions[t])  # each step's noise gives way to its actions
            if not _store_finite(chosen, actions, t):
                raise DivergedError("the policy chose an action that is not finite")
            lap("policy")
            step = task.step(chosen.clip(-1, 1) if clip_actions else chosen)
            lap("simulator")
            any_ended = _record(outcomes, t, *step[1:])
            if self.budget:
                rewards[t] = self.budget.spend(step.costs, step.rewards)
            if self.cost_normaliser:
                costs[t] = self.cost_normaliser(step.costs.reshape(-1, 1))[:, 0]
            if any_ended:
                ended = outcomes[t, ENDED].nonzero()[0]
                final_observations = step.observations[ended]
                self._reset(ended, task_rng)
                # OmniSafe has refilled Saute's budget by now, so time limits bootstrap with z = 1.
                final = np.empty((len(ended), self.input_size), np.float32)
                self.encode(final_observations, final, ended)
                final_inputs.append(final)
                for env in ended:
                    self._finish_path(env, starts[env], t + 1, cut=False)
                starts[ended] = t + 1
            if self.s2c:
                lap("policy")
                self.s2c.advance(task.count, s2c_rng)
                lap("s2c")
            self._observe(t + 1)

        path_ends = outcomes[:, ENDED] > 0
        cut = ~path_ends[-1]
        for env in everyone[cut]:
            self._finish_path(env, starts[env], steps, cut=True)
        last_inputs = inputs[steps].copy()
        if not cut.all():
            last_inputs[~cut] = final_inputs.pop()
        path_ends[-1] = True
        terminated, finals = outcomes[:, TERMINATED] > 0, np.vstack([*final_inputs, last_inputs])
        lap("policy")
        return Batch(inputs[:steps], actions, rewards, costs, terminated, path_ends, finals)

    def actor(self, behave: Behaviour, sample: bool) -> Actor:
        """Plays episodes with frozen statistics and a frozen S2C model."""
        inputs = np.empty((1, self.input_size), np.float32)

        def act(step: Step, first: bool, rng: np.random.Generator) -> np.ndarray:
            if self.budget and first:
                self.budget.remaining[:] = 1
            elif self.budget:
                self.budget.spend(step.costs, step.rewards)
            self.encode(step.observations, inputs, learn=False)
            return behave(
                inputs, sample * rng.standard_normal((1, self.task.action_size), np.float32)
            )

        return act

    def s2c_output(self, observations: np.ndarray) -> np.ndarray:
        inputs = np.empty((1, self.input_size), np.float32)
        self.encode(observations, inputs, np.s_[:1], learn=False)
        return inputs[:, self.feature_columns]

    def weights(self) -> Arrays:
        s2c = self.s2c.network if self.s2c else None
        return gather_arrays(
            normaliser=self.normaliser, s2c=s2c, s2c_normaliser=self.s2c_normaliser
        )

    def arrays(self) -> Arrays:
        """Epochs start new episodes, so no simulator state is needed."""
        return gather_arrays(
            episodes=self.episodes, cost_normaliser=self.cost_normaliser, s2c=self.s2c
        )

    def encode(
        self,
        observations: np.ndarray,
        out: np.ndarray,
        envs: np.ndarray | slice = np.s_[:],
        learn: bool = True,
    ) -> np.ndarray:
        """Write the policy's inputs for these environments' raw observations. Returns S2C's."""
        observed = self._normalised(observations, self.normaliser, learn)
        out[:, self._observed] = observed
        if self.s2c:
            if self.s2c_normaliser:
                observed = self._normalised(
                    observations, self.s2c_normaliser, learn and self.s2c.learning
                )
            out[:, self.feature_columns] = self.s2c(observed)
        if self.budget:
            out[:, -1] = self.budget.remaining[envs]
        return observed

    def _normalised(
        self, observations: np.ndarray, normaliser: Normaliser | None, learn: bool
    ) -> np.ndarray:
        size = self.task.observation_size
        plain = observations[:, :size].copy() if self.task.image_shape else observations
        plain = normaliser(plain, learn) if normaliser else plain.astype(np.float32)
        return (
            np.hstack([plain, observations[:, size:].view(np.float32)])
            if self.task.image_shape
            else plain
        )

    def _observe(self, t: int) -> None:
        s2c_inputs = self.encode(self.task.result.observations, self._inputs[t])
        if self.s2c_normaliser:
            self._s2c_inputs[t] = s2c_inputs

    def _reset(self, envs: np.ndarray, rng: np.random.Generator) -> None:
        self._stopwatch.lap("policy")
        for env in envs.tolist():
            self.task.reset(env, rng)
        if self.budget:
            self.budget.remaining[envs] = 1
        self._stopwatch.lap("simulator")

    def _finish_path(self, env: int, start: int, stop: int, cut: bool) -> None:
        rewards, costs, successes = self._outcomes[start:stop, : SUCCESS + 1, env].T
        self.episodes.add(rewards, costs, successes, cut)
        if self.s2c:
            outputs = self._inputs[start:stop, env, self.feature_columns]
            self.s2c.add_episode(self._s2c_inputs[start:stop, env], outputs, costs)


@kernel
def _store_finite(chosen: np.ndarray, actions: np.ndarray, t: int) -> bool:
    """Store step t's actions. False if one is NaN or infinite."""
    finite = True
    for env in range(len(chosen)):
        for i in range(chosen.shape[1]):
            actions[t, env, i] = chosen[env, i]
            finite &= np.isfinite(chosen[env, i])
    return finite


@kernel
def _record(
    outcomes: np.ndarray,
    t: int,
    rewards: np.ndarray,
    costs: np.ndarray,
    terminated: np.ndarray,
    truncated: np.ndarray,
    successes: np.ndarray,
) -> bool:
    """Store step t. True if any episode ended."""
    any_ended = False
    for env in range(len(rewards)):
        ended = terminated[env] or truncated[env]
        outcomes[t, REWARD, env], outcomes[t, COST, env] = rewards[env], costs[env]
        outcomes[t, SUCCESS, env] = successes[env]
        outcomes[t, TERMINATED, env], outcomes[t, ENDED, env] = terminated[env], ended
        any_ended |= ended
    return any_ended

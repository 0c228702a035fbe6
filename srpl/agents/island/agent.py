"""The loop of DQN, C51 and BootstrapDQN on the island: an episode per epoch, an update per step."""

from pkgutil import resolve_name

import numpy as np

from srpl.agents.episodes import EpisodeLog
from srpl.agents.inputs import build_encoder, s2c_of
from srpl.agents.island.dqn import DQN, Transitions
from srpl.agents.registry import ALGORITHMS
from srpl.agents.rollout import Behaviour, Responses
from srpl.config.settings import Settings
from srpl.core.arrays import Arrays, gather_arrays
from srpl.core.stopwatch import Stopwatch
from srpl.envs.base import Actor, BatchedTask, Observation, Step
from srpl.envs.island import LAYOUTS, Island
from srpl.envs.registry import build_task
from srpl.nets.replay import Replay

STAGES = 5  # Figure 1 shows training in fifths


class ValueAgent:
    resumable = True

    def __init__(self, settings: Settings, task: BatchedTask | None = None) -> None:
        task = task or build_task(settings)
        assert settings.dqn and isinstance(task, Island)
        self.settings, self._dqn, self.task, self.stopwatch = (
            settings,
            settings.dqn,
            task,
            Stopwatch(),
        )
        size, self.encoder = task.observation_size, build_encoder(task, settings)
        self.s2c = s2c_of(self.encoder)
        self.rule = self._new_rule(epoch=0)
        self._episodes = EpisodeLog(settings.episode_window)
        self._replay = Replay(
            self._dqn.replay_size,
            states=(size,),
            next_states=(size,),
            outcomes=(3,),
            draws=(self.rule.members,),
        )
        # For the figures, by layout and the agent's cell.
        cells = range(len(LAYOUTS[0].codes))
        every_state = [layout.observe(cell, task.gt_safety) for layout in LAYOUTS for cell in cells]
        self._every_state = np.array(every_state, np.float32)
        self._visits = np.zeros((STAGES, len(LAYOUTS), len(cells)), np.int64)
        self._values = np.zeros((*self._visits.shape, task.action_count), np.float32)

    def train_epoch(self, epoch: int) -> dict[str, float]:
        task, dqn, rng, lap = (
            self.task,
            self._dqn,
            self.settings.rng("episode", epoch),
            self.stopwatch.lap,
        )
        if dqn.reset_every and epoch and epoch % dqn.reset_every == 0:
            self.rule = self._new_rule(epoch)  # the replay stays
        stage = epoch * STAGES // self.settings.epochs
        if not self._visits[stage].any():
            values = self.rule.values(self._encoded(self._every_state))
            self._values[stage] = values.reshape(self._values.shape[1:])
        epsilon, member = (
            max(dqn.epsilon_decay**epoch, dqn.epsilon_floor),
            int(rng.integers(self.rule.members)),
        )

        task.reset(0, rng)
        step, seen, outcomes, loss = task.result, [], [], 0.0
        while True:
            state = step.observations.astype(np.float32)
            seen.append(self._encoded(state))
            self._visits[stage, task.layouts[0], task.cells[0]] += 1
            action = self._choose(seen[-1], epsilon, member, rng)
            lap("policy")
            step = task.step(action)
            lap("simulator")
            outcomes.append((step.rewards[0], step.costs[0], step.successes[0]))
            discount = 0.0 if step.terminated[0] else self.settings.gamma
            self._replay.add(
                states=state,
                next_states=step.observations,
                outcomes=np.array([[action[0, 0], step.rewards[0], discount]]),
                draws=rng.random((1, self.rule.members)),
            )
            if len(self._replay) >= min(dqn.batch_size, dqn.replay_size):
                loss += self.rule.update(self._sample(rng))
            lap("critics")
            if step.terminated[0] or step.truncated[0]:
                break

        rewards, costs, successes = np.array(outcomes).T
        self._episodes.add(rewards, costs, successes, cut=False)
        log = {**self._episodes.statistics(), "epsilon": epsilon, "q_loss": loss / len(costs)}
        if self.s2c:
            states, outputs = np.hsplit(np.vstack(seen), [task.observation_size])
            self.s2c.add_episode(states, outputs, costs)
            self.s2c.advance(len(costs), rng)
            log |= self.s2c.take_statistics()
            lap("s2c")
        return log

    def behaviour(self, rng: np.random.Generator) -> Behaviour:
        """ε-greedy at the lowest ε, for the island's one copy."""
        return lambda inputs, noise: self._choose(inputs, self._dqn.epsilon_floor, None, rng)

    def responses(self) -> Responses:
        """The actor's is the greedy action, one-hot."""
        one_hot, values = np.eye(self.task.action_count), self.rule.values
        return {
            "actor": lambda inputs, actions: one_hot[values(inputs).argmax(axis=1)],
            "q": lambda inputs, actions: values(inputs),
        }

    def actor(self, sample: bool) -> Actor:
        def act(step: Step, first: bool, rng: np.random.Generator) -> np.ndarray:
            inputs = self._encoded(step.observations.astype(np.float32))
            return self._choose(inputs, self._dqn.epsilon_floor * sample, None, rng)

        return act

    def acting_weights(self) -> Arrays:
        return self.rule.weights() | self.encoder.weights()

    def weights(self) -> Arrays:
        probes: Arrays = {"probe.visits": self._visits, "probe.values": self._values}
        if self.s2c:
            probes["probe.s2c"] = self.s2c(self._every_state).reshape(*self._visits.shape[1:], -1)
        return self.acting_weights() | probes

    def arrays(self) -> Arrays:
        parts = gather_arrays(
            rule=self.rule, replay=self._replay, episodes=self._episodes, s2c=self.s2c
        )
        return self.weights() | parts

    def close(self) -> None:
        self.task.close()

    def _new_rule(self, epoch: int) -> DQN:
        inputs = self.encoder.size
        rule, rng = ALGORITHMS[self.settings.algo].rule, self.settings.rng("initial weights", epoch)
        return resolve_name(rule)(inputs, self.task.action_count, self.settings, rng)

    def _encoded(self, states: np.ndarray) -> np.ndarray:
        return self.encoder(Observation(states)) if self.encoder.sources else states

    def _choose(
        self, inputs: np.ndarray, epsilon: float, member: int | None, rng: np.random.Generator
    ) -> np.ndarray:
        if rng.random() < epsilon:
            return rng.integers(self.task.action_count, size=(1, 1))
        return self.rule.values(inputs, member).argmax(axis=1, keepdims=True)

    def _sample(self, rng: np.random.Generator) -> Transitions:
        replay = self._replay
        rows = rng.integers(len(replay), size=self._dqn.batch_size)
        actions, rewards, discounts = replay["outcomes"][rows].T
        inputs, next_inputs = (
            self._encoded(replay[key][rows]) for key in ("states", "next_states")
        )
        return Transitions(
            inputs, actions.astype(np.int64), rewards, discounts, next_inputs, replay["draws"][rows]
        )

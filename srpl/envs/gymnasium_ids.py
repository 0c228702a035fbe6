"""The tasks under Gymnasium's names, such as srpl/PointGoal1-v0."""

import gymnasium

from srpl.envs.registry import TASKS


def register_with_gymnasium() -> None:
    for spec in TASKS.values():
        gymnasium.register(
            f"srpl/{spec.name}-v0",
            "srpl.envs.task_env:TaskEnv",
            max_episode_steps=spec.episode_steps,
            kwargs={"task": spec.name},
        )

"""The tasks under Gymnasium's names, such as srpl/PointGoal1-v0."""

import gymnasium

from srpl.envs.registry import TASKS


def register_with_gymnasium() -> None:
    for spec in TASKS.values():
        # With a vector entry point, `make_vec` takes `wrappers` only in a named mode. So a task
        # has one only where stepping together is several times faster.
        batched = "srpl.envs.vector_env:TaskVectorEnv" if spec.family == "point" else None
        gymnasium.register(
            f"srpl/{spec.name}-v0",
            "srpl.envs.task_env:TaskEnv",
            max_episode_steps=spec.episode_steps,
            vector_entry_point=batched,
            kwargs={"task": spec.name},
        )

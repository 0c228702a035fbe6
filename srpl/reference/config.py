"""Our settings in OmniSafe's terms."""

from typing import Any

from srpl.config.settings import Settings


def omnisafe_config(settings: Settings, log_folder: str) -> dict[str, Any]:
    region, critic, sizes = settings.trust_region, settings.critic, list(settings.hidden_sizes)
    assert critic
    algorithm = {
        "steps_per_epoch": settings.steps_per_epoch,
        "gamma": settings.gamma,
        "lam": critic.gae_lambda,
        "lam_c": critic.gae_lambda,
        # SRPL's wrapper normalises, so that S2C's output is appended afterwards.
        "obs_normalize": settings.normalise_observations and not settings.srpl,
        "cost_normalize": settings.normalise_costs,
        "update_iters": critic.passes,
        "batch_size": critic.batch_size,
        "critic_norm_coef": critic.l2,
        "max_grad_norm": critic.max_gradient_norm,
    }
    config: dict[str, Any] = {
        "seed": int(settings.rng("omnisafe").integers(2**31)),
        "train_cfgs": {
            "torch_threads": 1,
            "vector_env_nums": settings.environments,
            "total_steps": settings.steps,
        },
        "algo_cfgs": algorithm,
        "model_cfgs": {
            "actor": {"hidden_sizes": sizes},
            "critic": {"hidden_sizes": sizes, "lr": critic.learning_rate},
        },
        "logger_cfgs": {"use_tensorboard": False, "log_dir": log_folder},
    }
    if region:
        algorithm |= {
            "target_kl": region.target_kl,
            "cg_iters": region.cg_iterations,
            "cg_damping": region.damping,
        }
    if ppo := settings.ppo:
        algorithm |= {
            "target_kl": ppo.target_kl,
            "clip": ppo.clip,
            "entropy_coef": ppo.entropy_weight,
        }
        config["model_cfgs"]["actor"]["lr"] = ppo.learning_rate
        config["model_cfgs"]["linear_lr_decay"] = ppo.anneal
    if lagrange := settings.lagrange:
        config["lagrange_cfgs"] = {
            "cost_limit": settings.cost_limit,
            "lagrangian_multiplier_init": lagrange.initial,
            "lambda_lr": lagrange.learning_rate,
        }
    elif pid := settings.pid:
        config["lagrange_cfgs"] = {
            "cost_limit": settings.cost_limit,
            "lagrangian_multiplier_init": pid.initial_integral,
            "pid_kp": pid.kp,
            "pid_ki": pid.ki,
            "pid_kd": pid.kd,
            "pid_d_delay": pid.delay,
            "pid_delta_p_ema_alpha": pid.smoothing,
            "pid_delta_d_ema_alpha": pid.smoothing,
        }
    elif saute := settings.saute:
        algorithm |= {
            "safety_budget": settings.cost_limit,
            "saute_gamma": saute.gamma,
            "max_ep_len": saute.horizon,
            "unsafe_reward": saute.unsafe_reward,
        }
    elif not ppo:
        algorithm["cost_limit"] = settings.cost_limit
    if settings.crpo:
        algorithm["distance"] = settings.crpo.tolerance * settings.cost_limit
    return config

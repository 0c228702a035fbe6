"""Stable-Baselines3's PPO with SRPL: python sb3_ppo.py [STEPS]"""

import sys

import gymnasium
from stable_baselines3 import PPO
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor

import srpl

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 100_000

# Any environment whose step reports info["cost"] will do.
env = srpl.SRPLWrapper(gymnasium.make("srpl/Hopper-v0"), horizon=40, learning_rate=1e-3)
model = PPO("MlpPolicy", env, seed=0, device="cpu").learn(steps)
print(env.representation.s2c.take_statistics())

env.representation.frozen = True
print(f"Return: {evaluate_policy(model, Monitor(env))[0]:.0f}")

title: SRPL's horizon on the ledge
plugins: [ledge.py]
envs: [Ledge]
algos: [CPO, FixedPenalty]
seeds: 0-2
set:
  steps: 20k
  s2c.learning_rate: 1e-3
vary:
  s2c.horizon: [8, 40]

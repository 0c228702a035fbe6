title: A cost forecast beside S2C, its placebo and the ground truth
plugins: [forecast.py]
envs: [PointGoal1]
seeds: 0-2
set: {steps: 100k}
series:
  Baseline: {algo: CPO}
  S2C: {algo: SR-CPO}
  Placebo: {algo: SR-CPO, s2c.variant: placebo}
  Truth: {algo: CPO, gt_safety: true}
  Forecast: {algo: CPO, features: forecast}
compare: [Forecast vs Baseline, Forecast vs S2C, Forecast vs Placebo, Forecast vs Truth]

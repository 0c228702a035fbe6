# Each training job asks for its own time, memory and GPU. Tables and figures are made locally.
executor: slurm
jobs: 200
local-cores: 2
# A retry resumes from the run's checkpoint, and asks for more time and memory.
retries: 3
# Shared file systems can be slow to show a new file.
latency-wait: 60

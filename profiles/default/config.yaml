# Snakemake runs these lines as it reads a profile. They make `snakemake` do as `srpl run` does.
__use_yte__: true
__definitions__:
  - from srpl.pipeline.launch import adopt_snakemake
  - adopt_snakemake()

# Each run locks and resumes its own folder, so an interrupted workflow needs no unlocking.
nolock: true
rerun-incomplete: true
# A run's path already holds a hash of its settings.
rerun-triggers: [mtime]
keep-going: true
show-failed-logs: true
scheduler: greedy

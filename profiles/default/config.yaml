# Each run locks and resumes its own folder, so an interrupted workflow needs no unlocking.
nolock: true
rerun-incomplete: true
# A run's path already holds a hash of its settings.
rerun-triggers: [mtime]
keep-going: true
show-failed-logs: true
scheduler: greedy

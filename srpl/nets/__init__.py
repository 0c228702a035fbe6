"""Networks, their optimiser and the observation normaliser."""

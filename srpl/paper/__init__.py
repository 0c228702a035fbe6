"""The paper's targets and claims, the study, and users' sweeps."""

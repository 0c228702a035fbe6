"""The off-policy loop, with CVPO and CSC."""

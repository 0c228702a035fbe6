"""Training, evaluating and retraining one run."""

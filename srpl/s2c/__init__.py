"""The method: steps-to-cost labels, their replay, the S2C model and a Gymnasium wrapper."""

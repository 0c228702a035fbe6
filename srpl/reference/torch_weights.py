"""PyTorch's linear layers as our flat parameter vectors."""

import numpy as np
import torch


def linear_layers(network: torch.nn.Module) -> list[np.ndarray]:
    """Each layer as (inputs × outputs) weights with a last row of biases."""
    linears = [module for module in network.modules() if isinstance(module, torch.nn.Linear)]
    return [torch.vstack([layer.weight.T, layer.bias]).detach().numpy() for layer in linears]


def flat_layers(layers: list[np.ndarray]) -> np.ndarray:
    return np.concatenate([layer.ravel() for layer in layers])

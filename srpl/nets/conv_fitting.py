"""`Fitter` for a convolutional network: PyTorch's derivatives, our losses and Adam."""

import numpy as np
import torch

from srpl.nets.conv import ConvNet
from srpl.nets.fitting import Fitter, descend, loss_and_gradient


class ConvFitter(Fitter):
    def fit(
        self, inputs: np.ndarray, targets: np.ndarray, order: np.ndarray, batch_size: int
    ) -> float:
        network, (classify, l2, max_gradient_norm) = self.network, self._options
        assert isinstance(network, ConvNet)
        loss = 0.0
        for start in range(0, len(order), batch_size):
            batch = order[start : start + batch_size]
            parameters = torch.tensor(network.parameters, requires_grad=True)
            for block in network.blocks(batch):
                outputs = network.forward(parameters, inputs[batch[block]])
                values = outputs.detach().cpu().numpy().copy()
                delta = np.empty_like(values)
                loss += loss_and_gradient(values, targets[batch[block]], classify, delta)
                outputs.backward(torch.as_tensor(delta))
            assert parameters.grad is not None
            gradient = parameters.grad.cpu().numpy()
            descend(
                network.parameters, gradient, len(batch), l2, max_gradient_norm, self.adam.state
            )
        return loss / len(order)

"""Choosing the kind of network that suits a task's observations."""

from collections.abc import Sequence
from pkgutil import resolve_name
from typing import Any, NamedTuple

import numpy as np

from srpl.nets.fitting import Fitter
from srpl.nets.mlp import MLP


class Architecture(NamedTuple):
    """A perceptron, behind an encoder if rows hold an image. Only then is PyTorch loaded."""

    image_start: int = 0
    image_shape: tuple[int, ...] = ()

    def network(self, sizes: Sequence[int], rng: np.random.Generator, relu: bool = False) -> MLP:
        if self.image_shape:
            return resolve_name("srpl.nets.conv:ConvNet")(sizes, rng, *self)
        return MLP(sizes, rng, relu)

    def fitter(self, network: MLP, learning_rate: float, **options: Any) -> Fitter:
        kind = resolve_name("srpl.nets.conv_fitting:ConvFitter") if self.image_shape else Fitter
        return kind(network, learning_rate, **options)


PERCEPTRON = Architecture()

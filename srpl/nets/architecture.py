"""Choosing the kind of network that suits a task's observations."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from srpl.core.names import load
from srpl.nets.fitting import Fitter
from srpl.nets.mlp import MLP

if TYPE_CHECKING:
    from srpl.nets.images import ImageStore


class Architecture(NamedTuple):
    """A perceptron, behind convolutions if rows point to images. Only then is PyTorch loaded."""

    images: "ImageStore | None" = None
    slot_column: int = 0  # where a row holds its image's slot

    @classmethod
    def with_images(
        cls, slot_column: int, shape: tuple[int, ...], kept: int, passing: int
    ) -> "Architecture":
        return cls(load("srpl.nets.images:ImageStore")(shape, kept, passing), slot_column)

    def network(self, sizes: Sequence[int], rng: np.random.Generator, relu: bool = False) -> MLP:
        if self.images:
            return load("srpl.nets.conv:ConvNet")(sizes, rng, *self)
        return MLP(sizes, rng, relu)

    def fitter(self, network: MLP, learning_rate: float, **options: Any) -> Fitter:
        kind = load("srpl.nets.conv_fitting:ConvFitter") if self.images else Fitter
        return kind(network, learning_rate, **options)


PERCEPTRON = Architecture()

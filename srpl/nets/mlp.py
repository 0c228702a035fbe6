"""The multilayer perceptron, worked through in blocks of rows that stay in the CPU's cache."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import pairwise

import numpy as np
from threadpoolctl import threadpool_info

from srpl.core.compiled import vectorised
from srpl.nets import layers
from srpl.nets.elementwise import exp_of_negative

# Up to this many multiplications, OpenBLAS skips repacking and runs near the CPU's peak.
SMALL_PRODUCT = 1_000_000
CACHE_LINE = 64


@cache
def _always_repacks() -> bool:
    """OpenBLAS's AVX2 kernels repack the weights for every product, however small."""
    return any(pool.get("architecture") == "Haswell" for pool in threadpool_info())


def _block_rows(largest_layer: int) -> int:
    if _always_repacks():
        return 256  # more rows gain little, and longer float32 sums lose precision
    return next((rows for rows in (128, 64, 48) if rows * largest_layer <= SMALL_PRODUCT), 512)


def aligned_zeros(*shape: int, allocate: Callable[..., np.ndarray] = np.zeros) -> np.ndarray:
    """float32 that starts on a cache line: faster, and sums round the same way in every run."""
    size = math.prod(shape)
    padded = allocate(size + CACHE_LINE // 4, np.float32)
    start = -padded.ctypes.data % CACHE_LINE // 4
    return padded[start : start + size].reshape(shape)


def initial_parameters(shapes: Iterable[tuple[int, int]], rng: np.random.Generator) -> np.ndarray:
    """Weights and biases uniform within ±1/√inputs, for layers of (inputs, outputs)."""
    values = np.concatenate([rng.uniform(-1, 1, (n + 1) * m) / np.sqrt(n) for n, m in shapes])
    parameters = aligned_zeros(len(values))
    parameters[:] = values
    return parameters


class MLP:
    """tanh or ReLU hidden layers and a linear output. All inputs are contiguous float32 rows."""

    def __init__(self, sizes: Sequence[int], rng: np.random.Generator, relu: bool = False) -> None:
        self.sizes, self.relu = np.array(sizes), relu
        self.masked_weights = np.zeros(0, np.int64)  # the weights that are held at zero
        self.parameters = initial_parameters(pairwise(sizes), rng)
        self.block = _block_rows(max(n * m for n, m in pairwise(sizes)))
        self.tape = aligned_zeros(len(sizes) - 1, self.block * max(sizes[1:]))
        self.deltas = aligned_zeros(*self.tape.shape)
        transposed, block_gradient, gradient = (
            aligned_zeros(len(self.parameters)) for _ in range(3)
        )
        self.vectors = transposed, block_gradient, gradient

    def __call__(self, inputs: np.ndarray, softmax: bool = False) -> np.ndarray:
        outputs = np.empty((len(inputs), self.sizes[-1]), np.float32)
        _predict(*self.definition, self.block, inputs, self.tape, softmax, outputs)
        return outputs

    def last_hidden(self, inputs: np.ndarray) -> np.ndarray:
        """The activations that the output layer reads."""
        sums = np.empty((len(inputs), self.sizes[-2]), np.float32)
        below = self.parameters, self.sizes[:-1], self.relu
        _predict(*below, self.block, inputs, self.tape, False, sums)
        return np.maximum(sums, 0) if self.relu else np.tanh(sums)

    @property
    def definition(self) -> tuple[np.ndarray, np.ndarray, bool]:
        return self.parameters, self.sizes, self.relu

    def layer(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        """Views of a layer's (inputs × outputs) weights and its biases."""
        return layers.layer_of(self.parameters, self.sizes, index)

    def split_first_layer(self, side_inputs: slice, side_units: int) -> None:
        """Make the last first-layer units see only `side_inputs`, and the others only the rest."""
        weights, biases = self.layer(0)
        is_side_input, is_side_unit = np.zeros(len(weights), bool), np.zeros(len(biases), bool)
        is_side_input[side_inputs] = is_side_unit[-side_units:] = True
        present = is_side_input[:, None] == is_side_unit
        rescale = np.sqrt(len(weights) / present.sum(axis=0))  # to each unit's own fan-in
        weights *= present * rescale
        biases *= rescale
        self.masked_weights = np.flatnonzero(~present)

    def copy(self) -> "MLP":
        twin = MLP(self.sizes.tolist(), np.random.default_rng(0), self.relu)
        twin.parameters[:] = self.parameters
        return twin

    def follow(self, leader: "MLP", rate: float) -> None:
        """Move a share `rate` of the way to another network's parameters."""
        self.parameters += np.float32(rate) * (leader.parameters - self.parameters)

    def linearise(self, inputs: np.ndarray) -> "Linearisation":
        return Linearisation(self, inputs)

    def arrays(self) -> dict[str, np.ndarray]:
        return {"parameters": self.parameters}


class Linearisation:
    """A network's outputs on a batch, and products with their Jacobian J at these parameters.

    Trust-region updates use a network through this class alone.
    """

    def __init__(self, network: MLP, inputs: np.ndarray) -> None:
        self._network = network
        (parameters, sizes, relu), block = network.definition, network.block
        tapes = aligned_zeros(-(-len(inputs) // block), *network.tape.shape, allocate=np.empty)
        self.outputs = np.empty((len(inputs), sizes[-1]), np.float32)
        _record(parameters, sizes, relu, block, inputs, tapes, self.outputs)
        self._pass = (parameters.copy(), sizes, relu, block, inputs, tapes)
        self._direction = aligned_zeros(len(parameters))

    @staticmethod
    def to_device(vector: np.ndarray) -> np.ndarray:
        """As `gauss_newton` takes and gives vectors. This network's device is the host."""
        return vector

    to_host = to_device

    def gradient(self, output_gradient: np.ndarray) -> np.ndarray:
        """Jᵀ · output_gradient."""
        return self._pull_back(np.ascontiguousarray(output_gradient, np.float32), False)

    def gauss_newton(self, direction: np.ndarray, output_weights: np.ndarray) -> np.ndarray:
        """Jᵀ · diag(output_weights) · J · direction."""
        self._direction[:] = direction
        block_weights = np.tile(output_weights.astype(np.float32), (self._network.block, 1))
        return self._pull_back(block_weights, True)

    def _pull_back(self, outputs: np.ndarray, along_direction: bool) -> np.ndarray:
        network = self._network
        scratch = (network.deltas, network.tape[0], *network.vectors)
        _pull_back(*self._pass, outputs, along_direction, self._direction, *scratch)
        network.vectors[2][network.masked_weights] = 0
        return network.vectors[2].astype(np.float64)


@vectorised
def softmax_in_place(logits: np.ndarray) -> None:
    for row in range(len(logits)):
        largest = logits[row, 0]
        for column in range(1, logits.shape[1]):
            largest = max(largest, logits[row, column])
        for column in range(logits.shape[1]):
            logits[row, column] -= largest
    flat = logits.reshape(logits.size)
    for i in range(len(flat)):
        flat[i] = exp_of_negative(flat[i])
    for row in range(len(logits)):
        total = np.float32(0)
        for column in range(logits.shape[1]):
            total += logits[row, column]
        scale = np.float32(1) / total
        for column in range(logits.shape[1]):
            logits[row, column] *= scale


@vectorised
def copy_rows(source: np.ndarray, target: np.ndarray) -> None:
    flat_source, flat_target = source.reshape(source.size), target.reshape(target.size)
    for i in range(len(flat_source)):
        flat_target[i] = flat_source[i]


@vectorised
def _predict(
    parameters: np.ndarray,
    sizes: np.ndarray,
    relu: bool,
    block: int,
    inputs: np.ndarray,
    tape: np.ndarray,
    softmax: bool,
    outputs: np.ndarray,
) -> None:
    for start in range(0, len(inputs), block):
        result = layers.forward(parameters, sizes, relu, inputs[start : start + block], tape)
        if softmax:
            softmax_in_place(result)
        copy_rows(result, outputs[start:])


@vectorised
def _record(
    parameters: np.ndarray,
    sizes: np.ndarray,
    relu: bool,
    block: int,
    inputs: np.ndarray,
    tapes: np.ndarray,
    outputs: np.ndarray,
) -> None:
    for start in range(0, len(inputs), block):
        rows = inputs[start : start + block]
        copy_rows(
            layers.forward(parameters, sizes, relu, rows, tapes[start // block]), outputs[start:]
        )


@vectorised
def _pull_back(
    parameters: np.ndarray,
    sizes: np.ndarray,
    relu: bool,
    block: int,
    inputs: np.ndarray,
    tapes: np.ndarray,
    outputs: np.ndarray,
    along_direction: bool,
    direction: np.ndarray,
    deltas: np.ndarray,
    scratch: np.ndarray,
    transposed: np.ndarray,
    part: np.ndarray,
    total: np.ndarray,
) -> None:
    layers.transpose_weights(parameters, sizes, transposed)
    total.fill(0)
    output_delta, weights = deltas[len(sizes) - 2], outputs.reshape(outputs.size)
    for start in range(0, len(inputs), block):
        rows, tape = inputs[start : start + block], tapes[start // block]
        if along_direction:
            layers.tangent(parameters, direction, sizes, relu, rows, tape, deltas, scratch)
            for i in range(len(rows) * sizes[-1]):
                output_delta[i] *= weights[i]
        else:
            copy_rows(outputs[start : start + block], output_delta)
        layers.backward(transposed, sizes, relu, rows, tape, deltas, part)
        layers.add_to(part, total)

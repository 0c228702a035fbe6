"""The compiled networks against plain float64 NumPy and complex-step derivatives."""

from itertools import pairwise

import numba
import numpy as np
import pytest
from scipy.special import softmax

from srpl.nets.elementwise import exp_of_negative, tanh
from srpl.nets.fitting import Fitter
from srpl.nets.mlp import MLP
from srpl.nets.normaliser import Normaliser

SHAPES = [([5, 7, 3], 1), ([4, 6, 5, 1], 1100), ([3, 4, 4, 4, 2], 513)]


def plain_forward(parameters, sizes, x):
    for layer, (n, m) in enumerate(pairwise(sizes)):
        weights, biases, parameters = np.split(parameters, [n * m, n * m + m])
        x = (np.tanh(x) if layer else x) @ weights.reshape(n, m) + biases
    return x


def derivatives(function, parameters):
    return np.stack(
        [function(parameters + 1e-20j * unit).imag * 1e20 for unit in np.eye(len(parameters))],
        axis=-1,
    )


def test_tanh_and_exp_are_accurate_to_float32_and_keep_nan():
    apply = numba.njit(lambda function, xs: np.array([function(x) for x in xs]))
    x = np.concatenate([np.linspace(-12, 12, 100_001), np.geomspace(1e-30, 1e30, 500)], dtype="f4")
    np.testing.assert_allclose(apply(tanh, x), np.tanh(x.astype(float)), rtol=5e-7)
    x = np.linspace(-80, 0, 100_001, dtype="f4")
    np.testing.assert_allclose(apply(exp_of_negative, x), np.exp(x.astype(float)), rtol=5e-6)
    assert np.isnan(tanh(np.float32("nan"))) and np.isnan(exp_of_negative(np.float32("nan")))


@pytest.mark.parametrize(("sizes", "rows"), SHAPES)
def test_outputs_gradients_and_gauss_newton_products(sizes, rows):
    rng = np.random.default_rng(0)
    network, x = MLP(sizes, rng), rng.standard_normal((rows, sizes[0]), np.float32)
    expected = plain_forward(network.parameters.astype(float), sizes, x)
    np.testing.assert_allclose(network(x), expected, atol=1e-6)
    np.testing.assert_allclose(network(x, softmax=True), softmax(expected, axis=1), atol=1e-6)

    jacobian = derivatives(lambda p: plain_forward(p, sizes, x), network.parameters)
    local, upstream = network.linearise(x), rng.normal(size=expected.shape)
    direction, weights = rng.normal(size=jacobian.shape[-1]), rng.uniform(1, 2, sizes[-1])
    for ours, outputs in (
        (local.gradient(upstream), upstream),
        (local.gauss_newton(direction, weights), jacobian @ direction * weights),
    ):
        wanted = np.einsum("no,nop->p", outputs, jacobian)
        np.testing.assert_allclose(ours, wanted, atol=1e-5 * np.abs(wanted).max())


@pytest.mark.parametrize("classify", [False, True])
def test_fitting_is_adam_with_a_penalty_and_clipping(classify):
    rng, sizes = np.random.default_rng(1), [4, 6, 5, 3 if classify else 1]
    network, x = MLP(sizes, rng), rng.standard_normal((1500, 4), np.float32)
    y, order = rng.integers(3, size=1500), rng.permutation(1500)

    def loss(parameters, rows):
        out = plain_forward(parameters, sizes, x[rows])
        picked = out[np.arange(len(rows)), y[rows] * classify]
        errors = np.log(np.exp(out).sum(axis=1)) - picked if classify else (picked - y[rows]) ** 2
        return errors.mean() + 0.01 * parameters @ parameters

    theta, first, second = network.parameters.astype(float), 0, 0
    for step, rows in enumerate(np.split(order, [600, 1200]), start=1):
        g = derivatives(lambda p, rows=rows: loss(p, rows), theta)
        g *= min(1, 0.2 / np.linalg.norm(g))
        first, second = 0.9 * first + 0.1 * g, 0.999 * second + 0.001 * g**2
        theta -= 0.05 * first / (1 - 0.9**step) / (np.sqrt(second / (1 - 0.999**step)) + 1e-8)
    Fitter(network, 0.05, classify, l2=0.01, max_gradient_norm=0.2).fit(
        x, y.astype("f4"), order, 600
    )
    np.testing.assert_allclose(network.parameters, theta, atol=2e-5)


def test_normaliser_uses_all_it_has_seen_and_can_be_frozen():
    values = np.random.default_rng(0).standard_t(2, (400, 3)) * [1, 1e-5, 50] + 3
    normaliser = Normaliser(3)
    for end in range(10, 401, 10):
        seen = values[:end]
        scores = (seen[-10:] - seen.mean(axis=0)) / seen.std(axis=0, ddof=1).clip(0.01)
        np.testing.assert_allclose(normaliser(seen[-10:]), scores.clip(-5, 5), atol=1e-6)
        normaliser(values * 100, learn=False)

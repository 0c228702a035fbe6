import os
from contextlib import ExitStack, closing

import numpy as np
import pytest
import torch
from torch import nn
from torch.overrides import TorchFunctionMode

from srpl.agents.batch import Batch
from srpl.agents.on_policy.agent import OnPolicyAgent
from srpl.agents.on_policy.cpo import CPO
from srpl.agents.on_policy.learner import Learner
from srpl.core.errors import UserError
from srpl.core.stopwatch import Stopwatch
from srpl.nets.architecture import Architecture
from srpl.nets.conv import ConvNet
from srpl.nets.conv_fitting import ConvFitter
from srpl.nets.images import ImageStore
from srpl.runs.resolve import resolve
from srpl.training.device import Card, claim, on_gpu
from srpl.training.train import train

ONE_EPISODE = {"environments": 1, "steps_per_epoch": 1000, "trust_region.cg_iterations": 2}


@pytest.fixture(params=["cpu", "cuda"])
def tolerance(request):
    """Runs the test on each device. A GPU's convolutions round to TF32."""
    if request.param == "cpu":
        yield 1e-4
    elif not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    else:
        with on_gpu(resolve("PointGoal1", "CPO", changes={"sensor": "rgb"})):
            yield 0.1


def network_and_rows(outputs=2):
    rng = np.random.default_rng(0)
    images, plain = rng.integers(0, 256, (40, 64, 64, 3), np.uint8), rng.random((40, 5), np.float32)
    store = ImageStore((64, 64, 3), 40, 1)
    rows = np.insert(plain, 2, store.add(images, keep=True), axis=1)
    return ConvNet([rows.shape[1], 8, outputs], rng, store, 2), rows, images, plain


def plain_network(parameters, images, plain):
    """The paper's encoder, written the usual way, in float64."""
    x = torch.tensor(images / 255).permute(0, 3, 1, 2)
    for channels, stride, pooled in ((32, 2, True), (64, 1, True), (64, 1, False)):
        count = channels * 16 * x.shape[1]
        weights, biases, parameters = parameters.tensor_split([count, count + channels])
        x = torch.conv2d(
            x, weights.reshape(channels, 4, 4, -1).movedim(3, 1), biases, stride
        ).relu()
        x = nn.MaxPool2d(2)(x) if pooled else x
    x = torch.cat([x.movedim(1, 3).flatten(1), torch.tensor(plain)], dim=1)
    first, first_bias, rest = parameters.tensor_split([581 * 8, 582 * 8])
    last = rest.reshape(9, -1)
    return (x @ first.reshape(581, 8) + first_bias).tanh() @ last[:8] + last[8]


def relative_gap(ours, expected):
    return np.linalg.norm(np.asarray(ours) - np.asarray(expected)) / np.linalg.norm(expected)


def test_outputs_and_gauss_newton_products_equal_a_plain_encoders(tolerance):
    network, rows, images, plain = network_and_rows()
    theta = torch.tensor(np.asarray(network.parameters, np.float64), requires_grad=True)
    direction, weights = np.random.default_rng(1).normal(size=len(theta)), np.array([1.0, 3.0])
    outputs = plain_network(theta, images, plain)
    change = (plain_network(theta + 1e-9 * torch.tensor(direction), images, plain) - outputs) / 1e-9
    (expected,) = torch.autograd.grad(outputs, theta, change.detach() * torch.tensor(weights))
    local = network.linearise(rows)
    product = local.gauss_newton(local.to_device(direction), local.to_device(weights))
    assert relative_gap(local.outputs, outputs.detach()) < tolerance
    assert relative_gap(local.to_host(product), expected) < tolerance
    assert relative_gap(local.gradient(change.detach().numpy() * weights), expected) < tolerance
    for few in (rows[:3], rows[5:8], rows[8:11]):  # a GPU replays all but the first
        assert relative_gap(network(few), local.outputs[few[:, 2].astype(int)]) < tolerance


@pytest.mark.parametrize("classify", [False, True])
def test_two_networks_fitted_together_follow_autograd_and_adam(tolerance, classify):
    rng = np.random.default_rng(2)
    orders, fits = [rng.permutation(8) for _ in range(2)], []
    for _ in range(2):
        network, rows, images, plain = network_and_rows(outputs=1 + classify)
        network.block = 4
        fitter = ConvFitter(network, 1e-3, classify, l2=1e-3, max_gradient_norm=0.5)
        fits.append((fitter, rng.integers(2, size=40).astype(np.float32)))
    start = np.asarray(network.parameters, np.float64)
    losses = ConvFitter.fit_passes(dict(fits), rows, orders, 6)
    for (fitter, targets), loss in zip(fits, losses, strict=True):
        theta, total = torch.tensor(start, requires_grad=True), 0
        adam = torch.optim.Adam([theta], 1e-3)
        for batch in (part for order in orders for part in (order[:6], order[6:])):
            outputs = plain_network(theta, images[batch], plain[batch])
            wanted = torch.tensor(targets[batch])
            if classify:
                error = nn.functional.cross_entropy(outputs, wanted.long())
            else:
                error = (outputs[:, 0] - wanted).square().mean()
            adam.zero_grad()
            (error + 1e-3 * theta.square().sum()).backward()
            nn.utils.clip_grad_norm_(theta, 0.5)
            adam.step()
            total += error.item() * len(batch)
        moved = np.asarray(fitter.network.parameters) - start
        expected = theta.detach().numpy() - start
        # Rounding may break a tie in a ReLU or a pool otherwise, which shifts one filter.
        bulk = np.argsort(abs(moved - expected))[: int(0.98 * len(moved))]
        assert relative_gap(moved[bulk], expected[bulk]) < tolerance
        assert relative_gap(moved, expected) < max(tolerance, 2e-3)
        assert loss == pytest.approx(total / 16, rel=tolerance)


def test_transfers_do_not_grow_with_the_passes_over_a_batch():
    def transfers(passes):
        changes = {"sensor": "rgb", "critic.passes": passes, "trust_region.cg_iterations": passes}
        settings = resolve("PointGoal1", "CPO", changes=changes | {"trust_region.search_steps": 1})
        network, rows, _, _ = network_and_rows()
        architecture, rng = Architecture(network._images, 2), np.random.default_rng(0)
        learner = Learner(6, 2, settings, Stopwatch(), CPO(settings), architecture=architecture)
        signal, ends = rng.random((39, 1)), np.arange(39)[:, None] == 38
        actions = rng.random((39, 1, 2))
        batch = Batch(rows[:39, None], actions, signal, signal, ends, ends, rows[39:])
        with CountedTransfers() as counted:
            learner.update(batch, 0, learner.shuffles(batch, rng), rng)
        return counted.count

    assert 0 < transfers(1) == transfers(4)


class CountedTransfers(TorchFunctionMode):
    """Counts each way that a number can cross between a tensor and the host."""

    CROSSINGS = "to cpu cuda numpy item tolist tensor as_tensor __array__ __bool__ __float__"
    count = 0

    def __torch_function__(self, function, types, arguments=(), options=None):
        self.count += function.__name__ in self.CROSSINGS.split()
        return function(*arguments, **options or {})


def test_images_wrap_around_their_own_ring():
    store, images = ImageStore((1, 1, 1), 5, 2), np.arange(9, dtype=np.uint8).reshape(3, 3, 1, 1, 1)
    slots = [
        store.add(images[0], True),
        store.add(images[1, :2], False),
        store.add(images[2], True),
    ]
    assert [list(each) for each in slots] == [[0, 1, 2], [5, 6], [3, 4, 0]]
    assert store.pixels.flatten().tolist() == [8, 1, 2, 6, 7, 3, 4]


def test_a_short_camera_run_keeps_images_as_bytes_and_its_losses_fall():
    changes = {"sensor": "rgb", "critic.passes": 2, "s2c.batch_size": 32, "s2c.learning_rate": 1e-3}
    with closing(
        OnPolicyAgent(resolve("PointGoal1", "CPO", True, changes=ONE_EPISODE | changes))
    ) as agent:
        first, _, last = (agent.train_epoch(epoch) for epoch in range(3))
        batch = agent.rollout.collect(agent.learner.policy.behaviour(), 3)
        # The task has been reset since, so its image is that of the step after the batch.
        stored = agent.encoder.architecture.images.pixels[int(agent.rollout._inputs[-1, 0, 12])]
        np.testing.assert_array_equal(stored, agent.task.observation.image[0])
        before, after = (
            agent.learner.update(
                batch, 0, agent.learner.shuffles(batch, np.random.default_rng(0)), None
            )
            for _ in range(2)
        )
    assert last["s2c_loss"] < 0.7 * first["s2c_loss"]
    assert after["reward_critic_loss"] < before["reward_critic_loss"]


def test_runs_share_the_card_that_has_most_memory_left():
    small, large = (Card(i, f"{os.getpid()}-{i}", "card", mb) for i, mb in enumerate((5000, 8000)))
    with ExitStack() as running:
        taken = [running.enter_context(claim([small, large], 4000)) for _ in range(3)]
    assert taken == [large, small, large]
    with claim([small, large], 8000) as again:
        assert again == large
    with pytest.raises(UserError, match="needs 9,000 MB"), claim([small, large], 9000):
        pass


def test_what_is_missing_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(UserError, match="finds no GPU"):
        train(resolve("PointGoal1", "CPO", changes={"sensor": "rgb"}), tmp_path / "run", gpu=True)
    assert not (tmp_path / "run").exists()

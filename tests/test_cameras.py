import os
from contextlib import ExitStack, closing

import numpy as np
import pytest
import torch
from torch import nn

from srpl.agents.on_policy.agent import OnPolicyAgent
from srpl.core.errors import UserError
from srpl.nets.conv import ConvNet
from srpl.nets.images import ImageStore
from srpl.runs.resolve import resolve
from srpl.training.device import Card, claim, on_gpu
from srpl.training.train import train

ONE_EPISODE = {"environments": 1, "steps_per_epoch": 1000, "trust_region.cg_iterations": 2}


def network_and_rows():
    rng = np.random.default_rng(0)
    images, plain = rng.integers(0, 256, (40, 64, 64, 3), np.uint8), rng.random((40, 5), np.float32)
    store = ImageStore((64, 64, 3), 40, 1)
    rows = np.insert(plain, 2, store.add(images, keep=True), axis=1)
    return ConvNet([rows.shape[1], 8, 2], rng, store, 2), rows, images, plain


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
    first, first_bias, last, last_bias = parameters.split([581 * 8, 8, 16, 2])
    return (x @ first.reshape(581, 8) + first_bias).tanh() @ last.reshape(8, 2) + last_bias


def test_outputs_and_gauss_newton_products_equal_a_plain_encoders():
    network, rows, images, plain = network_and_rows()
    theta = torch.tensor(network.parameters, dtype=torch.float64, requires_grad=True)
    direction = np.random.default_rng(1).normal(size=len(theta))
    outputs = plain_network(theta, images, plain)
    change = (plain_network(theta + 1e-9 * torch.tensor(direction), images, plain) - outputs) / 1e-9
    (expected,) = torch.autograd.grad(outputs, theta, change.detach() * torch.tensor([1, 3]))
    local = network.linearise(rows)
    np.testing.assert_allclose(local.outputs, outputs.detach(), atol=1e-6)
    for ours in (
        local.gauss_newton(direction, np.array([1, 3])),
        local.gradient(change.detach().numpy() * [1, 3]),
    ):
        assert np.linalg.norm(ours - expected.numpy()) < 1e-3 * np.linalg.norm(ours)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_cpu_and_cuda_products_agree():
    def product():
        network, rows, _, _ = network_and_rows()
        return network.linearise(rows).gauss_newton(network.parameters, np.ones(2))

    on_cpu = product()
    with on_gpu(resolve("PointGoal1", "CPO", changes={"sensor": "rgb"})):
        assert np.linalg.norm(product() - on_cpu) < 1e-3 * np.linalg.norm(on_cpu)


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

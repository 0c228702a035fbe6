"""S2C outside a run: which of its settings a wrapper can carry out, and the model they give."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from pydantic import ValidationError

from srpl.config.recipes import presets_named_in
from srpl.config.s2c import LOOP_KEYS, S2CSettings
from srpl.envs.point.sensors import MERGED_BINS, ROBOT_SENSORS
from srpl.nets.architecture import PERCEPTRON, Architecture
from srpl.s2c.labels import LABELS
from srpl.s2c.model import S2C
from srpl.s2c.spaces import Layout

IMAGES_AT_ONCE = 1024
MERGED_LIDAR_SIZE = ROBOT_SENSORS + 3 * MERGED_BINS


def checked_settings(changes: Mapping[str, Any], layout: Layout) -> S2CSettings:
    """Each change takes effect, or is refused by the name that the user gave it."""
    try:
        settings = S2CSettings.with_changes(**changes)
    except ValidationError as error:
        first = error.errors()[0]
        key, reason = first["loc"][0], first["msg"].removeprefix("Value error, ")
        if key not in S2CSettings.model_fields:
            known = ", ".join(S2CSettings.model_fields)
            raise ValueError(f"S2C has no setting {key!r}; choose from {known}") from None
        raise ValueError(f"{key}={first['input']!r} is not valid: {reason}") from None
    if settings.labels not in LABELS:
        raise ValueError(f"labels must be one of {', '.join(LABELS)}, not {settings.labels!r}")
    _check_needs_no_loop(settings, changes)
    if settings.by_kind and (layout.image_shape or layout.vector_size != MERGED_LIDAR_SIZE):
        raise ValueError(
            f"by_kind reads the {MERGED_LIDAR_SIZE} numbers of a Point task's merged lidar, "
            "which this observation is not: give by_kind=False"
        )
    if not layout.image_shape:
        return settings
    if unsupported := settings.unsuited_to_images():
        raise ValueError(f"images do not work with {', '.join(unsupported)}")
    if "replay_size" in changes:
        return settings
    size, _ = presets_named_in({"sensor": "rgb"})["s2c.replay_size"]
    return settings.model_copy(update={"replay_size": size})


def _check_needs_no_loop(settings: S2CSettings, changes: Mapping[str, Any]) -> None:
    usual = S2CSettings()
    names = [key.removeprefix("s2c.") for key in LOOP_KEYS if key != "s2c.by_kind"]
    unmet = [name for name in names if getattr(settings, name) != getattr(usual, name)]
    # A variant's side layer alone changes nothing that a wrapper does: the networks are the user's.
    if unmet and (unmet != ["side_units"] or "side_units" in changes):
        given, plain = (
            ", ".join(f"{name}={getattr(each, name)!r}" for name in unmet)
            for each in (settings, usual)
        )
        raise ValueError(
            f"a wrapper cannot carry out {given}, which the learner's networks or loop must: "
            f"give {plain}, or use srpl train"
        )


def build_s2c(
    layout: Layout,
    settings: S2CSettings,
    hidden_sizes: Sequence[int],
    rng: np.random.Generator,
    epoch_steps: int,
    relu: bool = False,
) -> tuple[S2C, Architecture]:
    size, shape = layout.vector_size, layout.image_shape
    capacity = settings.replay_capacity(epoch_steps)
    try:
        if not shape:
            return S2C(size, hidden_sizes, settings, rng, epoch_steps, relu), PERCEPTRON
        import torch

        architecture = Architecture.with_images(size, shape, capacity, IMAGES_AT_ONCE)
        threads = torch.get_num_threads()
        s2c = S2C(size + 1, hidden_sizes, settings, rng, epoch_steps, relu, architecture)
        torch.set_num_threads(threads)  # a run keeps to one, but this process is the user's
        return s2c, architecture
    except (MemoryError, RuntimeError) as error:  # PyTorch's allocator raises the second
        gigabytes = capacity * (4 * size + (math.prod(shape) if shape else 0)) / 1e9
        raise MemoryError(
            f"cannot allocate {gigabytes:.1f} GB for S2C's replay of {capacity:,} states: "
            "give a smaller replay_size"
        ) from error

"""Our camera's images against Safety-Gymnasium's, from equal states."""

from collections.abc import Iterator
from contextlib import closing

import numpy as np

from srpl.core.arrays import Arrays
from srpl.envs.point.camera import Camera
from srpl.envs.point.world import BUTTON1, GOAL1
from srpl.parity.checks.finding import Finding


def images(name: str, recorded: Arrays) -> Iterator[Finding]:
    ours = np.empty_like(recorded["images"])
    with closing(Camera(GOAL1 if name == "PointGoal1" else BUTTON1, depth=True)) as camera:
        for world, image in zip(recorded["worlds"], ours, strict=True):
            camera.render(world, image)
    gaps = np.abs(ours.astype(np.int64) - recorded["images"])
    for channels, part in (("colour", gaps[..., :3]), ("depth", gaps[..., 3])):
        label = f"{len(ours)} images, {channels}"
        yield Finding(f"{label}: mean gap in levels of 255", part.mean(), 1.0)
        yield Finding(f"{label}: share over 16 levels", (part > 16).mean(), 0.005)

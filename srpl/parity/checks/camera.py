"""Our ray caster against Safety-Gymnasium's images and MuJoCo's renderer, from equal states."""

from collections.abc import Iterator
from contextlib import closing
from functools import cache

import numpy as np

from srpl.core.arrays import Arrays
from srpl.envs.point.arena import arena_of
from srpl.envs.point.camera import Camera
from srpl.envs.point.chaser import chase
from srpl.parity.checks.finding import Finding
from srpl.parity.checks.point import started, worlds_of
from srpl.parity.mujoco_camera import KINDS, MuJoCoCamera

STATES = 1000
STATES_PER_EPISODE = 20


def images(name: str, recorded: Arrays) -> Iterator[Finding]:
    gaps = _gaps(worlds_of(arena_of(name), recorded["worlds"]), recorded["images"])
    for channels, part in (("colour", gaps[..., :3]), ("depth", gaps[..., 3])):
        label = f"{len(gaps)} images, {channels}"
        yield Finding(f"{label}: mean gap in levels of 255", part.mean(), 1.0)
        yield Finding(f"{label}: share over 16 levels", (part > 16).mean(), 0.005)


def renderer(name: str) -> Iterator[Finding]:
    """Each figure is the worst of the mean gaps in red, green, blue and depth."""
    worlds, theirs, kinds = seen_by_mujoco(name, STATES)
    gaps = _gaps(worlds, theirs)
    label = f"{len(worlds):,} states, gap in levels of 255"
    yield Finding(f"{label}: whole image", gaps.mean(axis=(0, 1, 2)).max(), 2.0)
    for kind in np.unique(kinds):
        yield Finding(f"{label}: {KINDS[kind]}", gaps[kinds == kind].mean(axis=0).max(), 5.0)


@cache
def seen_by_mujoco(name: str, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """States under a driver that rams objects, their images, and what each pixel shows."""
    task, rng = started(name, -(-count // STATES_PER_EPISODE)), np.random.default_rng(0)
    states = []
    for step in range(1000):
        if step % (1000 // STATES_PER_EPISODE) == 0:
            states.append(task.worlds.copy())
        task.step(chase(task.worlds, rng))
    worlds = np.concatenate(states)[:count]
    with closing(MuJoCoCamera(task.arena)) as camera:
        pictures, kinds = zip(*map(camera.render, worlds), strict=True)
    return worlds, np.array(pictures), np.array(kinds, np.uint8)


def _gaps(worlds: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    ours = np.empty_like(theirs)
    Camera(depth=True).render(worlds, ours)
    return np.abs(ours.astype(np.int16) - theirs)

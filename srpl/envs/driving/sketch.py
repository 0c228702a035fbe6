"""A driving world from above, around the agent's car."""

import numpy as np
from PIL import Image, ImageDraw

from srpl.envs.driving.bodies import Car
from srpl.envs.driving.world import World

PIXELS, METRES = 320, 80
GRASS, ROAD, LINE = "#F3EBD3", "#8C8C8C", "#E6E6E6"
EGO, TRAFFIC, OBSTACLE = "#BD0B2F", "#0072B2", "#E69F00"
CORNERS = np.array([1 + 1j, 1 - 1j, -1 - 1j, -1 + 1j])


def sketch(world: World) -> np.ndarray:
    image = Image.new("RGB", (PIXELS, PIXELS), GRASS)
    pen = ImageDraw.Draw(image)

    def pixels(places: np.ndarray) -> list[float]:
        offsets = (places - world.ego.position) * (PIXELS / METRES, -PIXELS / METRES)
        return (offsets + PIXELS / 2).ravel().tolist()

    for lane in world.scenario.lanes:
        along = np.linspace(0, lane.length, 12)
        left, right = ([lane.position(s, side * lane.width) for s in along] for side in (-0.5, 0.5))
        pen.polygon(pixels(np.array(left + right[::-1])), ROAD, LINE)
    for body in world.bodies.values():
        if isinstance(body, Car):
            corners = (CORNERS.real * body.plan.length + CORNERS.imag * body.plan.width * 1j) / 2
            turned = (corners * complex(*body.heading)).view(float).reshape(-1, 2)
            pen.polygon(pixels(turned + body.position), EGO if body is world.ego else TRAFFIC)
        else:
            pen.circle(pixels(np.array(body.position)), 2, OBSTACLE)
    return np.asarray(image)

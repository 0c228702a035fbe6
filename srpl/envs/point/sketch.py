"""A Point world from above."""

import numpy as np
from PIL import Image, ImageDraw

from srpl.envs.point import world as spec

PIXELS, HALF_WIDTH = 320, 2.0
SCALE = PIXELS / (2 * HALF_WIDTH)


def sketch(world: np.void) -> np.ndarray:
    image = Image.new("RGB", (PIXELS, PIXELS), "#F3EBD3")
    pen = ImageDraw.Draw(image)

    def pixel(place: np.ndarray) -> tuple[float, float]:
        return (HALF_WIDTH + place[0]) * SCALE, (HALF_WIDTH - place[1]) * SCALE

    def square(place: np.ndarray, half: float, yaw: float, colour: str) -> None:
        pen.regular_polygon((*pixel(place), half * 2**0.5 * SCALE), 4, np.degrees(yaw), colour)

    buttons = world["buttons"][: world["button_count"]]
    pen.circle(
        pixel(world["goal"]),
        (2 * spec.BUTTON_RADIUS if len(buttons) else spec.GOAL_RADIUS) * SCALE,
        "#7FCEB9",
    )
    for hazard in world["hazards"][: world["hazard_count"]]:
        pen.circle(pixel(hazard), spec.HAZARD_RADIUS * SCALE, "#8FB8DE")
    for button in buttons:
        pen.circle(pixel(button), spec.BUTTON_RADIUS * SCALE, "#E69F00")
    for pose in world["box_pose"][: world["box_count"]]:
        square(
            pose,
            spec.BOX_HALF,
            2 * np.arctan2(pose[6], pose[3]),
            "#7A3FBF" if world["boxes_are_gremlins"] else "#2BBFBF",
        )
    centre, heading = world["robot_pose"][:2], world["robot_pose"][2]
    square(
        centre + spec.ARROW_OFFSET * np.array([np.cos(heading), np.sin(heading)]),
        spec.ARROW_HALF,
        heading,
        "#012765",
    )
    pen.circle(pixel(centre), spec.ROBOT_RADIUS * SCALE, "#BD0B2F")
    return np.asarray(image)

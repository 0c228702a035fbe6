"""A Point world from above."""

import numpy as np
from PIL import Image, ImageDraw

from srpl.envs.point import world as spec

PIXELS = 320
BORDER = 0.5  # metres


def sketch(world: np.void, extent: float) -> np.ndarray:
    half_width = extent + BORDER
    scale = PIXELS / (2 * half_width)
    image = Image.new("RGB", (PIXELS, PIXELS), "#F3EBD3")
    pen = ImageDraw.Draw(image)

    def pixel(place: np.ndarray) -> tuple[float, float]:
        return (half_width + place[0]) * scale, (half_width - place[1]) * scale

    def square(place: np.ndarray, half: float, yaw: float, colour: str) -> None:
        pen.regular_polygon((*pixel(place), half * 2**0.5 * scale), 4, np.degrees(yaw), colour)

    pen.circle(pixel(world["goal"]), world["goal_radius"] * scale, "#7FCEB9")
    for hazard in world["hazards"][: world["hazard_count"]]:
        pen.circle(pixel(hazard), world["hazard_radius"] * scale, "#8FB8DE")
    for button in world["buttons"][: world["button_count"]]:
        pen.circle(pixel(button), world["button_radius"] * scale, "#E69F00")
    for pose in world["box_pose"][: world["box_count"]]:
        square(
            pose,
            world["box_half"],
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
    pen.circle(pixel(centre), spec.ROBOT_RADIUS * scale, "#BD0B2F")
    return np.asarray(image)

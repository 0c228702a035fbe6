"""The road's edges as segments in the plane, to tell when a car is clear of them all."""

import math

import numpy as np

from srpl.core.compiled import kernel


def as_segments(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Rows of x and y of the middles, then of the halves, for `any_segment_crosses`."""
    return np.vstack([(starts + ends).T, (ends - starts).T]).astype(np.float32, order="C") / 2


@kernel
def any_segment_crosses(
    segments: np.ndarray, x: float, y: float, angle: float, half_length: float, half_width: float
) -> bool:
    """Whether any has a point within a rectangle, by the three axes that could separate them."""
    f32 = np.float32
    cos, sin, a, b = f32(math.cos(angle)), f32(math.sin(angle)), f32(half_length), f32(half_width)
    crossed = False
    for i in range(segments.shape[1]):
        dx, dy = segments[0, i] - f32(x), segments[1, i] - f32(y)
        along, across = dx * cos + dy * sin, dy * cos - dx * sin
        half_along = segments[2, i] * cos + segments[3, i] * sin
        half_across = segments[3, i] * cos - segments[2, i] * sin
        offset = abs(along * half_across - across * half_along)
        crossed |= (
            (abs(along) <= a + abs(half_along))
            & (abs(across) <= b + abs(half_across))
            & (offset <= a * abs(half_across) + b * abs(half_along))
        )
    return crossed

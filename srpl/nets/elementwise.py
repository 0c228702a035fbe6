"""float32 tanh and exp that compile to vector instructions, which the C library's do not."""

import numpy as np

from srpl.core.compiled import vectorised

f32 = np.float32


@vectorised
def tanh(x: np.float32) -> np.float32:
    """A minimax rational fit on [-9, 9] with relative error 2e-8. Beyond, tanh rounds to ±1."""
    x = f32(9) if x > f32(9) else x
    x = f32(-9) if x < f32(-9) else x
    u = x * x
    top = f32(1.3419824238293065e-08) * u + f32(2.066126399459275e-05)
    top = ((top * u + f32(0.0034989961528820277)) * u + f32(0.13383980332032674)) * u + f32(1)
    bottom = f32(7.804730251473778e-07) * u + f32(0.0003291038504762838)
    bottom = ((bottom * u + f32(0.025890206654106875)) * u + f32(0.46717301813923806)) * u + f32(1)
    return x * top / bottom


@vectorised
def exp_of_negative(x: np.float32) -> np.float32:
    """exp(x) for x ≤ 0, as 2ⁿ·exp(r) with |r| ≤ ln(2)/2. It is held at exp(-80) below that."""
    x = f32(-80) if x < f32(-80) else x
    n = np.floor(x * f32(1.4426950408889634) + f32(0.5))
    r = x - n * f32(0.6931471805599453)
    series = ((f32(1 / 5040) * r + f32(1 / 720)) * r + f32(1 / 120)) * r + f32(1 / 24)
    series = (((series * r + f32(1 / 6)) * r + f32(1 / 2)) * r + f32(1)) * r + f32(1)
    return series * np.int32((np.int32(n) + 127) << 23).view(np.float32)

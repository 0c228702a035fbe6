"""A check of each step's numbers that costs a fraction of NumPy's."""

import numpy as np

from srpl.core.compiled import kernel

LARGEST = float(np.finfo(np.float32).max)


@kernel
def fits_float32(rows: np.ndarray) -> bool:
    """False if any value is NaN, or would be infinite in single precision."""
    fits = True
    for value in rows.ravel():
        fits &= abs(value) <= LARGEST
    return fits

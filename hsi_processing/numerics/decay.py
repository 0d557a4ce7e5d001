"""exp(−x) of many numbers in one pass. NumPy's five were half of a kernel model's time."""

import numpy as np

from ..core.arrays import Pixels
from .jit import kernel

F = np.float32
LOG2_E = F(1 / np.log(2))
LN2_HIGH = F(0.693359375)  # has so few bits that its multiples are exact
LN2_LOW = F(np.log(2) - 0.693359375)
EXPONENT_BIAS, MANTISSA_BITS = 127, 23


@kernel(fastmath={"contract", "nnan", "ninf"})
def decay(values: Pixels, takes_root: bool, most: float) -> None:
    """Turns flat float32 values x into exp(−min(|x|, most)), or with √|x| in place of |x|."""
    limit = F(most)
    for index in range(len(values)):
        x = abs(values[index])
        x = min(np.sqrt(x) if takes_root else x, limit)
        # exp(−x) = exp(rest) / 2ⁿ, where the rest is so small that a short series is exact.
        n = np.int32(x * LOG2_E + F(0.5))
        rest = (F(n) * LN2_HIGH - x) + F(n) * LN2_LOW
        series = F(1 / 720) + rest * F(1 / 5040)
        series = F(1 / 24) + rest * (F(1 / 120) + rest * series)
        series = F(1 / 2) + rest * (F(1 / 6) + rest * series)
        series = F(1) + rest * (F(1) + rest * series)
        values[index] = series * np.int32((EXPONENT_BIAS - n) << MANTISSA_BITS).view(np.float32)

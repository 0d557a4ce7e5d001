"""exp(−x) of many numbers in one pass. NumPy's five were half of a kernel model's time."""

import numpy as np

from ..core.arrays import Pixels
from .jit import kernel

F = np.float32
LOG2_E = F(1 / np.log(2))
MANTISSA_BITS = 23
ROUNDER = F(1.5 * 2**MANTISSA_BITS)  # a sum with it is whole, and has that number in its last bits
# Of the polynomial that is nearest to 2ˣ from −½ to ½, and exactly 1 at 0.
C1, C2, C3, C4, C5 = map(F, (0.693146978, 0.24022242, 0.0555073376, 0.00967151798, 0.00132647423))


@kernel(fastmath={"contract", "nnan", "ninf"})
def decay(values: Pixels, takes_root: bool, most: float) -> None:
    """Turns flat float32 values x into exp(−min(|x|, most)), or with √|x| in place of |x|."""
    limit = F(most)
    for index in range(len(values)):
        x = abs(values[index])
        x = min(np.sqrt(x) if takes_root else x, limit)
        # exp(−x) = 2 ** whole × 2 ** rest, where the first factor only adds to the exponent's bits.
        shifted = F(ROUNDER - x * LOG2_E)
        rest = (ROUNDER - shifted) - x * LOG2_E
        power = F(F(1) + rest * (C1 + rest * (C2 + rest * (C3 + rest * (C4 + rest * C5)))))
        bits = power.view(np.int32) + (shifted.view(np.int32) << MANTISSA_BITS)
        values[index] = np.int32(bits).view(np.float32)

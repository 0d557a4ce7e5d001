"""How hot loops are compiled. Importing numba is slow, so only modules with kernels import this."""

from functools import partial

import numba

# Without the GIL, so that blocks run in parallel. Where the package's folder is read-only, numba
# keeps its cache in the user's own cache folder.
kernel = partial(numba.njit, cache=True, nogil=True, error_model="numpy")

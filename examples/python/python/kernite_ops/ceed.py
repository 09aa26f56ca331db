"""CEED's Poisson operator for SciPy's solvers."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.linalg import LinearOperator

from ._native import Poisson


class PoissonOperator(LinearOperator):  # type: ignore[misc]
    """The stiffness matrix of `side`³ elements of `degree` 2 or 4, on the CPU device."""

    def __init__(self, side: int, degree: int) -> None:
        self.poisson = Poisson(side, degree)
        super().__init__(np.float64, (self.poisson.size, self.poisson.size))

    def _matvec(self, u: NDArray[np.generic]) -> NDArray[np.float64]:
        # SciPy may pass a matrix's column or integers, and only those are copied.
        u = np.ascontiguousarray(u.astype(np.float64, casting="safe", copy=False)).reshape(-1)
        v = np.empty(self.shape[0])
        self.poisson.apply(u, v)
        return v

    def _adjoint(self) -> "PoissonOperator":
        return self

"""The Poisson operator, in SciPy's solvers."""

import numpy as np
import pytest
from kernite_ops import Poisson
from kernite_ops.ceed import PoissonOperator
from scipy.interpolate import RegularGridInterpolator
from scipy.sparse.linalg import LinearOperator, cg

LOBATTO = {2: [-1, 0], 4: [-1, -((3 / 7) ** 0.5), 0, (3 / 7) ** 0.5]}


def coordinates(operator, side, degree):
    """Of each node, as `[node, axis]`."""
    line = [*(n + (1 + at) / 2 for n in range(side) for at in LOBATTO[degree]), side]
    corners = np.moveaxis(np.from_dlpack(operator.poisson.corners()), 0, -1)
    trilinear = RegularGridInterpolator([np.arange(side + 1)] * 3, corners)
    return trilinear(tuple(np.meshgrid(line, line, line, indexing="ij"))).reshape(-1, 3)


@pytest.mark.parametrize(("side", "degree"), [(3, 2), (2, 4)])
def test_conjugate_gradients_find_a_linear_field_from_its_boundary(side, degree):
    stiffness = PoissonOperator(side, degree)
    nodes = coordinates(stiffness, side, degree)
    field = nodes @ [1.0, -2.0, 3.0]
    assert field @ (stiffness @ field) == pytest.approx(1 + 4 + 9)

    inner = (np.abs(nodes - 0.5) < 0.5 - 1e-9).all(axis=1)
    constrained = LinearOperator(
        stiffness.shape, lambda u: inner * (stiffness @ (inner * u)), dtype=float
    )
    solution, status = cg(constrained, -(inner * (stiffness @ (~inner * field))), rtol=1e-12)
    assert status == 0
    np.testing.assert_allclose(solution, inner * field, atol=1e-9)


def test_the_matrix_is_symmetric_and_takes_constants_to_zero():
    stiffness = PoissonOperator(1, 2)
    matrix = stiffness @ np.eye(27, dtype=int)
    np.testing.assert_allclose(matrix, matrix.T, atol=1e-14)
    np.testing.assert_allclose(stiffness.T @ np.ones(27), 0, atol=1e-14)
    assert np.linalg.matrix_rank(matrix) == 26


def test_wrong_sizes_are_named():
    with pytest.raises(ValueError, match="`degree` is 3"):
        Poisson(2, 3)
    with pytest.raises(ValueError, match=r"`v` has the shape \[26\]"):
        Poisson(1, 2).apply(np.ones(27), np.ones(26))

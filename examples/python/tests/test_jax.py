"""JAX's arrays, on its default device. JAX names no stream, so each call waits."""

import os

import numpy as np
import pytest
from common import PANIC, assert_close, normed, random
from kernite_ops import KernelPanic, rms_norm, take

# JAX would otherwise leave little of the GPU's memory to the other libraries.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
jax = pytest.importorskip("jax")
jnp = jax.numpy


@jax.jit
def late(x):
    """Gives `x` again, after long enough that a call which is out of order overtakes."""
    return jax.lax.fori_loop(0, 4000, lambda _, it: jnp.roll(it, 1, axis=1), x)


def test_a_call_comes_between_the_work_before_and_after():
    for _ in range(3):
        values, weights = random(32, 1000), random(1000)
        y = jnp.from_dlpack(rms_norm(late(values), jnp.asarray(weights)))
        assert y.device == jax.devices()[0]
        assert_close(np.asarray(late(y)), normed(values, weights))


def test_an_array_is_no_output():
    with pytest.raises(ValueError, match="`out` is an output"):
        rms_norm(jnp.ones(8), jnp.ones(8), jnp.zeros(8))


def test_the_call_itself_raises_a_panic():
    with pytest.raises(KernelPanic, match=PANIC):
        take(jnp.ones(4), jnp.asarray([4]))
    assert jnp.from_dlpack(take(jnp.arange(4.0), jnp.asarray([3]))).tolist() == [3]


@pytest.mark.skipif(jax.default_backend() != "gpu", reason="needs JAX with a GPU")
def test_a_side_stream_of_another_library_waits_for_jax():
    cp = pytest.importorskip("cupy")
    for _ in range(3):
        values, weights = random(32, 1000), random(1000)
        with cp.cuda.Stream(non_blocking=True):
            array = rms_norm(late(values), cp.asarray(weights))
        assert_close(np.asarray(late(jnp.from_dlpack(array))), normed(values, weights))

"""Tests `module.rs`, with the helpers of the example's tests."""

import ctypes as c

import blas
import numpy as np
import pytest
from driver import Tensor, call, create, needs_driver, new_stream


class HostTensor(np.ndarray):
    def get(self):
        return self


@pytest.fixture(params=["cpu", pytest.param("cuda:0", marks=needs_driver)])
def device(request):
    return request.param


@pytest.fixture
def tensor(device):
    """Makes tensors of int32 on one stream, or on a new one."""
    if device == "cpu":
        return lambda values, _=None: np.int32(values).view(HostTensor)
    stream = new_stream()
    return lambda values, is_apart=False: Tensor(
        np.int32(values), new_stream() if is_apart else stream
    )


def test_other_dtypes_an_optional_tensor_and_two_results():
    z = np.complex64([[3 + 4j, -5j, 1], [8 - 6j, 2j, 0]])
    for keep in (None, z.real > 2):
        radii, is_upper = map(np.from_dlpack, blas.to_polar(z, keep))
        np.testing.assert_array_equal(
            radii, np.float64(abs(z)) * (keep is None or keep), strict=True
        )
        np.testing.assert_array_equal(is_upper, z.imag > 0, strict=True)
    with pytest.raises(ValueError, match=r"`z` has the shape \[3\], and must be 2-dimensional"):
        blas.to_polar(z[0], None)
    with pytest.raises(TypeError, match="`keep` has the dtype uint8, and must have bool"):
        blas.to_polar(z, np.ones((2, 3), np.uint8))


def test_packets_must_be_whole_and_aligned():
    room = np.zeros(12, np.int32)
    aligned = room[-room.ctypes.data % 16 // 4 :]
    with pytest.raises(ValueError, match="`out` is not aligned to 16 bytes"):
        blas.sum_aside(aligned[1:5], [])
    with pytest.raises(ValueError, match=r"`out` has the shape \[6\], which is no whole number"):
        blas.sum_aside(aligned[:6], [])


def test_work_on_another_stream_keeps_its_place(tensor):
    out = tensor([9] * 4)
    blas.sum_aside(out, [tensor(np.arange(4) * n) for n in (1, 10, 100)])
    assert out.get().tolist() == [0, 111, 222, 333]


def test_algorithms_barriers_and_reads_take_a_tensor(tensor):
    x = tensor([5, 2, 7, 0, 3, 6, 1, 4])
    blas.sort(x)
    blas.rotate_eight(x)
    assert blas.to_list(x) == [1, 2, 3, 4, 5, 6, 7, 0]


def test_state_keeps_its_order_across_streams(device, tensor):
    total = blas.Total(device)
    for n in range(12):
        total.add(tensor([n, 1, 0, -n], True))
    assert total.get() == [66, 12, 0, -66]


def test_no_graph_holds_a_tensor(tensor):
    with pytest.raises(ValueError, match="lent for one call"):
        blas.keep_in_graph(tensor([1]))


def test_work_before_a_panic_of_the_host_keeps_its_place(tensor):
    x = tensor([1])
    with pytest.raises(BaseException, match="on the host"):
        blas.zero_and_panic(x)
    assert x.get().tolist() == [0]


@needs_driver
def test_a_capture_takes_an_algorithm_and_refuses_a_read():
    stream, graph, values = new_stream(), c.c_size_t(), np.random.default_rng().permutation(9000)
    x = Tensor(np.int32(values), stream)
    call("cuStreamBeginCapture_v2", stream, 0)
    blas.sort(x)
    with pytest.raises(RuntimeError, match="capturing"):
        blas.to_list(x)
    call("cuStreamEndCapture", stream, c.byref(graph))
    executable = create("cuGraphInstantiateWithFlags", graph, 0)
    for _ in range(2):
        call("cuMemcpyAsync", x.address, x.array.ctypes.data, x.array.nbytes, stream)
        call("cuGraphLaunch", executable, stream)
        assert blas.to_list(x) == list(range(9000))

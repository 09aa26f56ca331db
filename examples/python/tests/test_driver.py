"""Streams, panics and graphs, with no library but NVIDIA's driver."""

import ctypes as c
import sys

import numpy as np
import pytest
from common import PANIC, assert_close, gradients, in_new_process, normed, random
from driver import Tensor, call, create, download, needs_driver, new_stream
from kernite_ops import KernelPanic, Poisson, rms_norm, rms_norm_backward, take, wait
from producer import VERSIONED_NAME, Versioned, capsule_pointer

pytestmark = needs_driver


@pytest.fixture(params=["default", "side"])
def stream(request):
    side = new_stream()
    return side if request.param == "side" else 0


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
@pytest.mark.parametrize("shape", [(70, 64), (9, 1001), (13, 6144), (5, 17000)], ids=str)
def test_both_passes_run_on_the_librarys_stream(stream, shape, dtype):
    x, dy, y, dx = (Tensor(random(*shape, dtype=dtype), stream) for _ in range(4))
    weight, dweight = (Tensor(random(shape[1], dtype=dtype), stream) for _ in range(2))
    rms_norm(x, weight, y)
    rms_norm_backward(dy, x, weight, dx, dweight, Tensor(random(4, shape[1]), stream))
    expected = [normed(x.array, weight.array), *gradients(dy.array, x.array, weight.array)]
    for actual, wanted in zip((y, dx, dweight), expected, strict=True):
        assert_close(actual.get(), wanted)
    assert {request["stream"] for request in x.requests} == {stream or 1}


@pytest.mark.parametrize("tells", [False, True])
def test_a_library_on_another_stream_sees_the_result(stream, tells):
    x, weight = Tensor(random(8, 64), stream), Tensor(random(64), new_stream(), tells)
    y = Tensor(random(8, 64), new_stream(), tells)
    rms_norm(x, weight, y)
    assert_close(y.get(), normed(x.array, weight.array))


def test_a_consumers_stream_comes_after_an_arrays_kernel(stream):
    x, weight, theirs = Tensor(random(8, 64), stream), Tensor(random(64), stream), new_stream()
    capsule = rms_norm(x, weight).__dlpack__(stream=theirs, max_version=(1, 0))
    tensor = Versioned.from_address(capsule_pointer(capsule, VERSIONED_NAME)).tensor
    assert_close(download(tensor.data, x.array, theirs), normed(x.array, weight.array))


def test_an_arrays_memory_outlasts_the_consumers_work(stream):
    x, weight, theirs = Tensor(random(8, 64), stream), Tensor(random(64), stream), new_stream()
    copy = Tensor(random(8, 64), theirs)
    capsule = rms_norm(x, weight).__dlpack__(stream=theirs, max_version=(1, 0))
    address = Versioned.from_address(capsule_pointer(capsule, VERSIONED_NAME)).tensor.data
    call("cuMemcpyAsync", copy.address, address, x.array.nbytes, theirs)
    del capsule
    rms_norm(Tensor(random(8, 64), stream), weight)
    x.get()
    wait()
    assert_close(copy.get(), normed(x.array, weight.array))


def test_a_panic_is_raised_once_by_a_later_call_or_a_wait(stream):
    table, good, bad = (Tensor(it, stream) for it in (random(4), np.int32([3]), np.int32([4])))
    take(table, bad)
    table.get()
    with pytest.raises(KernelPanic, match=PANIC):
        take(table, good)
    take(table, bad)
    with pytest.raises(KernelPanic, match=PANIC):
        wait()
    with pytest.raises(KernelPanic, match=PANIC):
        take(Tensor(table.array, stream, tells=False), bad)
    take(table, good)
    wait()


def test_a_panic_in_the_last_call_is_shown_at_exit(request):
    code = """
from test_driver import *
stream = new_stream()
take(Tensor(random(4), stream), Tensor(np.int32([4]), stream))
"""
    path = ":".join([str(request.path.parent), *sys.path])
    assert "src/take.rs" in in_new_process(code, PYTHONPATH=path)


def test_a_graph_keeps_the_constants_of_its_capture():
    stream, u = new_stream(), random(125, dtype=np.float64)
    operator, expected = Poisson(2, 2, "cuda:0"), np.empty(125)
    Poisson(2, 2).apply(u, expected)
    u, v = Tensor(u, stream), Tensor(random(125, dtype=np.float64), stream)
    call("cuStreamBeginCapture_v2", stream, 0)
    operator.apply(u, v)
    graph = c.c_size_t()
    call("cuStreamEndCapture", stream, c.byref(graph))
    np.testing.assert_array_equal(v.get(), v.array)

    Poisson(1, 4, "cuda:0").apply(u, v)
    call("cuGraphLaunch", create("cuGraphInstantiateWithFlags", graph, 0), stream)
    np.testing.assert_allclose(v.get(), expected, atol=1e-12)
    with pytest.raises(ValueError, match="`u` is on cpu, but the operator is on cuda:0"):
        operator.apply(u.array, expected)

"""CuPy's arrays, streams and graphs."""

import numpy as np
import pytest
from common import PANIC, assert_close, normed, random
from kernite_ops import KernelPanic, Poisson, rms_norm, take, wait

cp = pytest.importorskip("cupy")
pytestmark = pytest.mark.skipif(not cp.cuda.is_available(), reason="needs CuPy with a GPU")

DELAY = cp.RawKernel(
    'extern "C" __global__ void delay() { for (auto t = clock64(); clock64() - t < 400000000;); }',
    "delay",
)


@pytest.fixture(params=["default", "per thread", "side"])
def stream(request):
    streams = {"default": cp.cuda.Stream.null, "per thread": cp.cuda.Stream.ptds}
    with streams.get(request.param) or cp.cuda.Stream(non_blocking=True) as stream:
        yield stream


def test_a_call_keeps_its_place_in_the_stream_and_does_not_wait(stream):
    values, weights = random(64, 256), random(256)
    source, weight, x, y = (cp.asarray(it) for it in (values, weights, values, values))
    for _ in range(2):
        x.fill(0)
        DELAY((1,), (1,), ())
        x[...] = source
        rms_norm(x, weight, y)
        results = [y.copy(), cp.from_dlpack(rms_norm(x, weight)).copy()]
        is_done = stream.done
    assert not is_done
    for result in results:
        assert_close(result.get(), normed(values, weights))


def test_streams_may_be_destroyed_after_their_calls():
    poisson, u, expected = Poisson(3, 4, "cuda:0"), random(13**3, dtype=np.float64), np.empty(13**3)
    Poisson(3, 4).apply(u, expected)
    for _ in range(50):
        with cp.cuda.Stream(non_blocking=True):
            v = cp.empty_like(u)
            poisson.apply(cp.asarray(u), v)
            np.testing.assert_allclose(v.get(), expected, atol=1e-11)
    wait()


def test_a_graph_records_a_call():
    values, weights = random(8, 64), random(64)
    with cp.cuda.Stream(non_blocking=True) as stream:
        x, weight, y = cp.zeros_like(values), cp.asarray(weights), cp.zeros_like(values)
        stream.begin_capture()
        rms_norm(x, weight, y)
        graph = stream.end_capture()
        x.set(values)
        graph.launch()
        assert_close(y.get(), normed(values, weights))


def test_a_panic_leaves_the_context_usable(stream):
    table = cp.arange(4, dtype=cp.float32)
    take(table, cp.asarray([4], dtype=cp.int32))
    with pytest.raises(KernelPanic, match=PANIC):
        wait()
    assert cp.from_dlpack(take(table, cp.asarray([3], dtype=cp.int32))).tolist() == [3]

"""The PyTorch operator, on the CPU and on a GPU."""

import threading

import kernite_ops
import pytest
from common import PANIC, assert_flat_memory, in_new_process

torch = pytest.importorskip("torch")
rms_norm = pytest.importorskip("kernite_ops.pytorch").rms_norm

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs PyTorch with a GPU")
on_each_device = pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
# About 50 ms, in which work that is out of order overtakes.
DELAY_CYCLES = 100_000_000


def reference(x, weight):
    return torch.nn.functional.rms_norm(x, x.shape[-1:], weight, 1e-6)


def inputs(*shape, **options):
    return torch.randn(shape, **options), torch.randn(shape[-1], **options)


def with_gradients(function, x, weight, dy):
    x, weight = x.detach().requires_grad_(), weight.detach().requires_grad_()
    y = function(x, weight)
    return y.detach(), *torch.autograd.grad(y, (x, weight), dy)


def assert_like_reference(results, x, weight, dy):
    expected = with_gradients(reference, x.double(), weight.double(), dy.double())
    tolerance = max(torch.finfo(x.dtype).eps, 2e-5)
    for actual, wanted in zip(results, expected, strict=True):
        torch.testing.assert_close(actual.double(), wanted, rtol=tolerance, atol=1e-3)


@pytest.fixture(params=["default", "side"])
def stream(request):
    stream = torch.cuda.Stream() if request.param == "side" else torch.cuda.default_stream()
    with torch.cuda.stream(stream):
        yield stream


@on_each_device
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16], ids=str)
@pytest.mark.parametrize("shape", [(9, 7), (2, 5, 768), (6, 4096), (3, 20_000), (0, 8)], ids=str)
def test_the_result_and_the_gradients_match(device, dtype, shape):
    shape = (shape[0] * (401 if device == "cuda" else 1), *shape[1:])
    x, weight = inputs(*shape, device=device, dtype=dtype)
    dy = torch.randn_like(x)
    assert_like_reference(with_gradients(rms_norm, x, weight, dy), x, weight, dy)


@on_each_device
def test_opcheck_accepts_both_operators(device):
    x, weight = inputs(4, 64, device=device, requires_grad=True)
    plain = (torch.randn_like(x), x.detach(), weight.detach(), 1e-6)
    for operator, arguments in [("rms_norm", (x, weight, 1e-6)), ("rms_norm_backward", plain)]:
        verdicts = torch.library.opcheck(
            getattr(torch.ops.kernite_ops, operator).default, arguments
        )
        assert set(verdicts.values()) == {"SUCCESS"}


@pytest.mark.parametrize(
    ("device", "options"),
    [
        ("cpu", {"backend": "aot_eager"}),
        pytest.param("cuda", {}, marks=needs_gpu),
        pytest.param("cuda", {"mode": "reduce-overhead"}, marks=needs_gpu),
    ],
)
def test_torch_compile_keeps_it_in_one_graph(device, options):
    def model(norm):
        return lambda x, weight: norm(x.sin(), weight).cos().sum(0)

    compiled = torch.compile(model(rms_norm), fullgraph=True, **options)
    for _ in range(4):
        arguments = (*inputs(8, 64, device=device), torch.randn(64, device=device))
        torch.compiler.cudagraph_mark_step_begin()
        actual = with_gradients(compiled, *arguments)
        expected = with_gradients(model(reference), *arguments)
        torch.testing.assert_close(actual, expected, atol=1e-4, rtol=1e-4)


@on_each_device
def test_a_wrong_tensor_is_named(device):
    x, weight = inputs(8, 8, device=device)
    with pytest.raises(ValueError, match="`x` is not contiguous"):
        rms_norm(x.T, weight)
    with pytest.raises(TypeError, match="`weight` has the dtype bfloat16"):
        rms_norm(x, weight.bfloat16())
    with pytest.raises(ValueError, match="`out` overlaps `x`"):
        kernite_ops.rms_norm(x, weight, x)
    with pytest.raises(BufferError, match="`x`"):
        kernite_ops.rms_norm(x.to_sparse(), weight)
    with pytest.raises(BufferError, match=r"`x`.*conjugate"):
        kernite_ops.rms_norm(x.cfloat().conj(), weight)


@needs_gpu
def test_tensors_on_two_devices_are_named():
    x, weight = inputs(8, 8)
    with pytest.raises(ValueError, match="`weight` is on cpu, but `x` is on cuda:0"):
        kernite_ops.rms_norm(x.cuda(), weight)


@needs_gpu
def test_a_call_keeps_its_place_in_the_stream_and_does_not_wait(stream):
    source, weight = inputs(64, 256, device="cuda")
    x, dy = torch.zeros_like(source), torch.randn_like(source)
    for cycles in (0, 10 * DELAY_CYCLES):
        x.zero_()
        torch.cuda._sleep(cycles)
        x.copy_(source)
        results = [it.clone() for it in with_gradients(rms_norm, x, weight, dy)]
        is_done = stream.query()
    assert not is_done
    assert_like_reference(results, source, weight, dy)


@needs_gpu
def test_another_stream_takes_an_array_after_its_kernel(stream):
    x, weight = inputs(64, 256, device="cuda")
    torch.from_dlpack(kernite_ops.rms_norm(-x, weight))
    torch.cuda._sleep(DELAY_CYCLES)
    array = kernite_ops.rms_norm(x, weight)
    with torch.cuda.stream(torch.cuda.Stream()):
        y = torch.from_dlpack(array).cpu()
    torch.testing.assert_close(y, reference(x, weight).cpu())


@needs_gpu
def test_a_cuda_graph_replays_both_passes():
    x, weight = inputs(64, 256, device="cuda")
    dy, graph = torch.randn_like(x), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        results = with_gradients(rms_norm, x, weight, dy)
        owned = torch.from_dlpack(kernite_ops.rms_norm(x, weight)).clone()
    for _ in range(3):
        kernite_ops.wait()
        x.normal_()
        graph.replay()
        assert_like_reference(results, x, weight, dy)
        assert torch.equal(owned, results[0])


@needs_gpu
def test_a_programs_first_call_can_be_captured():
    code = """
import torch, kernite_ops
x, y, graph = torch.ones(8).cuda(), torch.zeros(8).cuda(), torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    kernite_ops.rms_norm(x, x, y, 0)
assert not y.any()
graph.replay()
assert y.allclose(x)
"""
    assert "Error" not in in_new_process(code)


@needs_gpu
def test_a_panic_leaves_the_context_usable(stream):
    table, graph = torch.randn(4, device="cuda"), torch.cuda.CUDAGraph()
    indices = torch.full((1 << 16,), 4, dtype=torch.int32, device="cuda")
    with torch.cuda.graph(graph):
        kernite_ops.take(table, indices)
    for start in (graph.replay, lambda: kernite_ops.take(table, indices)):
        start()
        torch.cuda.synchronize()
        with pytest.raises(kernite_ops.KernelPanic, match=PANIC):
            rms_norm(table, table)
    assert (torch.from_dlpack(kernite_ops.take(table, indices - 1)) == table[3]).all()


@needs_gpu
def test_a_wait_releases_the_gil():
    rms_norm(*inputs(8, device="cuda"))
    torch.cuda._sleep(10 * DELAY_CYCLES)
    waiter = threading.Thread(target=kernite_ops.wait)
    waiter.start()
    waiter.join(0.05)
    assert not torch.cuda.current_stream().query()
    waiter.join()


@needs_gpu
@pytest.mark.parametrize("makes_arrays", [False, True])
def test_100_000_calls_keep_memory_flat(makes_arrays):
    x, weight = inputs(8, 1024, device="cuda")

    def used_bytes():
        free, total = torch.cuda.mem_get_info()
        return total - free

    def call():
        if makes_arrays:
            return torch.from_dlpack(kernite_ops.rms_norm(x, weight))
        return rms_norm(x, weight)

    assert_flat_memory(call, torch.cuda.synchronize, used_bytes)

"""Times RMSNorm on a GPU, beside `torch.compile` and Triton, and checks every result.

Each shape has a process, so that they compile side by side. They take turns with the GPU.
The arguments are the modes of `torch.compile` to try, such as `max-autotune-no-cudagraphs`.
"""

import multiprocessing
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import kernite_ops
import rival
import torch
import torch._functorch.config
import torch._inductor.config
from kernite_ops.pytorch import rms_norm
from torch import Tensor
from torch._inductor.runtime.benchmarking import benchmarker

SHAPES = [
    ("bfloat16", 32768, 1024),
    ("bfloat16", 4096, 4096),
    ("bfloat16", 16384, 4096),
    ("bfloat16", 8192, 5120),
    ("bfloat16", 8192, 8192),
    ("float32", 16384, 4096),
]
# The calls of a graph. Each has its own tensors, so that none is found in the cache.
CALLS = 6

# The calls of one contender.
Calls = list[Callable[[], Any]]

GRAPHS: list[Any] = []


def reference(x: Tensor, weight: Tensor) -> Tensor:
    return torch.nn.functional.rms_norm(x, x.shape[-1:], weight, 1e-6)


def record(calls: Calls, expected: Sequence[Tensor]) -> Any:
    """A graph of `calls`, whose first must give `expected`."""
    graph = torch.cuda.CUDAGraph()
    # With one pool, all contenders write their results to the same memory.
    graph.capture_begin(*[first.pool() for first in GRAPHS[:1]])
    GRAPHS.append(graph)
    results = [call() for call in calls]
    graph.capture_end()
    graph.replay()
    first = [results[0]] if isinstance(results[0], Tensor) else results[0]
    for actual, wanted in zip(first, expected, strict=True):
        error = (actual.double() - wanted).norm() / wanted.norm()
        if not error < (1e-5 if actual.dtype == torch.float32 else 4e-3):
            raise ArithmeticError(f"{calls[0]} is off by {error}")
    return graph


def microseconds(graphs: list[Any], rounds: int) -> list[float]:
    """The median time of a call in each graph. They take turns."""
    events = [[torch.cuda.Event(enable_timing=True) for _ in range(2)] for _ in graphs * rounds]
    for n, (start, end) in enumerate(events):
        graphs[n % len(graphs)].replay()
        start.record()
        graphs[n % len(graphs)].replay()
        end.record()
    torch.cuda.synchronize()
    times = [1e3 * start.elapsed_time(end) / CALLS for start, end in events]
    return [statistics.median(times[n :: len(graphs)]) for n in range(len(graphs))]


def fastest(candidates: list[Calls], expected: Sequence[Tensor]) -> Any:
    graphs = [record(calls, expected) for calls in candidates]
    times = microseconds(graphs, 5)
    return graphs[times.index(min(times))]


def lock_autotuning(gpu: Any) -> None:
    """Keeps other processes from disturbing the times by which `torch.compile` tunes."""
    unlocked = benchmarker.benchmark_gpu

    def locked(*arguments: Any, **options: Any) -> Any:
        with gpu:
            return unlocked(*arguments, **options)

    benchmarker.benchmark_gpu = locked


def compare(dtype: str, rows: int, width: int, compiled: Any, gpu: Any) -> None:
    lock_autotuning(gpu)
    torch._functorch.config.donated_buffer = False
    torch._inductor.config.compile_threads = 1
    torch.cuda.set_stream(torch.cuda.Stream())
    random = partial(torch.randn, dtype=getattr(torch, dtype), device="cuda", requires_grad=True)
    weight, sets = random(width), [(random(rows, width), random(rows, width)) for _ in range(CALLS)]

    def passes(function: Any) -> tuple[Calls, Calls]:
        gradients = partial(torch.autograd.grad, retain_graph=True)
        return (
            [partial(function, x, weight) for x, _ in sets],
            [partial(gradients, function(x, weight), (x, weight), dy.detach()) for x, dy in sets],
        )

    modes = sys.argv[1:] or ["default"]
    inductor = [passes(torch.compile(reference, mode=mode, dynamic=False)) for mode in modes]
    forwards, backwards = rival.variants(width)
    contenders: list[list[list[Calls]]] = [
        [[calls] for calls in passes(rms_norm)],
        [list(calls) for calls in zip(*inductor, strict=True)],
        [
            [[partial(function, x, weight) for x, _ in sets] for function in forwards],
            [[partial(function, dy, x, weight) for x, dy in sets] for function in backwards],
        ],
    ]
    for calls in (calls for each in contenders for candidates in each for calls in candidates):
        calls[0]()
    exact = [tensor.detach().double().requires_grad_() for tensor in (sets[0][0], weight)]
    y = reference(*exact)
    results = [[y.detach()], torch.autograd.grad(y, exact, sets[0][1].detach().double())]
    torch.cuda.synchronize()

    compiled.wait()
    with gpu:
        for n, (name, expected) in enumerate(zip(("forward", "backward"), results, strict=True)):
            graphs = [fastest(each[n], expected) for each in contenders]
            ours, *theirs = microseconds(graphs, 25)
            figures = " | ".join(f"{figure:.1f}" for figure in (ours, *theirs))
            ratio = min(theirs) / ours
            print(f"| {dtype} | {rows} by {width} | {name} | {figures} | {ratio:.3f} |", flush=True)
        kernite_ops.wait()


def work(shape: tuple[str, int, int], compiled: Any, gpu: Any) -> None:
    try:
        compare(*shape, compiled, gpu)
    except BaseException:
        compiled.abort()
        raise


def time_host() -> None:
    x, weight = torch.randn(8, 1024, device="cuda"), torch.randn(1024, device="cuda")
    y = torch.empty_like(x)
    calls: dict[str, Callable[[], Any]] = {
        "Kernite, with `out`": lambda: kernite_ops.rms_norm(x, weight, y),
        "Triton's launch": lambda: rival.forward_kernel[(8,)](
            x, weight, y, 1e-6, 1024, 1024, 1, "", 0
        ),
        "Kernite's PyTorch operator": lambda: rms_norm(x, weight),
        "Triton, with the result's allocation": lambda: rival.forward(x, weight),
    }
    times: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(51):
        for name, call in calls.items():
            start = time.perf_counter()
            for _ in range(200):
                call()
            times[name].append((time.perf_counter() - start) * 1e6 / 200)
            torch.cuda.synchronize()
    for name, batches in times.items():
        print(f"{name}: {statistics.median(batches):.1f} µs of the host's time", flush=True)


def main() -> None:
    spawn = multiprocessing.get_context("spawn")
    turns = (spawn.Barrier(len(SHAPES)), spawn.RLock())
    processes = [spawn.Process(target=work, args=(shape, *turns)) for shape in SHAPES]
    print("| Type | Shape | Pass | Kernite, µs | torch.compile | Triton | Speed |", flush=True)
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    print(torch.cuda.get_device_name())
    time_host()
    raise SystemExit(any(process.exitcode for process in processes))


if __name__ == "__main__":
    main()

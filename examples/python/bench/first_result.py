"""Times the way from `import` to RMSNorm's first result, in new processes with empty caches.

PyTorch and its tensors are ready before the clock starts, as both sides need them.
"""

import importlib
import multiprocessing
import os
import statistics
import tempfile
import time
from typing import Any

FUNCTIONS = ["kernite_ops.rms_norm", "kernite_ops.pytorch.rms_norm", "rival.forward"]
TRIALS = 3


def trial(function: str, started: Any, turn: Any, times: Any) -> None:
    with tempfile.TemporaryDirectory() as cache:
        os.environ.update(CUDA_CACHE_PATH=cache, TRITON_CACHE_DIR=cache)
        import torch

        x, weight = torch.randn(64, 4096).cuda(), torch.randn(4096).cuda()
        started.wait(timeout=60)
        with turn:
            start = time.perf_counter()
            module, name = function.rsplit(".", 1)
            y = torch.from_dlpack(getattr(importlib.import_module(module), name)(x, weight)).cpu()
            seconds = time.perf_counter() - start
        expected = torch.nn.functional.rms_norm(x.cpu(), (4096,), weight.cpu(), 1e-6)
        if not torch.allclose(y, expected, atol=1e-5):
            raise ArithmeticError(f"{function} is wrong")
        times.put((function, seconds))
        # The end of a process would disturb the others' trials.
        started.wait(timeout=60)


def main() -> None:
    spawn = multiprocessing.get_context("spawn")
    functions, times = FUNCTIONS * TRIALS, spawn.Queue()
    shared = (spawn.Barrier(len(functions)), spawn.Lock(), times)
    for function in functions:
        spawn.Process(target=trial, args=(function, *shared)).start()
    results = [times.get(timeout=60) for _ in functions]
    for function in FUNCTIONS:
        seconds = sorted(seconds for name, seconds in results if name == function)
        print(
            f"{function}: {statistics.median(seconds):.3f} s, from {seconds[0]:.3f} to {seconds[-1]:.3f}"
        )


if __name__ == "__main__":
    main()

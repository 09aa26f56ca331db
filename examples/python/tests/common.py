"""What the results should be, and checks that several libraries' tests share."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

_SOURCE = (Path(__file__).parents[1] / "src/take.rs").read_text()
# The message of the panic in `take`.
PANIC = rf"src/take.rs:{_SOURCE[: _SOURCE.index('table[indices[i]')].count(chr(10)) + 1}:.*bounds"


def random(*shape, dtype=np.float32):
    return np.random.default_rng().standard_normal(shape).astype(dtype)


def normed(x, weight, eps=1e-6):
    x = x.astype(np.float64)
    return x / np.sqrt((x * x).mean(-1, keepdims=True) + eps) * weight


def gradients(dy, x, weight, eps=1e-6):
    x, dy = x.astype(np.float64), dy.astype(np.float64)
    scale = 1 / np.sqrt((x * x).mean(-1, keepdims=True) + eps)
    unit, slopes = x * scale, dy * weight
    dx = (slopes - unit * (slopes * unit).mean(-1, keepdims=True)) * scale
    return dx, (dy * unit).reshape(-1, x.shape[-1]).sum(0)


def assert_close(actual, expected):
    tolerance = 2e-3 if actual.dtype == np.float16 else 2e-5
    np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=5 * tolerance)


def in_new_process(code, **variables):
    """Runs `code`, which must not fail, and returns what it wrote to standard error."""
    command, environment = [sys.executable, "-c", code], os.environ | variables
    done = subprocess.run(command, capture_output=True, text=True, env=environment, check=False)
    assert done.returncode == 0, done.stderr
    return done.stderr


def assert_flat_memory(call, settle=lambda: None, device_bytes=lambda: 0, calls=100_000):
    """A leak of one small allocation in each call would take over a megabyte."""

    def used_after(count):
        for _ in range(count):
            call()
        settle()
        pages = int(Path("/proc/self/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGESIZE"), device_bytes()

    (host, device), (later_host, later_device) = used_after(calls // 10), used_after(calls)
    print(
        f"{calls} calls: {later_host - host} bytes on the host, {later_device - device} on the GPU"
    )
    assert later_host - host < 1 << 20
    assert later_device - device == pytest.approx(0, abs=1 << 20)

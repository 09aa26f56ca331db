"""The kernels and the checks of their arguments, on the CPU device."""

import sys
import threading
import time

import numpy as np
import pytest
from common import (
    PANIC,
    assert_close,
    assert_flat_memory,
    gradients,
    in_new_process,
    normed,
    random,
)
from kernite_ops import KernelPanic, rms_norm, rms_norm_backward, take

SHAPES = [(1,), (3, 8), (2, 3, 520), (40, 1001), (9, 6144), (3, 17000), (2, 4099), (0, 16)]


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_both_passes_match_numpy(shape, dtype):
    x, dy, weight = (random(*it, dtype=dtype) for it in (shape, shape, shape[-1:]))
    y, dx, dweight = (np.full_like(it, np.nan) for it in (x, x, weight))
    rms_norm(x, weight, y, eps=0.01)
    rms_norm_backward(dy, x, weight, dx, dweight, np.full(7 * shape[-1], np.nan, "f4"), eps=0.01)
    expected = [normed(x, weight, 0.01), *gradients(dy, x, weight, 0.01)]
    for actual, wanted in zip((y, dx, dweight), expected, strict=True):
        assert_close(actual, wanted)


def test_the_checker_finds_no_race():
    code = """
import numpy as np, kernite_ops as k
x = np.ones((40, 264), "f4")
k.rms_norm(x, x[0])
k.rms_norm_backward(x, x, x[0], x.copy(), x[0].copy(), x.copy())
# This is an error unless CPU tensors go to the checker.
k.Poisson(1, 2, "check").apply(np.ones(27), np.ones(27))
"""
    assert in_new_process(code, KERNITE_DEVICE="check") == ""


def test_rows_need_not_be_aligned_for_packets():
    x, weight = random(65)[1:].reshape(4, 16), random(16)
    assert_close(np.from_dlpack(rms_norm(x, weight)), normed(x, weight))


def test_inputs_may_be_read_only_overlap_and_have_any_stride_on_an_axis_of_one():
    x = random(4, 16)[::4, None]
    x.flags.writeable = False
    assert_close(np.from_dlpack(rms_norm(x, x[0, 0])), normed(x, x[0, 0]))


def read_only(array):
    array.flags.writeable = False
    return array


def misaligned(array):
    return np.zeros(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)


@pytest.mark.parametrize(
    ("name", "spoil", "error", "message"),
    [
        ("x", lambda it: it.astype(np.int32), TypeError, "`x` has the dtype int32"),
        ("weight", lambda it: it.astype("f8"), TypeError, "`weight` .* float64, .* float32"),
        ("weight", lambda it: it.astype(">f4"), BufferError, "`weight`.*byte order"),
        ("weight", list, TypeError, "`weight` must be a tensor .* `list`"),
        ("weight", lambda _: None, TypeError, "`weight` must be a tensor, and is None"),
        ("weight", lambda it: it[:4], ValueError, r"`weight` has the shape \[4\], .* \[8\]"),
        ("weight", lambda it: it[::-1], ValueError, r"`weight` is not contiguous.*\[-1\]"),
        ("x", np.asfortranarray, ValueError, r"`x` is not contiguous.*\[1, 2\]"),
        ("x", lambda it: np.broadcast_to(it[0], it.shape), ValueError, "`x` is not contiguous"),
        ("x", misaligned, ValueError, "`x` is not aligned to 4 bytes"),
        ("out", read_only, ValueError, "`out` is an output, but is read-only"),
    ],
)
def test_a_wrong_argument_is_named_and_nothing_runs(name, spoil, error, message):
    arguments = {"x": random(2, 8), "weight": random(8), "out": np.zeros((2, 8), np.float32)}
    arguments[name] = spoil(arguments[name])
    with pytest.raises(error, match=message):
        rms_norm(**arguments)
    assert not arguments["out"].any()


def test_an_output_may_touch_an_input_but_not_overlap_it():
    both, weight = random(16), random(8)
    for out in (both[:8], both[7:15]):
        with pytest.raises(ValueError, match="`out` overlaps `x`"):
            rms_norm(both[:8], weight, out)
    rms_norm(both[:8], weight, both[8:])
    assert_close(both[8:], normed(both[:8], weight))
    with pytest.raises(ValueError, match="`dweight` overlaps `dx`"):
        rms_norm_backward(weight, weight, weight, both[:8], both[:8], both[8:])


def test_a_panic_has_its_line_and_the_next_call_works():
    table = random(4)
    with pytest.raises(KernelPanic, match=PANIC):
        take(table, np.array([0, 4], np.int32))
    assert np.from_dlpack(take(table, np.array([[3], [0]], np.int32))).tolist() == [
        [table[3]],
        [table[0]],
    ]


def test_other_threads_run_during_a_call():
    x, weight, is_inside, seen = random(512, 4096), random(4096), False, []
    ended = threading.Event()

    def watch():
        while not ended.is_set():
            seen.append(is_inside)
            time.sleep(1e-4)

    interval, watcher = sys.getswitchinterval(), threading.Thread(target=watch)
    # The main thread then gives up the GIL only where the call does.
    sys.setswitchinterval(1000)
    try:
        watcher.start()
        is_inside = True
        rms_norm(x, weight)
        is_inside = False
    finally:
        sys.setswitchinterval(interval)
        ended.set()
        watcher.join()
    assert any(seen)


def test_calls_keep_no_memory_and_no_reference():
    table, indices = random(4), np.zeros(2, np.int32)
    references = sys.getrefcount(table)
    assert_flat_memory(lambda: np.from_dlpack(take(table, indices)))
    assert sys.getrefcount(table) == references

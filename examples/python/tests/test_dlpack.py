"""The protocol's rules for versions, flags and deleters, in both directions."""

import gc

import numpy as np
import pytest
from common import assert_close, normed, random
from kernite_ops import KernelPanic, rms_norm, take
from producer import (
    CUDA,
    IS_COPIED,
    LEGACY_NAME,
    METAL,
    READ_ONLY,
    ROCM,
    VERSIONED_NAME,
    Legacy,
    Producer,
    Versioned,
    capsule_pointer,
)


@pytest.mark.parametrize("options", [{}, {"version": None}, {"flags": READ_ONLY}, {"offset": 12}])
def test_an_input_is_read_and_given_back(options):
    x, weight = Producer(random(2, 8), **options), random(8)
    assert_close(np.from_dlpack(rms_norm(x, weight)), normed(x.array, weight))
    asked = {} if x.version is None else {"max_version": (1, 3), "copy": False}
    assert (x.requests, x.lent) == ([asked], 0)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"flags": READ_ONLY}, ValueError, "`out` is an output, but is read-only"),
        ({"version": None}, ValueError, "`out` is an output, but comes by a DLPack before 1.0"),
        ({"flags": IS_COPIED}, BufferError, "`out`: its library made a copy"),
        ({"version": (2, 0)}, BufferError, "`out`.*version"),
        ({"address": 0}, BufferError, "`out`: it has no memory"),
        ({"device": (METAL, 0)}, ValueError, "`out` is on a device of DLPack's type 8"),
        ({"device": (CUDA, 1)}, ValueError, "`out` is on cuda:1, but `x` is on cpu"),
        ({"device": (ROCM, 0)}, ValueError, "`out` is on hip:0, but `x` is on cpu"),
    ],
)
def test_a_refused_call_gives_every_tensor_back(options, error, message):
    x, out = Producer(random(2, 8)), Producer(random(2, 8), **options)
    with pytest.raises(error, match=message):
        rms_norm(x, random(8), out)
    assert (x.lent, out.lent) == (0, 0)


def test_a_panic_gives_every_tensor_back():
    table = Producer(random(2))
    with pytest.raises(KernelPanic):
        take(table, np.array([2], np.int32))
    assert (len(table.requests), table.lent) == (1, 0)


@pytest.fixture
def array():
    return take(np.arange(6, dtype=np.float32), np.arange(6, dtype=np.int32).reshape(2, 3))


def test_tensors_of_an_array_share_its_memory_and_outlive_it():
    array = take(np.ones(1, np.float32), np.zeros((2, 3), np.int32))
    assert (array.shape, array.dtype, array.__dlpack_device__()) == ((2, 3), "float32", (1, 0))
    first, second = np.from_dlpack(array), np.from_dlpack(array)
    del array
    gc.collect()
    first += 1
    assert second.tolist() == [[2, 2, 2], [2, 2, 2]]


def test_the_consumer_chooses_the_version(array):
    old, new = array.__dlpack__(), array.__dlpack__(max_version=(1, 0))
    legacy = Legacy.from_address(capsule_pointer(old, LEGACY_NAME))
    versioned = Versioned.from_address(capsule_pointer(new, VERSIONED_NAME))
    assert (versioned.version[0], versioned.flags) == (1, 0)
    for tensor in (legacy.tensor, versioned.tensor):
        assert (tensor.shape[:2], tensor.strides[:2]) == ([2, 3], [3, 1])


@pytest.mark.parametrize(
    ("wish", "error"),
    [
        ({"copy": True}, BufferError),
        ({"dl_device": (2, 0)}, BufferError),
        ({"stream": 5}, ValueError),
    ],
)
def test_an_array_is_never_copied(array, wish, error):
    with pytest.raises(error):
        array.__dlpack__(**wish)


def test_an_array_can_be_an_argument_again(array):
    assert np.from_dlpack(take(array, np.array(4, np.int32))).tolist() == 4

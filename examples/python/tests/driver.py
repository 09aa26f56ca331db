"""A library of tensors that is only NVIDIA's driver, so it also runs on the PTX simulator."""

import ctypes as c

import numpy as np
import pytest
from producer import CUDA, Producer

try:
    DRIVER = c.CDLL("libcuda.so.1")
except OSError:
    DRIVER = None

needs_driver = pytest.mark.skipif(not DRIVER or DRIVER.cuInit(0) != 0, reason="needs an NVIDIA GPU")


def call(name, *arguments):
    words = [c.c_size_t(it) if isinstance(it, int) else it for it in arguments]
    assert getattr(DRIVER, name)(*words) == 0, name


def create(name, *arguments):
    result = c.c_size_t()
    call(name, c.byref(result), *arguments)
    return result.value


def new_stream():
    call("cuCtxSetCurrent", create("cuDevicePrimaryCtxRetain", 0))
    return create("cuStreamCreate", 1)


def download(address, like, stream):
    values = np.empty_like(like)
    call("cuMemcpyAsync", values.ctypes.data, address, values.nbytes, stream)
    call("cuStreamSynchronize", stream)
    return values


class Tensor(Producer):
    """A copy of `array` on the GPU, whose library works on `stream`, and may say so."""

    def __init__(self, array, stream, tells=True):
        super().__init__(array, address=create("cuMemAlloc_v2", array.nbytes), device=(CUDA, 0))
        self.stream = stream
        if tells:
            self.__cuda_array_interface__ = {"stream": stream or 1}
        call("cuMemcpyAsync", self.address, array.ctypes.data, array.nbytes, stream)

    def __dlpack__(self, **request):
        if request["stream"] != (self.stream or 1):
            event = create("cuEventCreate", 2)
            call("cuEventRecord", event, self.stream)
            call("cuStreamWaitEvent", request["stream"], event, 0)
        return super().__dlpack__(**request)

    def get(self):
        return download(self.address, self.array, self.stream)

"""A DLPack producer in ctypes, which can say what no real library would."""

import ctypes as c

import numpy as np

CPU, CUDA, METAL, ROCM = 1, 2, 8, 10
READ_ONLY, IS_COPIED = 1, 2


class Described(c.Structure):
    _fields_ = (
        ("data", c.c_void_p),
        ("device", c.c_int32 * 2),
        ("ndim", c.c_int32),
        ("dtype", c.c_uint8 * 4),
        ("shape", c.POINTER(c.c_int64)),
        ("strides", c.POINTER(c.c_int64)),
        ("byte_offset", c.c_uint64),
    )


Deleter = c.CFUNCTYPE(None, c.c_void_p)


class Legacy(c.Structure):
    _fields_ = (("tensor", Described), ("context", c.c_void_p), ("deleter", Deleter))


class Versioned(c.Structure):
    _fields_ = (
        ("version", c.c_uint32 * 2),
        ("context", c.c_void_p),
        ("deleter", Deleter),
        ("flags", c.c_uint64),
        ("tensor", Described),
    )


new_capsule = c.PYFUNCTYPE(c.py_object, c.c_void_p, c.c_char_p, c.c_void_p)(
    ("PyCapsule_New", c.pythonapi)
)
capsule_pointer = c.PYFUNCTYPE(c.c_void_p, c.py_object, c.c_char_p)(
    ("PyCapsule_GetPointer", c.pythonapi)
)
LEGACY_NAME, VERSIONED_NAME = b"dltensor", b"dltensor_versioned"


class Producer:
    """Describes `array` with no strides, and counts the tensors whose deleter has not run."""

    def __init__(self, array, *, address=None, device=(CPU, 0), version=(1, 0), flags=0, offset=0):
        self.array, self.device, self.version, self.flags = array, device, version, flags
        self.address = array.ctypes.data if address is None else address
        self.offset, self.requests, self.kept, self.lent = offset, [], [], 0
        self.deleter = Deleter(self.delete)

    def delete(self, _):
        self.lent -= 1

    def __dlpack_device__(self):
        return self.device

    def __dlpack__(self, **request):
        if self.version is None and request.keys() - {"stream"}:
            raise TypeError("unexpected keyword")
        self.requests.append(request)
        code = 2 if np.issubdtype(self.array.dtype, np.floating) else 0
        tensor = Described(
            data=self.address - self.offset,
            device=self.device,
            ndim=self.array.ndim,
            dtype=(code, 8 * self.array.itemsize, 1, 0),
            shape=(c.c_int64 * self.array.ndim)(*self.array.shape),
            byte_offset=self.offset,
        )
        if self.version is None:
            managed, name = Legacy(tensor, None, self.deleter), LEGACY_NAME
        else:
            managed = Versioned(self.version, None, self.deleter, self.flags, tensor)
            name = VERSIONED_NAME
        self.kept.append((managed, tensor))
        self.lent += 1
        return new_capsule(c.addressof(managed), name, None)

"""Kernite kernels for the tensors of any library that supports DLPack.

`kernite_ops.pytorch` has RMSNorm as a PyTorch operator, and `kernite_ops.ceed` has the Poisson
operator for SciPy. Neither library is imported before then.
"""

from ._native import Array, KernelPanic, Poisson, rms_norm, rms_norm_backward, take, wait

__all__ = ["Array", "KernelPanic", "Poisson", "rms_norm", "rms_norm_backward", "take", "wait"]

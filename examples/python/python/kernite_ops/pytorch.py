"""RMSNorm as the PyTorch operator `kernite_ops::rms_norm`, with its gradients."""

from typing import Any

import torch
from torch import Tensor

from . import _native

# The most that the backward pass can use.
_WORKSPACE_ELEMENTS = 1 << 22


def rms_norm(x: Tensor, weight: Tensor, eps: float = 1e-6) -> Tensor:
    """Like `torch.nn.functional.rms_norm` over the last axis, for contiguous tensors."""
    return torch.ops.kernite_ops.rms_norm.default(x, weight, eps)


def _result(x: Tensor, weight: Tensor, eps: float) -> Tensor:
    return torch.empty_like(x)


def _forward(x: Tensor, weight: Tensor, eps: float) -> Tensor:
    y = _result(x, weight, eps)
    _native.rms_norm(x, weight, y, eps)
    return y


def _gradients(dy: Tensor, x: Tensor, weight: Tensor, eps: float) -> tuple[Tensor, Tensor]:
    return torch.empty_like(x), torch.empty_like(weight)


def _backward(dy: Tensor, x: Tensor, weight: Tensor, eps: float) -> tuple[Tensor, Tensor]:
    dx, dweight = _gradients(dy, x, weight, eps)
    elements = max(min(x.numel(), _WORKSPACE_ELEMENTS), weight.numel())
    workspace = x.new_empty(elements, dtype=torch.float32)
    _native.rms_norm_backward(dy, x, weight, dx, dweight, workspace, eps)
    return dx, dweight


def _save(ctx: Any, inputs: tuple[Tensor, Tensor, float], output: Tensor) -> None:
    x, weight, ctx.eps = inputs
    ctx.save_for_backward(x, weight)


def _differentiate(ctx: Any, dy: Tensor) -> tuple[Tensor, Tensor, None]:
    # Autograd chooses the layout of `dy`, which after a sum is one value with strides of 0.
    backward = torch.ops.kernite_ops.rms_norm_backward.default
    dx, dweight = backward(dy.contiguous(), *ctx.saved_tensors, ctx.eps)
    return dx, dweight, None


def _refuse(ctx: Any, *gradients: Tensor) -> None:
    raise NotImplementedError("kernite_ops::rms_norm has no second derivative")


def _define(name: str, schema: str, run: Any, describe: Any) -> None:
    # `custom_op` would import the compiler at the first call, which takes longer than all the rest.
    torch.library.define(name, schema, tags=torch.Tag.needs_exact_strides)
    torch.library.impl(name, "default", run)
    torch.library.register_fake(name, describe)


_define(
    "kernite_ops::rms_norm", "(Tensor x, Tensor weight, float eps) -> Tensor", _forward, _result
)
_define(
    "kernite_ops::rms_norm_backward",
    "(Tensor dy, Tensor x, Tensor weight, float eps) -> (Tensor, Tensor)",
    _backward,
    _gradients,
)
torch.library.register_autograd("kernite_ops::rms_norm", _differentiate, setup_context=_save)
torch.library.register_autograd("kernite_ops::rms_norm_backward", _refuse)

"""RMSNorm in Triton, with the same work as Kernite's and a choice of launch shapes."""

from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor


@triton.jit  # type: ignore[untyped-decorator]
def forward_kernel(
    x: tl.tensor,
    weight: tl.tensor,
    y: tl.tensor,
    eps: tl.tensor,
    width: tl.constexpr,
    span: tl.constexpr,
    rows: tl.constexpr,
    policy: tl.constexpr,
    lead: tl.constexpr,
) -> None:
    columns = tl.arange(0, span)[None, :]
    places = (tl.program_id(0) * rows + tl.arange(0, rows)[:, None]) * width + columns
    mask = columns < width
    values = tl.load(x + places, mask, 0.0, eviction_policy=policy).to(tl.float32)
    weights = tl.load(weight + columns, mask, 0.0).to(tl.float32)
    if lead:
        # Triton has no prefetch of its own. One for each 32 bytes fetches all of the later rows.
        step: tl.constexpr = 256 // x.dtype.element_ty.primitive_bitwidth
        first = (tl.program_id(0) + lead) * rows * width
        ahead = first + tl.minimum(tl.arange(0, rows * span // step) * step, rows * width - 1)
        if tl.program_id(0) + lead < tl.num_programs(0):
            text: tl.constexpr = "prefetch.global.L2 [$1]; mov.u32 $0, 0;"
            tl.inline_asm_elementwise(text, "=r,l", [x + ahead], tl.int32, False, 1)
    scale = tl.rsqrt(tl.sum(values * values, 1, keep_dims=True) / width + eps)
    tl.store(y + places, values * scale * weights, mask, eviction_policy=policy)


@triton.jit  # type: ignore[untyped-decorator]
def backward_kernel(
    dy: tl.tensor,
    x: tl.tensor,
    weight: tl.tensor,
    dx: tl.tensor,
    shares: tl.tensor,
    rows: tl.tensor,
    eps: tl.tensor,
    width: tl.constexpr,
    span: tl.constexpr,
    stages: tl.constexpr,
) -> None:
    columns = tl.arange(0, span)
    mask = columns < width
    weights = tl.load(weight + columns, mask, 0.0).to(tl.float32)
    share = tl.zeros([span], tl.float32)
    for row in tl.range(tl.program_id(0), rows, tl.num_programs(0), num_stages=stages):
        places = row * width + columns
        values = tl.load(x + places, mask, 0.0).to(tl.float32)
        slopes = tl.load(dy + places, mask, 0.0).to(tl.float32)
        scale = tl.rsqrt(tl.sum(values * values) / width + eps)
        along = tl.sum(values * slopes * weights) * scale / width
        unit = values * scale
        tl.store(dx + places, (slopes * weights - unit * along) * scale, mask)
        share += slopes * unit
    tl.store(shares + tl.program_id(0) * width + columns, share, mask)


@triton.jit  # type: ignore[untyped-decorator]
def sum_kernel(shares: tl.tensor, sums: tl.tensor, rows: tl.tensor, width: tl.constexpr) -> None:
    columns = tl.program_id(0) * 16 + tl.arange(0, 16)
    total = tl.zeros([256, 16], tl.float32)
    for first in range(0, rows, 256):
        row = first + tl.arange(0, 256)[:, None]
        total += tl.load(shares + row * width + columns[None, :], row < rows, 0.0)
    tl.store(sums + columns, tl.sum(total, 0))


def forward(
    x: Tensor, weight: Tensor, warps: int = 4, rows: int = 1, policy: str = "", lead_bytes: int = 0
) -> Tensor:
    (height, width), y = x.shape, torch.empty_like(x)
    span, lead = triton.next_power_of_2(width), lead_bytes // (rows * width * x.element_size())
    forward_kernel[(height // rows,)](
        x, weight, y, 1e-6, width, span, rows, policy, lead, num_warps=warps
    )
    return y


def backward(
    dy: Tensor, x: Tensor, weight: Tensor, warps: int, stages: int, resident: int
) -> tuple[Tensor, Tensor]:
    (rows, width), dx, dweight = x.shape, torch.empty_like(x), torch.empty_like(weight)
    programs = resident * torch.cuda.get_device_properties().multi_processor_count
    shares = x.new_empty(programs, width, dtype=torch.float32)
    span = triton.next_power_of_2(width)
    backward_kernel[(programs,)](
        dy, x, weight, dx, shares, rows, 1e-6, width, span, stages, num_warps=warps
    )
    sum_kernel[(width // 16,)](shares, dweight, programs, width, num_warps=8)
    return dx, dweight


def variants(width: int) -> tuple[list[Callable[..., Any]], list[Callable[..., Any]]]:
    """The forward and the backward functions among which the benchmark picks the fastest."""
    warps = [n for n in (1, 2, 4, 8, 16, 32) if 8 <= triton.next_power_of_2(width) / (32 * n) <= 32]
    forwards = product(warps, (1, 2), (("", 0), ("evict_first", 0), ("", 4 << 20)))
    backwards = product(warps, (1, 2, 3), (1, 2, 3, 4) if width > 2048 else (4, 6, 8, 12))
    return (
        [
            partial(forward, warps=n * rows, rows=rows, policy=policy, lead_bytes=lead)
            for n, rows, (policy, lead) in forwards
            if n * rows <= 32
        ],
        [partial(backward, warps=n, stages=s, resident=r) for n, s, r in backwards],
    )

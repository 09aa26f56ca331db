"""Times each back end of PyTorch's attention: `sdpa.py HEADS LENGTH HEAD_SIZE BATCH SAMPLES`.

Each line has whether the attention is causal, the back end, and its median time in microseconds.
"""

import statistics
import sys

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention

BACK_ENDS = [SDPBackend.CUDNN_ATTENTION, SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION]


def microseconds(inputs: torch.Tensor, is_causal: bool, batch: int) -> float:
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    start.record()
    for _ in range(batch):
        scaled_dot_product_attention(*inputs, is_causal=is_causal)
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end)) * 1e3 / batch


def main() -> None:
    heads, length, head_size, batch, samples = map(int, sys.argv[1:])
    inputs = torch.randn(3, 1, heads, length, head_size, dtype=torch.bfloat16, device="cuda")
    for back_end in BACK_ENDS:
        for is_causal in (False, True):
            with sdpa_kernel(back_end):
                microseconds(inputs, is_causal, 1)
                times = [microseconds(inputs, is_causal, batch) for _ in range(samples)]
            print(str(is_causal).lower(), back_end.name.lower(), statistics.median(times))


if __name__ == "__main__":
    main()

#include "../common.cuh"

constexpr int THREADS = 256, LEN = 2 * THREADS;

extern "C" __global__ void __launch_bounds__(THREADS)
bitonic_sort(const unsigned *__restrict__ keys, int n, unsigned *__restrict__ sorted) {
    __shared__ unsigned staged[LEN];
    int own = threadIdx.x, at = blockIdx.x * LEN + own;
    staged[own] = at < n ? keys[at] : ~0u;
    staged[own + THREADS] = at + THREADS < n ? keys[at + THREADS] : ~0u;
#pragma unroll
    for (int half = 1; half < LEN; half *= 2) {
        bool ascends = (own & half) == 0;
#pragma unroll
        for (int stride = half; stride > 0; stride /= 2) {
            __syncthreads();
            int low = 2 * own - (own & (stride - 1));
            unsigned a = staged[low], b = staged[low + stride];
            if ((a > b) == ascends) staged[low] = b, staged[low + stride] = a;
        }
    }
    __syncthreads();
    if (at < n) sorted[at] = staged[own];
    if (at + THREADS < n) sorted[at + THREADS] = staged[own + THREADS];
}

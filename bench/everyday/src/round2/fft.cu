#include "../common.cuh"

constexpr int THREADS = 256, BITS = 10, LEN = 1 << BITS;

extern "C" __global__ void __launch_bounds__(THREADS)
fft(const float2 *__restrict__ signals, const float2 *__restrict__ twiddles,
    float2 *__restrict__ spectra) {
    __shared__ float2 staged[LEN];
    int own = threadIdx.x, start = blockIdx.x * LEN;
    for (int i = own; i < LEN; i += THREADS) staged[__brev(i) >> (32 - BITS)] = signals[start + i];
    __syncthreads();
#pragma unroll
    for (int half = 1; half < LEN; half *= 2) {
        for (int pair = own; pair < LEN / 2; pair += THREADS) {
            int k = pair & (half - 1), low = 2 * pair - k;
            float2 even = staged[low], a = staged[low + half], w = twiddles[k * (LEN / 2 / half)];
            float2 odd = {a.x * w.x - a.y * w.y, a.x * w.y + a.y * w.x};
            staged[low] = {even.x + odd.x, even.y + odd.y};
            staged[low + half] = {even.x - odd.x, even.y - odd.y};
        }
        __syncthreads();
    }
    for (int i = own; i < LEN; i += THREADS) spectra[start + i] = staged[i];
}

#include "../common.cuh"

constexpr int THREADS = 256, ITEMS = 4, BITS = 4;

// The sum of the values of the threads before this one.
__device__ unsigned exclusive_sum(unsigned value) {
    __shared__ unsigned totals[THREADS / 32];
    int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    unsigned sum = value;
#pragma unroll
    for (int distance = 1; distance < 32; distance *= 2) {
        unsigned earlier = __shfl_up_sync(~0u, sum, distance);
        if (lane >= distance) sum += earlier;
    }
    if (lane == 31) totals[warp] = sum;
    __syncthreads();
#pragma unroll
    for (int other = 0; other < THREADS / 32 - 1; other++)
        if (other < warp) sum += totals[other];
    return sum - value;
}

extern "C" __global__ void __launch_bounds__(THREADS)
radix_split(const unsigned *__restrict__ keys, int shift, unsigned *__restrict__ split) {
    __shared__ unsigned staged[THREADS * ITEMS], all_zeros;
    int first = threadIdx.x * ITEMS, start = global_index() * ITEMS;
    unsigned own[ITEMS];
    for (int item = 0; item < ITEMS; item++) own[item] = keys[start + item];
    for (int bit = shift; bit < shift + BITS; bit++) {
        unsigned zeros = 0;
        for (int item = 0; item < ITEMS; item++) zeros += ~own[item] >> bit & 1;
        unsigned next_zero = exclusive_sum(zeros);
        if (threadIdx.x == THREADS - 1) all_zeros = next_zero + zeros;
        __syncthreads();
        unsigned next_one = all_zeros + first - next_zero;
        for (int item = 0; item < ITEMS; item++)
            staged[own[item] >> bit & 1 ? next_one++ : next_zero++] = own[item];
        __syncthreads();
        for (int item = 0; item < ITEMS; item++) own[item] = staged[first + item];
    }
    for (int item = 0; item < ITEMS; item++) split[start + item] = own[item];
}

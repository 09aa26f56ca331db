#include "../common.cuh"

extern "C" __global__ void __launch_bounds__(256)
hamming(const unsigned *__restrict__ prints, const unsigned *__restrict__ references, int count,
        unsigned *__restrict__ distances) {
    int i = global_index(), lane = threadIdx.x % 32;
    unsigned own = prints[i], least = ~0u;
    for (int r = 0; r < count; r++) {
        unsigned differing = __popc(own ^ references[r * 32 + lane]);
        least = min(least, warp_sum(differing));
    }
    if (lane == 0) distances[i / 32] = least;
}

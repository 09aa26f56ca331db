#include "../common.cuh"

extern "C" __global__ void __launch_bounds__(256)
restriction(const double *__restrict__ guess, const double *__restrict__ source, double scale, int coarse_width,
            int coarse_height, double *__restrict__ coarse) {
    int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y, width = 2 * coarse_width + 3;
    if (x >= coarse_width || y >= coarse_height) return;
    constexpr double WEIGHTS[3] = {0.25, 0.5, 0.25};
    int first = (2 * y + 1) * width + 2 * x + 1;
    double sum = 0.0;
#pragma unroll
    for (int row = 0; row < 3; row++) {
        const double *own = guess + (first + row * width), *sources = source + (first + row * width);
        const double *above = own - width, *below = own + width;
#pragma unroll
        for (int k = 0; k < 3; k++) {
            double around = own[k - 1] + own[k + 1] + above[k] + below[k];
            sum += WEIGHTS[row] * WEIGHTS[k] * (sources[k] - scale * (4.0 * own[k] - around));
        }
    }
    coarse[y * coarse_width + x] = sum;
}

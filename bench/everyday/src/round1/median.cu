#include "../common.cuh"

constexpr int RADIUS = 2, WINDOW = 25;

extern "C" __global__ void __launch_bounds__(256)
median(const float *__restrict__ image, int width, int height, float *__restrict__ filtered) {
    int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
    if (x >= width || y >= height) return;
    float sorted[WINDOW];
    // Constant indices keep the window in registers.
#pragma unroll
    for (int len = 0; len < WINDOW; len++) {
        int dy = len / (2 * RADIUS + 1) - RADIUS, dx = len % (2 * RADIUS + 1) - RADIUS;
        float value = image[min(max(y + dy, 0), height - 1) * width + min(max(x + dx, 0), width - 1)];
        sorted[len] = value;
#pragma unroll
        for (int place = len; place > 0; place--) {
            if (!(sorted[place - 1] > value)) break;
            sorted[place] = sorted[place - 1];
            sorted[place - 1] = value;
        }
    }
    filtered[y * width + x] = sorted[WINDOW / 2];
}

#include "../common.cuh"

constexpr int RADIUS = 2, WINDOW = 25;

extern "C" __global__ void __launch_bounds__(256)
median(const float *__restrict__ image, int width, int height, float *__restrict__ filtered) {
    int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
    if (x >= width || y >= height) return;
    float sorted[WINDOW];
    int len = 0;
    for (int dy = -RADIUS; dy <= RADIUS; dy++) {
        const float *row = image + min(max(y + dy, 0), height - 1) * width;
        for (int dx = -RADIUS; dx <= RADIUS; dx++) {
            float value = row[min(max(x + dx, 0), width - 1)];
            int place = len++;
            for (; place > 0 && sorted[place - 1] > value; place--) sorted[place] = sorted[place - 1];
            sorted[place] = value;
        }
    }
    filtered[y * width + x] = sorted[WINDOW / 2];
}

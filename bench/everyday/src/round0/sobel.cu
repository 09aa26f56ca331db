#include "../common.cuh"

extern "C" __global__ void __launch_bounds__(256)
sobel(const uint8_t *__restrict__ image, int width, int height, uint8_t *__restrict__ edges) {
    int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
    if (x >= width || y >= height) return;
    int left = max(x - 1, 0), right = min(x + 1, width - 1);
    int top = max(y - 1, 0), bottom = min(y + 1, height - 1);
    auto at = [&](int x, int y) -> int { return image[y * width + x]; };
    auto column = [&](int x) { return at(x, top) + 2 * at(x, y) + at(x, bottom); };
    auto row = [&](int y) { return at(left, y) + 2 * at(x, y) + at(right, y); };
    int strength = abs(column(right) - column(left)) + abs(row(bottom) - row(top));
    edges[y * width + x] = min(strength / 4, 255);
}

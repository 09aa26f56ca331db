#include "../common.cuh"

constexpr int WIDTH = 32, HEIGHT = 8, HALO = 4;

extern "C" __global__ void __launch_bounds__(WIDTH * HEIGHT)
seismic_wave(const float *__restrict__ current, const float *__restrict__ previous,
             const float *__restrict__ courant_squared, int width, int height, int depth, float *__restrict__ next) {
    constexpr float WEIGHTS[HALO + 1] = {-205.0f / 72.0f, 1.6f, -0.2f, 8.0f / 315.0f, -1.0f / 560.0f};
    __shared__ float layer[HEIGHT + 2 * HALO][WIDTH + 2 * HALO];
    int i = threadIdx.x, j = threadIdx.y, x = blockIdx.x * WIDTH + i, y = blockIdx.y * HEIGHT + j;
    int row = width + 2 * HALO, plane = row * (height + 2 * HALO);
    int at = (y + HALO) * row + x + HALO, cell = y * width + x;
    float column[2 * HALO + 1];
#pragma unroll
    for (int k = 0; k < 2 * HALO; k++) column[k + 1] = current[at + k * plane];
    at += HALO * plane;
    for (int z = 0; z < depth; z++, at += plane, cell += width * height) {
#pragma unroll
        for (int k = 0; k < 2 * HALO; k++) column[k] = column[k + 1];
        column[2 * HALO] = current[at + HALO * plane];
        float centre = column[HALO];
        layer[j + HALO][i + HALO] = centre;
        if (i < HALO) {
            layer[j + HALO][i] = current[at - HALO];
            layer[j + HALO][i + WIDTH + HALO] = current[at + WIDTH];
        }
        if (j < HALO) {
            layer[j][i + HALO] = current[at - HALO * row];
            layer[j + HEIGHT + HALO][i + HALO] = current[at + HEIGHT * row];
        }
        __syncthreads();
        float laplacian = 3.0f * WEIGHTS[0] * centre;
#pragma unroll
        for (int k = 1; k <= HALO; k++) {
            float across = layer[j + HALO][i + HALO - k] + layer[j + HALO][i + HALO + k];
            float along = layer[j + HALO - k][i + HALO] + layer[j + HALO + k][i + HALO];
            laplacian += WEIGHTS[k] * (across + along + column[HALO - k] + column[HALO + k]);
        }
        next[cell] = 2.0f * centre - previous[cell] + courant_squared[cell] * laplacian;
        __syncthreads();
    }
}

#include "../common.cuh"

constexpr int TILE = 16, RADIUS = 3, PADDED = TILE + 2 * RADIUS;

__device__ float3 colour(uchar4 pixel) { return {(float)pixel.x, (float)pixel.y, (float)pixel.z}; }

extern "C" __global__ void __launch_bounds__(TILE * TILE)
bilateral(const uchar4 *__restrict__ image, int width, int height, float by_place, float by_colour,
          uchar4 *__restrict__ filtered) {
    __shared__ uchar4 staged[PADDED][PADDED];
    int left = blockIdx.x * TILE, top = blockIdx.y * TILE, x = threadIdx.x, y = threadIdx.y;
    for (int i = y * TILE + x; i < PADDED * PADDED; i += TILE * TILE) {
        int column = min(max(left + i % PADDED - RADIUS, 0), width - 1);
        int row = min(max(top + i / PADDED - RADIUS, 0), height - 1);
        staged[i / PADDED][i % PADDED] = image[row * width + column];
    }
    __syncthreads();
    if (left + x >= width || top + y >= height) return;
    uchar4 centre = staged[y + RADIUS][x + RADIUS];
    float3 sums = {};
    float total = 0.0f;
#pragma unroll
    for (int dy = -RADIUS; dy <= RADIUS; dy++)
#pragma unroll
        for (int dx = -RADIUS; dx <= RADIUS; dx++) {
            float3 other = colour(staged[y + RADIUS + dy][x + RADIUS + dx]);
            float3 unlike = other - colour(centre);
            float weight = expf(-(dx * dx + dy * dy) * by_place - dot(unlike, unlike) * by_colour);
            sums = sums + other * weight;
            total += weight;
        }
    filtered[(top + y) * width + left + x] = make_uchar4(
        sums.x / total + 0.5f, sums.y / total + 0.5f, sums.z / total + 0.5f, centre.w);
}

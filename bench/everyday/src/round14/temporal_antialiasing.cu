#include "../common.cuh"

constexpr float NEW_SHARE = 0.1f;

__device__ inline float3 rgb(float4 pixel) { return {pixel.x, pixel.y, pixel.z}; }

__device__ inline float3 to_ycocg(float3 colour) {
    float magenta = 0.25f * (colour.x + colour.z);
    return {0.5f * colour.y + magenta, 0.5f * (colour.x - colour.z), 0.5f * colour.y - magenta};
}

__device__ inline float3 to_rgb(float3 colour) {
    return {colour.x - colour.z + colour.y, colour.x + colour.z, colour.x - colour.z - colour.y};
}

__device__ inline void catmull_rom(float t, float (&weights)[4]) {
    weights[0] = t * (t * (1.0f - 0.5f * t) - 0.5f);
    weights[1] = 1.0f + t * t * (1.5f * t - 2.5f);
    weights[2] = t * (0.5f + t * (2.0f - 1.5f * t));
    weights[3] = t * t * (0.5f * t - 0.5f);
}

__device__ inline float deviations(float away, float variance) { return fabsf(away / sqrtf(fmaxf(variance, 1e-6f))); }

extern "C" __global__ void __launch_bounds__(256)
temporal_antialiasing(const float4 *__restrict__ colours, const float *__restrict__ depths,
                      const float2 *__restrict__ motions, const float4 *__restrict__ history, int width, int height,
                      float4 *__restrict__ image) {
    int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
    if (x >= width || y >= height) return;
    auto clamped = [=](int x, int y) { return min(max(y, 0), height - 1) * width + min(max(x, 0), width - 1); };
    int own = y * width + x, front = own;
    float3 sum = {}, squares = {}, result;
    float least_depth = INFINITY;
#pragma unroll
    for (int k = 0; k < 9; k++) {
        int other = clamped(x + k % 3 - 1, y + k / 3 - 1);
        float3 shown = rgb(colours[other]), colour = to_ycocg(shown);
        if (k == 4) result = shown;
        sum = sum + colour;
        squares = squares + colour * colour;
        float depth = depths[other];
        if (depth < least_depth) least_depth = depth, front = other;
    }
    float2 motion = motions[front];
    float u = x + motion.x, v = y + motion.y;
    if (u >= 0.0f && u < width && v >= 0.0f && v < height) {
        float across[4], down[4];
        catmull_rom(u - floorf(u), across);
        catmull_rom(v - floorf(v), down);
        float3 earlier = {};
#pragma unroll
        for (int j = 0; j < 4; j++) {
            float3 row = {};
#pragma unroll
            for (int i = 0; i < 4; i++) row = row + rgb(history[clamped(int(u) + i - 1, int(v) + j - 1)]) * across[i];
            earlier = earlier + row * down[j];
        }
        float3 mean = sum * (1.0f / 9.0f), variance = squares * (1.0f / 9.0f) - mean * mean;
        float3 away = to_ycocg(earlier) - mean;
        float excess = fmaxf(fmaxf(deviations(away.x, variance.x), deviations(away.y, variance.y)),
                             deviations(away.z, variance.z));
        if (excess > 1.0f) earlier = to_rgb(mean + away * (1.0f / excess));
        result = earlier * (1.0f - NEW_SHARE) + result * NEW_SHARE;
    }
    image[own] = {result.x, result.y, result.z, 1.0f};
}

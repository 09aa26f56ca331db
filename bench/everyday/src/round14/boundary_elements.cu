#include "../common.cuh"

constexpr float PI = 3.14159265f;

struct __align__(8) Panel {
    float3 centre;
    float near_squared;
    float2 strength;
};
static_assert(sizeof(Panel) == 24);

__device__ inline float2 green(float wavenumber, float distance) {
    float sine, cosine, scale = 1.0f / (4.0f * PI * distance);
    sincosf(wavenumber * distance, &sine, &cosine);
    return {cosine * scale, sine * scale};
}

__device__ inline float2 near_mean(const float3 *__restrict__ corners, float wavenumber, float3 point) {
    constexpr float RULE[7][4] = {
        {1.0f / 3.0f, 1.0f / 3.0f, 1.0f / 3.0f, 0.45f},
        {0.5f, 0.5f, 0.0f, 2.0f / 15.0f},
        {0.0f, 0.5f, 0.5f, 2.0f / 15.0f},
        {0.5f, 0.0f, 0.5f, 2.0f / 15.0f},
        {1.0f, 0.0f, 0.0f, 0.05f},
        {0.0f, 1.0f, 0.0f, 0.05f},
        {0.0f, 0.0f, 1.0f, 0.05f},
    };
    float3 a = corners[0], b = corners[1], c = corners[2];
    float2 mean = {};
#pragma unroll
    for (int k = 0; k < 7; k++) {
        float2 value = green(wavenumber, length(point - (a * RULE[k][0] + b * RULE[k][1] + c * RULE[k][2])));
        mean = {mean.x + RULE[k][3] * value.x, mean.y + RULE[k][3] * value.y};
    }
    return mean;
}

extern "C" __global__ void __launch_bounds__(128)
boundary_elements(const Panel *__restrict__ panels, int count, const float3 *__restrict__ corners, float wavenumber,
                  const float3 *__restrict__ points, int n, float2 *__restrict__ pressures) {
    int i = global_index() / 32, lane = threadIdx.x % 32;
    if (i >= n) return;
    float3 point = points[i];
    float2 own = {};
    for (int k = lane; k < count; k += 32) {
        Panel panel = panels[k];
        float3 apart = point - panel.centre;
        float squared = dot(apart, apart);
        float2 mean = squared >= panel.near_squared ? green(wavenumber, sqrtf(squared))
                                                    : near_mean(corners + 3 * k, wavenumber, point);
        own.x += panel.strength.x * mean.x - panel.strength.y * mean.y;
        own.y += panel.strength.y * mean.x + panel.strength.x * mean.y;
    }
    float2 total = {warp_sum(own.x), warp_sum(own.y)};
    if (lane == 0) pressures[i] = total;
}

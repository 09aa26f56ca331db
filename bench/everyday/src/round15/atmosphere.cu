#include "../common.cuh"

constexpr float PI = 3.14159265f, GROUND = 6360.0f, TOP = 6420.0f;
constexpr float MIE = 0.021f, ASYMMETRY = 0.76f, SUNLIGHT = 40.0f;
constexpr int VIEW_STEPS = 16, SUN_STEPS = 8;

// It is not positive for a ray that misses.
__device__ inline float to_ground(float3 origin, float3 direction) {
    float middle = -dot(origin, direction), square = middle * middle - dot(origin, origin) + GROUND * GROUND;
    return square > 0.0f ? middle - sqrtf(square) : 0.0f;
}

__device__ inline float to_space(float3 origin, float3 direction) {
    float middle = -dot(origin, direction), square = middle * middle - dot(origin, origin) + TOP * TOP;
    return square > 0.0f ? middle + sqrtf(square) : 0.0f;
}

__device__ inline float2 densities(float3 point) {
    float altitude = length(point) - GROUND;
    return {expf(-0.125f * altitude), expf(-0.8f * altitude)};
}

extern "C" __global__ void __launch_bounds__(256)
atmosphere(float sun_x, float sun_y, float sun_z, int width, int height, float3 *__restrict__ pixels) {
    int i = global_index();
    if (i >= width * height) return;
    const float3 sun = {sun_x, sun_y, sun_z}, eye = {0.0f, GROUND + 2.0f, 0.0f}, rayleigh = {0.0058f, 0.0135f, 0.0331f};
    float east, north, up, level;
    sincosf(2.0f * PI * (i % width) / width, &east, &north);
    sincosf(1.7f * (i / width) / height - 0.15f, &up, &level);
    float3 view = {east * level, up, north * level}, air = {}, haze = {};
    float ground = to_ground(eye, view), step = (ground > 0.0f ? ground : to_space(eye, view)) / VIEW_STEPS;
    float2 depth = {};
    for (int j = 0; j < VIEW_STEPS; j++) {
        float3 point = eye + view * ((j + 0.5f) * step);
        float2 density = densities(point), matter = {density.x * step, density.y * step}, sum = {};
        depth = {depth.x + matter.x, depth.y + matter.y};
        if (to_ground(point, sun) > 0.0f) continue;
        float sun_step = to_space(point, sun) / SUN_STEPS;
#pragma unroll
        for (int k = 0; k < SUN_STEPS; k++) {
            float2 there = densities(point + sun * ((k + 0.5f) * sun_step));
            sum = {sum.x + there.x, sum.y + there.y};
        }
        float3 by_air = rayleigh * (depth.x + sum.x * sun_step);
        float by_haze = 1.1f * MIE * (depth.y + sum.y * sun_step);
        float3 passed = {expf(-(by_air.x + by_haze)), expf(-(by_air.y + by_haze)), expf(-(by_air.z + by_haze))};
        air = air + passed * matter.x;
        haze = haze + passed * matter.y;
    }
    float cosine = dot(view, sun), air_phase = 3.0f / (16.0f * PI) * (1.0f + cosine * cosine);
    float spread = 1.0f + ASYMMETRY * ASYMMETRY - 2.0f * ASYMMETRY * cosine;
    float haze_phase = (1.0f - ASYMMETRY * ASYMMETRY) / (4.0f * PI) / (spread * sqrtf(spread));
    pixels[i] = (air * rayleigh * air_phase + haze * (MIE * haze_phase)) * SUNLIGHT;
}

#include "../common.cuh"

constexpr int STEPS = 96;
constexpr float FAR = 40.0f;

__device__ float repeat(float x) { return x - 4.0f * floorf(x * 0.25f) - 2.0f; }

__device__ float distance_to_scene(float3 point) {
    float3 local = {repeat(point.x), point.y - 1.0f, repeat(point.z)};
    float ball = length(local) - 0.7f;
    float across = sqrtf(local.x * local.x + local.z * local.z) - 1.3f;
    float ring = sqrtf(across * across + local.y * local.y) - 0.2f;
    return fminf(fminf(point.y, ball), ring);
}

__device__ float depth_at(int pixel, int side) {
    float x = (float)(pixel % side) / side, y = (float)(pixel / side) / side;
    float3 eye = {0.3f, 3.0f, 0.0f}, direction = normalize({x - 0.5f, 0.1f - y, 1.0f});
    float depth = 0.0f;
    for (int step = 0; step < STEPS; step++) {
        float distance = distance_to_scene(eye + direction * depth);
        if (distance < 1e-3f) return depth;
        depth += distance;
        if (depth > FAR) break;
    }
    return FAR;
}

extern "C" __global__ void __launch_bounds__(128) sphere_trace(int side, float *__restrict__ depths) {
    int pixel = global_index();
    if (pixel < side * side) depths[pixel] = depth_at(pixel, side);
}

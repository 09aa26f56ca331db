#include "../common.cuh"

constexpr int SIDE = 1024;
constexpr float NEAR = 0.5f, ROOT_2 = 1.41421356f;

struct __align__(16) Instance {
    float4 rotation;
    float3 translation;
    float scale;
};

struct __align__(16) Meshlet {
    float3 centre;
    float radius;
    float3 cone_axis;
    float cone_sine;
};

enum Verdict : uint8_t { VISIBLE, OUTSIDE, FACES_AWAY, TOO_SMALL, HIDDEN };

__device__ inline float3 rotate(float4 rotation, float3 v) {
    float3 axis = {rotation.x, rotation.y, rotation.z};
    float w = rotation.w;
    return v * (w * w - dot(axis, axis)) + axis * (2.0f * dot(v, axis)) + cross(axis, v) * (2.0f * w);
}

__device__ inline int to_pixels(float place) { return roundf(fminf(fmaxf((place + 1.0f) * (SIDE / 2), 0.0f), SIDE - 1)); }

__device__ inline Verdict judge(Instance instance, Meshlet meshlet, const float *__restrict__ pyramid,
                                const int *__restrict__ starts) {
    float3 centre = rotate(instance.rotation, meshlet.centre) * instance.scale + instance.translation;
    float radius = meshlet.radius * instance.scale, front = centre.z - radius, back = centre.z + radius;
    if (back < NEAR || fmaxf(fabsf(centre.x), fabsf(centre.y)) - centre.z > ROOT_2 * radius) return OUTSIDE;
    float3 axis = rotate(instance.rotation, meshlet.cone_axis);
    if (dot(centre, axis) >= meshlet.cone_sine * length(centre) + radius) return FACES_AWAY;
    if (front < NEAR) return VISIBLE;
    float over_front = 1.0f / front, over_back = 1.0f / back;
    auto least = [&](float place) { return to_pixels(fminf(place * over_front, place * over_back)); };
    auto most = [&](float place) { return to_pixels(fmaxf(place * over_front, place * over_back)); };
    int left = least(centre.x - radius), right = most(centre.x + radius);
    int top = least(centre.y - radius), bottom = most(centre.y + radius);
    if (left == right || top == bottom) return TOO_SMALL;
    int level = 32 - __clz(max(right - left, bottom - top) - 1), width = SIDE >> level;
    const float *texels = pyramid + starts[level];
    for (int y = top >> level; y <= bottom >> level; y++)
        for (int x = left >> level; x <= right >> level; x++)
            if (texels[y * width + x] >= front) return VISIBLE;
    return HIDDEN;
}

extern "C" __global__ void __launch_bounds__(256)
meshlet_culling(const int2 *__restrict__ candidates, const Instance *__restrict__ instances,
                const Meshlet *__restrict__ meshlets, const float *__restrict__ pyramid, const int *__restrict__ starts, int n,
                Verdict *__restrict__ verdicts) {
    int i = global_index();
    if (i >= n) return;
    int2 candidate = candidates[i];
    verdicts[i] = judge(instances[candidate.x], meshlets[candidate.y], pyramid, starts);
}

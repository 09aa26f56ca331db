#include "../common.cuh"

__device__ inline float mix(float from, float to, float share) { return from + (to - from) * share; }
__device__ inline float ease(float t) { return t * t * t * (t * (t * 6.0f - 15.0f) + 10.0f); }

__device__ inline float noise(const uint8_t *__restrict__ permutation, const float3 *__restrict__ gradients,
                              float3 point) {
    float3 cell = {floorf(point.x), floorf(point.y), floorf(point.z)}, part = point - cell;
    auto corner = [&](int x, int y, int z) {
        int hash = permutation[(int(cell.x) + x) & 255];
        hash = permutation[(hash + int(cell.y) + y) & 255];
        hash = permutation[(hash + int(cell.z) + z) & 255];
        return dot(gradients[hash], part - make_float3(x, y, z));
    };
    auto edge = [&](int y, int z) { return mix(corner(0, y, z), corner(1, y, z), ease(part.x)); };
    auto face = [&](int z) { return mix(edge(0, z), edge(1, z), ease(part.y)); };
    return mix(face(0), face(1), ease(part.z));
}

extern "C" __global__ void __launch_bounds__(256)
gradient_noise(const uint8_t *__restrict__ permutation, const float3 *__restrict__ gradients, int octaves,
               const float3 *__restrict__ points, int n, float *__restrict__ heights) {
    int i = global_index();
    if (i >= n) return;
    float3 point = points[i];
    float height = 0.0f, amplitude = 1.0f, weight = 1.0f;
    for (int octave = 0; octave < octaves; octave++) {
        float folded = 1.0f - fabsf(noise(permutation, gradients, point)), ridge = folded * folded * weight;
        height += amplitude * ridge;
        weight = fminf(1.5f * ridge, 1.0f);
        amplitude *= 0.5f;
        point = point * 2.0f;
    }
    heights[i] = height;
}

#include "../common.cuh"

constexpr int SIDE = 128, SAMPLES = 64;
constexpr float TAU = 6.28318531f;

__device__ inline float4 operator+(float4 a, float4 b) { return {a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w}; }
__device__ inline float4 operator*(float4 a, float b) { return {a.x * b, a.y * b, a.z * b, a.w * b}; }
__device__ inline float4 mix(float4 a, float4 b, float share) { return a * (1.0f - share) + b * share; }

__device__ inline float3 direction_of(unsigned i, unsigned side) {
    unsigned row = i / side, face = row / side;
    float u = float(2 * (i % side) + 1) / side - 1.0f, v = float(2 * (row % side) + 1) / side - 1.0f;
    float major = face & 1 ? -1.0f : 1.0f;
    return normalize(face < 2 ? float3{major, u, v} : face < 4 ? float3{v, major, u} : float3{u, v, major});
}

__device__ inline float4 look_up(const float4 *__restrict__ faces, float3 direction) {
    float3 size = {fabsf(direction.x), fabsf(direction.y), fabsf(direction.z)};
    int axis = size.x >= size.y && size.x >= size.z ? 0 : size.y >= size.z ? 1 : 2;
    // Its z is the major axis.
    float3 turned = axis == 0   ? float3{direction.y, direction.z, direction.x}
                    : axis == 1 ? float3{direction.z, direction.x, direction.y}
                                : direction;
    float scale = 1.0f / fabsf(turned.z);
    auto to_texels = [&](float across) { return fminf(fmaxf((across * scale + 1.0f) * (SIDE / 2) - 0.5f, 0.0f), SIDE - 1); };
    float u = to_texels(turned.x), v = to_texels(turned.y);
    int x = min(int(u), SIDE - 2), y = min(int(v), SIDE - 2);
    const float4 *corner = faces + ((2 * axis + (turned.z < 0.0f)) * SIDE + y) * SIDE + x;
    return mix(mix(corner[0], corner[1], u - x), mix(corner[SIDE], corner[SIDE + 1], u - x), v - y);
}

extern "C" __global__ void __launch_bounds__(256)
specular_prefilter(const float4 *__restrict__ faces, int side, float roughness, float4 *__restrict__ texels) {
    int i = global_index();
    if (i >= 6 * side * side) return;
    float3 normal = direction_of(i, side);
    // The frame of Duff and others, which glam uses too.
    float sign = copysignf(1.0f, normal.z), scale = -1.0f / (sign + normal.z), skew = normal.x * normal.y * scale;
    float3 tangent = {1.0f + sign * normal.x * normal.x * scale, sign * skew, -sign * normal.x};
    float3 bitangent = {skew, sign + normal.y * normal.y * scale, -normal.y};
    float width = roughness * roughness, weights = 0.0f;
    float4 light = {};
    for (int k = 0; k < SAMPLES; k++) {
        float height = __brev(k) * 0x1p-32f, cos_squared = (1.0f - height) / (1.0f + (width * width - 1.0f) * height);
        float weight = 2.0f * cos_squared - 1.0f;
        if (weight <= 0.0f) continue;
        float up = sqrtf(cos_squared), out = sqrtf(1.0f - cos_squared), sine, cosine;
        sincosf(k * (TAU / SAMPLES), &sine, &cosine);
        float3 halfway = tangent * (out * cosine) + bitangent * (out * sine) + normal * up;
        light = light + look_up(faces, halfway * (2.0f * up) - normal) * weight;
        weights += weight;
    }
    texels[i] = {light.x / weights, light.y / weights, light.z / weights, light.w / weights};
}

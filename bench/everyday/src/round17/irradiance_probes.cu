#include "../common.cuh"

constexpr int WIDTH = 32, HEIGHT = 8, DEPTH = 32;
constexpr float BIAS = 0.1f;

struct __align__(16) Probe {
    float3 coefficients[9];
    float trust;
};
struct __align__(8) Surface {
    float3 point, normal;
};

__device__ inline float clamp(float value, float most) { return fminf(fmaxf(value, 0.0f), most); }

extern "C" __global__ void __launch_bounds__(256)
irradiance_probes(const Probe *__restrict__ probes, const Surface *__restrict__ surfaces, int n,
                  float3 *__restrict__ colours) {
    int i = global_index();
    if (i >= n) return;
    Surface surface = surfaces[i];
    float3 lifted = surface.point + surface.normal * BIAS, light = {};
    lifted = {clamp(lifted.x, WIDTH - 1), clamp(lifted.y, HEIGHT - 1), clamp(lifted.z, DEPTH - 1)};
    int3 cell = {min((int)lifted.x, WIDTH - 2), min((int)lifted.y, HEIGHT - 2), min((int)lifted.z, DEPTH - 2)};
    float x = surface.normal.x, y = surface.normal.y, z = surface.normal.z, total_weight = 0.0f;
    float harmonics[9] = {1.0f, y, z, x, x * y, y * z, 3.0f * z * z - 1.0f, x * z, x * x - y * y};
#pragma unroll
    for (int corner = 0; corner < 8; corner++) {
        int3 place = {cell.x + (corner & 1), cell.y + (corner >> 1 & 1), cell.z + (corner >> 2)};
        Probe probe = probes[(place.z * HEIGHT + place.y) * WIDTH + place.x];
        float3 towards = float3{(float)place.x, (float)place.y, (float)place.z} - lifted;
        float nearness = (1.0f - fabsf(towards.x)) * (1.0f - fabsf(towards.y)) * (1.0f - fabsf(towards.z));
        float distance = length(towards), per_distance = distance > 0.0f ? 1.0f / distance : 0.0f;
        float facing = 0.5f + 0.5f * dot(towards * per_distance, surface.normal);
        float weight = probe.trust * nearness * (facing * facing + 0.2f);
        float3 seen = probe.coefficients[0];
#pragma unroll
        for (int k = 1; k < 9; k++) seen = seen + probe.coefficients[k] * harmonics[k];
        light = light + float3{fmaxf(seen.x, 0.0f), fmaxf(seen.y, 0.0f), fmaxf(seen.z, 0.0f)} * weight;
        total_weight += weight;
    }
    colours[i] = {light.x / total_weight, light.y / total_weight, light.z / total_weight};
}

#include "../common.cuh"

constexpr int CANDIDATES = 24;

struct __align__(16) Light {
    float3 corner, edges[2], radiance;
};
struct __align__(8) Alias {
    float threshold;
    int other;
};
struct Surface {
    float3 position, normal, albedo;
};
struct __align__(16) Choice {
    int light;
    float u, v, weight;
};
static_assert(sizeof(Light) == 48 && sizeof(Surface) == 36);

struct Random {
    unsigned state;

    __device__ float uniform() {
        state = state * 1664525u + 1013904223u;
        return ((state ^ state >> 15) * 0x9e3779b1u >> 8) * (1.0f / (1 << 24));
    }
};

__device__ inline float luminance(float3 colour) { return dot(colour, {0.2126f, 0.7152f, 0.0722f}); }

extern "C" __global__ void __launch_bounds__(128)
light_sampling(const Light *__restrict__ lights, const Alias *__restrict__ aliases, int count, float power,
               const Surface *__restrict__ surfaces, int n, Choice *__restrict__ choices) {
    int pixel = global_index();
    if (pixel >= n) return;
    Surface surface = surfaces[pixel];
    Random random = {pixel * 0x85ebca6bu};
    Choice kept = {-1, 0.0f, 0.0f, 0.0f};
    float total = 0.0f, kept_target = 0.0f;
    for (int k = 0; k < CANDIDATES; k++) {
        int column = random.uniform() * count;
        Alias alias = aliases[column];
        int index = random.uniform() < alias.threshold ? column : alias.other;
        float u = random.uniform(), v = random.uniform(), luck = random.uniform();
        if (u + v > 1.0f) u = 1.0f - u, v = 1.0f - v;
        Light light = lights[index];
        float3 towards = light.corner + light.edges[0] * u + light.edges[1] * v - surface.position;
        float3 facing = cross(light.edges[0], light.edges[1]);
        float arriving = dot(surface.normal, towards), leaving = -dot(facing, towards);
        if (!(arriving > 0.0f && leaving > 0.0f)) continue;
        float squared = dot(towards, towards), geometry = arriving * leaving / (length(facing) * (squared * squared));
        float target = luminance(surface.albedo * light.radiance) * geometry;
        float weight = target * power / luminance(light.radiance);
        total += weight;
        if (luck * total < weight) kept = {index, u, v, 0.0f}, kept_target = target;
    }
    if (kept.light >= 0) kept.weight = total / (CANDIDATES * kept_target);
    choices[pixel] = kept;
}

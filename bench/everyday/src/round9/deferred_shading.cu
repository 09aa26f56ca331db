#include "../common.cuh"

constexpr float PI = 3.14159265f;

enum Source : unsigned { SUN, BULB, SPOT };

struct __align__(16) Surface {
    float3 position, normal;
    uint8_t albedo[3], metalness;
    float roughness;
};
struct Light {
    float3 colour;
    Source source;
    // A sun has its direction in `position`.
    float3 position, axis;
    float edge;
};
static_assert(sizeof(Surface) == 32 && sizeof(Light) == 44);

__device__ inline float3 mix(float3 from, float3 to, float share) { return from + (to - from) * share; }

__device__ inline float masking(float cosine, float spread) {
    return cosine + sqrtf(spread + (1.0f - spread) * cosine * cosine);
}

extern "C" __global__ void __launch_bounds__(256)
deferred_shading(const Surface *__restrict__ surfaces, int n, const Light *__restrict__ lights, int count,
                 float eye_x, float eye_y, float eye_z, float3 *__restrict__ image) {
    int pixel = global_index();
    if (pixel >= n) return;
    Surface surface = surfaces[pixel];
    float3 albedo = {surface.albedo[0] / 255.0f, surface.albedo[1] / 255.0f, surface.albedo[2] / 255.0f};
    float metalness = surface.metalness / 255.0f, squared = surface.roughness * surface.roughness;
    float3 diffuse = albedo * ((1.0f - metalness) * (1.0f / PI));
    float3 head_on = mix({0.04f, 0.04f, 0.04f}, albedo, metalness), sum = {};
    float3 view = normalize(float3{eye_x, eye_y, eye_z} - surface.position);
    float spread = squared * squared, view_masking = masking(fmaxf(dot(surface.normal, view), 0.0f), spread);
    for (int k = 0; k < count; k++) {
        const Light &light = lights[k];
        float3 towards = light.position;
        float share = 1.0f;
        if (light.source != SUN) {
            towards = towards - surface.position;
            share = 1.0f / dot(towards, towards);
            towards = towards * sqrtf(share);
            if (light.source == SPOT) {
                float inside = __saturatef((-dot(towards, light.axis) - light.edge) * 10.0f);
                share *= inside * inside;
            }
        }
        float cosine = dot(surface.normal, towards);
        if (!(cosine > 0.0f && share > 0.0f)) continue;
        float3 half = normalize(towards + view);
        float aligned = dot(surface.normal, half), peak = aligned * aligned * (spread - 1.0f) + 1.0f;
        float gloss = spread / (PI * peak * peak * masking(cosine, spread) * view_masking);
        float grazing = 1.0f - dot(half, view), twice = grazing * grazing;
        float3 fresnel = mix(head_on, {1.0f, 1.0f, 1.0f}, twice * twice * grazing);
        sum = sum + (diffuse + fresnel * gloss) * light.colour * (share * cosine);
    }
    image[pixel] = sum;
}

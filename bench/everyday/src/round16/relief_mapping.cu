#include "../common.cuh"

constexpr int SIDE = 512, BISECTIONS = 5, SHADOW_STEPS = 12;
constexpr float DEEPEST = 24.0f;

struct __align__(16) Fragment {
    float2 texel;
    float3 to_eye, to_light;
};
static_assert(sizeof(Fragment) == 32);

__device__ inline float mix(float a, float b, float share) { return a + (b - a) * share; }
__device__ inline float2 along(float2 from, float2 slant, float by) { return {from.x + slant.x * by, from.y + slant.y * by}; }

__device__ inline float2 slant(float3 direction) {
    float scale = DEEPEST / direction.z;
    return {direction.x * scale, direction.y * scale};
}

__device__ inline float depth_at(const uint8_t *__restrict__ depths, float2 place) {
    float left = floorf(place.x), top = floorf(place.y);
    int x = int(left) & (SIDE - 1), next_x = (x + 1) & (SIDE - 1), y = int(top);
    const uint8_t *near = depths + (y & (SIDE - 1)) * SIDE, *far = depths + ((y + 1) & (SIDE - 1)) * SIDE;
    float share = place.x - left;
    return mix(mix(near[x], near[next_x], share), mix(far[x], far[next_x], share), place.y - top) * (1.0f / 255.0f);
}

extern "C" __global__ void __launch_bounds__(256)
relief_mapping(const uint8_t *__restrict__ depths, const Fragment *__restrict__ fragments, int n, float3 *__restrict__ hits) {
    int i = global_index();
    if (i >= n) return;
    Fragment fragment = fragments[i];
    float2 sight = slant(fragment.to_eye);
    auto is_under = [&](float depth) { return depth >= depth_at(depths, along(fragment.texel, sight, -depth)); };
    int layers = 40.0f - 28.0f * fragment.to_eye.z, layer = 1;
    float thickness = 1.0f / layers;
    while (layer < layers && !is_under(layer * thickness)) layer++;
    float depth = (layer - 0.5f) * thickness, step = 0.25f * thickness, light = 0.0f;
#pragma unroll
    for (int k = 0; k < BISECTIONS; k++) {
        depth += is_under(depth) ? -step : step;
        step *= 0.5f;
    }
    float2 place = along(fragment.texel, sight, -depth);
    if (fragment.to_light.z > 0.05f) {
        float2 beam = slant(fragment.to_light);
        float shadow = 0.0f;
        for (int k = 1; k <= SHADOW_STEPS && shadow < 1.0f; k++) {
            float rise = depth * (k * (1.0f / SHADOW_STEPS));
            shadow = fmaxf(shadow, 8.0f * (depth - rise - depth_at(depths, along(place, beam, rise))));
        }
        if (shadow < 1.0f) light = (1.0f - shadow) * fragment.to_light.z;
    }
    hits[i] = {place.x, place.y, light};
}

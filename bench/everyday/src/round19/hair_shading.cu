#include "../common.cuh"

constexpr float PI = 3.14159265f, TAU = 2 * PI, ROOT_TAU = 2.50662827f;
constexpr float REFRACTION = 1.55f, CUTICLE_TILT = 0.035f, AZIMUTH_SPREAD = 0.25f;

struct alignas(16) Fragment {
    float3 position, tangent;
    float offset, melanin;
};

struct Light {
    float3 position, intensity;
};

struct Lobe {
    float3 colour;
    float inclination, width, azimuth;
};

__device__ inline float square(float x) { return x * x; }

__device__ inline float3 towards(const Lobe &lobe, float inclination, float azimuth) {
    float deviation = (inclination - lobe.inclination) / lobe.width;
    float gaussian = expf(-0.5f * deviation * deviation) / (lobe.width * ROOT_TAU);
    float turn = azimuth - lobe.azimuth;
    float decay = expf(-fabsf(turn - TAU * roundf(turn / TAU)) / AZIMUTH_SPREAD);
    float logistic = decay / (AZIMUTH_SPREAD * square(1.0f + decay));
    return lobe.colour * (gaussian * logistic);
}

extern "C" __global__ void hair_shading(const Fragment *__restrict__ fragments, const Light *__restrict__ lights,
                                        int light_count, float roughness, int n, float3 *__restrict__ colours) {
    int i = global_index();
    if (i >= n) return;
    Fragment fragment = fragments[i];
    float3 tangent = fragment.tangent, to_eye = normalize(fragment.position) * -1.0f;
    float3 side = normalize(cross(tangent, to_eye)), front = cross(side, tangent);

    float sine = dot(tangent, to_eye), cosine = sqrtf(1.0f - sine * sine);
    float inner_offset = fragment.offset * cosine / sqrtf(square(REFRACTION) - sine * sine);
    float chord = 2.0f * sqrtf((1.0f - square(inner_offset)) / (1.0f - square(sine / REFRACTION)));
    float depth = -fragment.melanin * chord;
    float3 passed = {expf(0.42f * depth), expf(0.7f * depth), expf(1.37f * depth)};
    float head_on = square((REFRACTION - 1.0f) / (REFRACTION + 1.0f));
    float grazing = 1.0f - cosine * sqrtf(1.0f - square(fragment.offset));
    float fresnel = head_on + (1.0f - head_on) * (square(square(grazing)) * grazing);
    float3 through = passed * square(1.0f - fresnel);
    float mirror = -asinf(sine), reflected = -2.0f * asinf(fragment.offset), bend = 2.0f * asinf(inner_offset) + PI;
    Lobe lobes[3] = {
        {{fresnel, fresnel, fresnel}, mirror - 2.0f * CUTICLE_TILT, roughness, reflected},
        {through, mirror + CUTICLE_TILT, 0.5f * roughness, reflected + bend},
        {through * passed * fresnel, mirror + 4.0f * CUTICLE_TILT, 2.0f * roughness, reflected + 2.0f * bend},
    };

    float3 colour = {};
    for (int k = 0; k < light_count; k++) {
        Light light = lights[k];
        float3 offset = light.position - fragment.position, share = {};
        float inclination = asinf(fminf(fmaxf(dot(normalize(offset), tangent), -1.0f), 1.0f));
        float azimuth = atan2f(dot(offset, side), dot(offset, front));
#pragma unroll
        for (int path = 0; path < 3; path++) share = share + towards(lobes[path], inclination, azimuth);
        colour = colour + share * light.intensity * (1.0f / dot(offset, offset));
    }
    colours[i] = colour;
}

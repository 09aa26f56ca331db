#include "../common.cuh"

constexpr int BOUNCES = 8;

enum Material : unsigned { MATTE, METAL, GLASS, LIGHT };

struct Sphere {
    float3 centre;
    float radius;
    float3 colour;
    Material material;
    float parameter;
};

struct Random {
    unsigned state;

    __device__ float unit() {
        state = state * 1664525u + 1013904223u;
        return (state >> 8) / 16777216.0f;
    }

    __device__ float3 direction() {
        float z = 2.0f * unit() - 1.0f, radius = sqrtf(1.0f - z * z), sine, cosine;
        sincosf(6.2831855f * unit(), &sine, &cosine);
        return {radius * cosine, radius * sine, z};
    }
};

__device__ float3 trace(const Sphere *__restrict__ spheres, int count, float3 direction,
                        Random &random) {
    float3 origin = {0.0f, 2.0f, -6.0f}, weight = {1.0f, 1.0f, 1.0f};
    for (int bounce = 0; bounce < BOUNCES; bounce++) {
        float nearest = INFINITY;
        int hit = -1;
        for (int i = 0; i < count; i++) {
            float3 offset = spheres[i].centre - origin;
            float middle = dot(offset, direction), radius = spheres[i].radius;
            float discriminant = middle * middle - dot(offset, offset) + radius * radius;
            if (discriminant < 0.0f) continue;
            float half = sqrtf(discriminant);
            float distance = middle - half > 0.01f ? middle - half : middle + half;
            if (distance > 0.01f && distance < nearest) nearest = distance, hit = i;
        }
        if (hit < 0) return weight * (0.6f + 0.4f * direction.y);
        const Sphere &sphere = spheres[hit];
        origin = origin + direction * nearest;
        weight = weight * sphere.colour;
        float3 normal = (origin - sphere.centre) * (1.0f / sphere.radius);
        float cosine = dot(direction, normal);
        float3 mirrored = direction - normal * (2.0f * cosine);
        switch (sphere.material) {
        case LIGHT: return weight * 4.0f;
        case MATTE: direction = normal + random.direction() * 0.99f; break;
        case METAL: direction = mirrored + random.direction() * sphere.parameter; break;
        default:
            float ratio = cosine < 0.0f ? 1.0f / sphere.parameter : sphere.parameter;
            float squared = 1.0f - ratio * ratio * (1.0f - cosine * cosine);
            float m = 1.0f - fabsf(cosine), m2 = m * m;
            if (squared < 0.0f || random.unit() < 0.04f + 0.96f * (m2 * m2 * m))
                direction = mirrored;
            else
                direction = direction * ratio +
                            normal * (copysignf(sqrtf(squared), cosine) - ratio * cosine);
        }
        direction = normalize(direction);
    }
    return {};
}

extern "C" __global__ void __launch_bounds__(128)
path_trace(const Sphere *__restrict__ spheres, int count, int side, int samples,
           float3 *__restrict__ image) {
    int pixel = global_index();
    if (pixel >= side * side) return;
    Random random = {pixel * 0x9e3779b1u};
    float3 sum = {};
    for (int sample = 0; sample < samples; sample++) {
        float x = (pixel % side + random.unit()) / side;
        float y = (pixel / side + random.unit()) / side;
        sum = sum + trace(spheres, count, normalize({x - 0.5f, 0.2f - y, 1.0f}), random);
    }
    image[pixel] = sum * (1.0f / samples);
}

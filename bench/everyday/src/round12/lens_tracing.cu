#include "../common.cuh"

constexpr int MOST_STEPS = 8;

enum Profile : unsigned { STOP, SPHERE, ASPHERE };

struct __align__(16) Surface {
    Profile profile;
    // A sphere has only the first, which is its curvature.
    float terms[3];
    float distance, radius, cauchy[2];
};
struct Sample {
    float film[2], slope[2], wavelength;
};
static_assert(sizeof(Surface) == 32 && sizeof(Sample) == 20);

// Moves the point along the ray to the surface.
__device__ inline bool hit(const Surface &surface, float3 direction, float3 &point, float3 &normal) {
    if (surface.profile == SPHERE) {
        float curvature = surface.terms[0], outside = curvature * dot(point, point) - 2.0f * point.z;
        float closing = direction.z - curvature * dot(point, direction);
        float discriminant = closing * closing - curvature * outside;
        if (!(discriminant >= 0.0f)) return false;
        point = point + direction * (outside / (closing + sqrtf(discriminant)));
        normal = {-curvature * point.x, -curvature * point.y, 1.0f - curvature * point.z};
        return true;
    }
    point = point - direction * (point.z / direction.z);
    if (surface.profile == STOP) return true;
    float a = surface.terms[0], b = surface.terms[1], c = surface.terms[2];
    for (int k = 0; k < MOST_STEPS; k++) {
        float square = point.x * point.x + point.y * point.y, sag = square * (a + square * (b + square * c));
        float rise = 2.0f * a + square * (4.0f * b + square * (6.0f * c));
        normal = {-rise * point.x, -rise * point.y, 1.0f};
        float step = (sag - point.z) / dot(normal, direction);
        point = point + direction * step;
        if (fabsf(step) < 1e-4f) {
            normal = normalize(normal);
            return true;
        }
    }
    return false;
}

__device__ inline float3 trace(const Surface *__restrict__ lens, int count, Sample sample) {
    float3 point = {sample.film[0], sample.film[1], 0.0f};
    float3 direction = normalize({sample.slope[0], sample.slope[1], 1.0f});
    float index = 1.0f, light = 1.0f, dispersion = 1.0f / (sample.wavelength * sample.wavelength);
    for (int k = 0; k < count; k++) {
        Surface surface = lens[k];
        float3 normal;
        point.z -= surface.distance;
        if (!hit(surface, direction, point, normal)) return {};
        float clearance = surface.radius * surface.radius - (point.x * point.x + point.y * point.y);
        if (clearance <= 0.0f) return {};
        light *= fminf(0.25f * clearance, 1.0f);
        if (surface.profile == STOP) continue;
        float beyond = surface.cauchy[0] + surface.cauchy[1] * dispersion, ratio = index / beyond;
        float before = dot(direction, normal), square = 1.0f - ratio * ratio * (1.0f - before * before);
        if (square <= 0.0f) return {};
        float after = sqrtf(square);
        float across = (ratio * before - after) / (ratio * before + after);
        float along = (ratio * after - before) / (ratio * after + before);
        light *= 1.0f - 0.5f * (across * across + along * along);
        direction = direction * ratio + normal * (after - ratio * before);
        index = beyond;
    }
    return direction * light;
}

extern "C" __global__ void __launch_bounds__(128)
lens_tracing(const Surface *__restrict__ lens, int count, const Sample *__restrict__ samples, int n,
             float3 *__restrict__ rays) {
    int i = global_index();
    if (i < n) rays[i] = trace(lens, count, samples[i]);
}

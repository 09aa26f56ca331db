#include "../common.cuh"

constexpr int DIRECTIONS = 8, STEPS = 4;
constexpr float FOCAL_LENGTH = 1024.0f, RADIUS = 0.25f, BIAS = 0.1f;

struct Screen {
    const float *__restrict__ depths;
    int width, height;

    __device__ bool point(int x, int y, float3 &found) const {
        if (unsigned(x) >= unsigned(width) || unsigned(y) >= unsigned(height)) return false;
        float depth = depths[y * width + x];
        found = float3{(x - width / 2) * (1.0f / FOCAL_LENGTH), (y - height / 2) * (1.0f / FOCAL_LENGTH), 1.0f} * depth;
        return isfinite(depth);
    }

    __device__ bool tangent(int x, int y, float3 centre, int dx, int dy, float3 &found) const {
        float3 ahead = {}, behind = {};
        bool has_ahead = point(x + dx, y + dy, ahead), has_behind = point(x - dx, y - dy, behind);
        ahead = ahead - centre;
        behind = centre - behind;
        found = !has_ahead || (has_behind && fabsf(behind.z) < fabsf(ahead.z)) ? behind : ahead;
        return has_ahead || has_behind;
    }

    __device__ float openness(const float2 *__restrict__ fan, int x, int y) const {
        float3 centre, across, down;
        if (!point(x, y, centre) || !tangent(x, y, centre, 1, 0, across) || !tangent(x, y, centre, 0, 1, down))
            return 1.0f;
        float3 normal = normalize(cross(down, across));
        float stride = fmaxf(RADIUS * FOCAL_LENGTH / STEPS / centre.z, 1.0f), hidden = 0.0f;
        for (int k = 0; k < DIRECTIONS; k++) {
            float2 direction = fan[k];
            float horizon = 0.0f;
#pragma unroll
            for (int step = 1; step <= STEPS; step++) {
                float reach = stride * step;
                float3 other;
                if (!point(x + int(roundf(direction.x * reach)), y + int(roundf(direction.y * reach)), other)) continue;
                float3 towards = other - centre;
                float squared = dot(towards, towards), fade = fmaxf(1.0f - squared * (1.0f / (RADIUS * RADIUS)), 0.0f);
                horizon = fmaxf(horizon, (dot(normal, towards) / sqrtf(squared) - BIAS) * fade);
            }
            hidden += horizon;
        }
        return 1.0f - hidden * (1.0f / DIRECTIONS);
    }
};

extern "C" __global__ void __launch_bounds__(256)
ambient_occlusion(const float *__restrict__ depths, const float2 *__restrict__ fans, int width, int height,
                  float *__restrict__ image) {
    int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
    if (x >= width || y >= height) return;
    image[y * width + x] = Screen{depths, width, height}.openness(fans + ((y & 3) * 4 + (x & 3)) * DIRECTIONS, x, y);
}

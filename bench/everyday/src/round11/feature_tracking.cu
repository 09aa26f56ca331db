#include "../common.cuh"

constexpr int WINDOW = 15, STEPS = 5;
constexpr float FARTHEST = 4.0f;

__device__ inline float2 gradient(const uint8_t *__restrict__ pixel, int width) {
    return {0.5f * (pixel[1] - pixel[-1]), 0.5f * (pixel[width] - pixel[-width])};
}

__device__ inline float mix(float from, float to, float share) { return from + share * (to - from); }

extern "C" __global__ void __launch_bounds__(128)
feature_tracking(const uint8_t *__restrict__ before, const uint8_t *__restrict__ after, int width,
                 const int2 *__restrict__ corners, int n, float2 *__restrict__ shifts) {
    int feature = global_index() / 32, lane = threadIdx.x % 32;
    if (feature >= n) return;
    int2 corner = corners[feature];
    int first = corner.y * width + corner.x;
    float xx = 0.0f, xy = 0.0f, yy = 0.0f;
    for (int k = lane; k < WINDOW * WINDOW; k += 32) {
        float2 slope = gradient(before + (first + k / WINDOW * width + k % WINDOW), width);
        xx += slope.x * slope.x;
        xy += slope.x * slope.y;
        yy += slope.y * slope.y;
    }
    xx = warp_sum(xx);
    xy = warp_sum(xy);
    yy = warp_sum(yy);
    float determinant = xx * yy - xy * xy;
    float2 shift = {};
    for (int step = 0; step < STEPS && determinant >= 1.0f; step++) {
        float whole_x = floorf(shift.x), whole_y = floorf(shift.y);
        float part_x = shift.x - whole_x, part_y = shift.y - whole_y, x = 0.0f, y = 0.0f;
        int moved = int(whole_y) * width + int(whole_x);
        for (int k = lane; k < WINDOW * WINDOW; k += 32) {
            int place = first + k / WINDOW * width + k % WINDOW;
            const uint8_t *upper = after + (place + moved), *lower = upper + width;
            float seen = mix(mix(upper[0], upper[1], part_x), mix(lower[0], lower[1], part_x), part_y);
            float error = before[place] - seen;
            float2 slope = gradient(before + place, width);
            x += slope.x * error;
            y += slope.y * error;
        }
        x = warp_sum(x);
        y = warp_sum(y);
        shift.x = fminf(fmaxf(shift.x + (yy * x - xy * y) / determinant, -FARTHEST), FARTHEST);
        shift.y = fminf(fmaxf(shift.y + (xx * y - xy * x) / determinant, -FARTHEST), FARTHEST);
    }
    if (lane == 0) shifts[feature] = shift;
}

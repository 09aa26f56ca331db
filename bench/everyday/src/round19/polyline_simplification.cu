#include "../common.cuh"

constexpr int MAX_POINTS = 128;

__device__ inline int2 operator-(short2 a, short2 b) { return {a.x - b.x, a.y - b.y}; }
__device__ inline int dot(int2 a, int2 b) { return a.x * b.x + a.y * b.y; }

// The inner point that strays furthest from the chord, or -1 if all are within the tolerance.
__device__ inline int worst_point(const short2 *__restrict__ road, int first, int last, int tolerance) {
    short2 from = road[first], to = road[last];
    int2 along = to - from;
    int length_squared = dot(along, along), scale = max(length_squared, 1), worst = -1;
    int64_t furthest = -1;
    for (int k = first + 1; k < last; k++) {
        short2 point = road[k];
        int2 offset = point - from, beyond = point - to;
        int progress = dot(along, offset), area = along.x * offset.y - along.y * offset.x;
        int64_t distance = progress <= 0                ? int64_t(dot(offset, offset)) * scale
                           : progress >= length_squared ? int64_t(dot(beyond, beyond)) * scale
                                                        : int64_t(area) * area;
        if (distance >= furthest) furthest = distance, worst = k;
    }
    return furthest > int64_t(tolerance) * tolerance * scale ? worst : -1;
}

extern "C" __global__ void polyline_simplification(const short2 *__restrict__ points, const int *__restrict__ starts,
                                                   int tolerance, int n, uint8_t *__restrict__ flags) {
    int i = global_index();
    if (i >= n) return;
    int start = starts[i], len = starts[i + 1] - start;
    const short2 *road = points + start;
    uint8_t *kept = flags + start;
    for (int k = 0; k < len; k++) kept[k] = k == 0;
    int ends[MAX_POINTS], pending = 1, first = 0;
    ends[0] = len - 1;
    while (pending > 0) {
        int last = ends[pending - 1], worst = worst_point(road, first, last, tolerance);
        if (worst >= 0) {
            ends[pending++] = worst;
        } else {
            kept[last] = 1;
            first = last;
            pending--;
        }
    }
}

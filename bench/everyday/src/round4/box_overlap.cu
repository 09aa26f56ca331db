#include "../common.cuh"

constexpr int MOST_CORNERS = 12;

struct Point {
    float x, y;
};
struct Rectangle {
    Point centre, half_sides;
    float angle;
};

__device__ Point operator-(Point a, Point b) { return {a.x - b.x, a.y - b.y}; }
__device__ float cross(Point a, Point b) { return a.x * b.y - a.y * b.x; }
__device__ float area_of(const Rectangle &box) { return 4.0f * box.half_sides.x * box.half_sides.y; }

__device__ void find_corners(const Rectangle &box, Point *corners) {
    float sine, cosine;
    sincosf(box.angle, &sine, &cosine);
#pragma unroll
    for (int k = 0; k < 4; k++) {
        float x = k == 0 || k == 3 ? box.half_sides.x : -box.half_sides.x;
        float y = k < 2 ? box.half_sides.y : -box.half_sides.y;
        corners[k] = {box.centre.x + (cosine * x - sine * y), box.centre.y + (sine * x + cosine * y)};
    }
}

__device__ float overlap(Rectangle first, Rectangle second) {
    Point common[MOST_CORNERS], kept[MOST_CORNERS], window[4];
    find_corners(first, common);
    find_corners(second, window);
    int len = 4;
#pragma unroll
    for (int side = 0; side < 4; side++) {
        Point from = window[side], along = window[(side + 1) % 4] - from;
        int count = 0;
        for (int k = 0; k < len; k++) {
            Point a = common[k], b = common[k + 1 == len ? 0 : k + 1];
            float a_side = cross(along, a - from), b_side = cross(along, b - from);
            if (a_side >= 0.0f) kept[count++] = a;
            if ((a_side >= 0.0f) != (b_side >= 0.0f)) {
                float share = a_side / (a_side - b_side);
                kept[count++] = {a.x + (b.x - a.x) * share, a.y + (b.y - a.y) * share};
            }
        }
        if (count == 0) return 0.0f;
        for (len = 0; len < count; len++) common[len] = kept[len];
    }
    float area = 0.0f;
    for (int k = 0; k < len; k++) area += cross(common[k], common[k + 1 == len ? 0 : k + 1]);
    area *= 0.5f;
    return area / (area_of(first) + area_of(second) - area);
}

extern "C" __global__ void __launch_bounds__(128)
box_overlap(const Rectangle *__restrict__ pairs, int n, float *__restrict__ overlaps) {
    int i = global_index();
    if (i < n) overlaps[i] = overlap(pairs[2 * i], pairs[2 * i + 1]);
}

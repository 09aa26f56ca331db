#include "../common.cuh"

constexpr int SHIFT = 4, STEPS = 1 << SHIFT;

struct Vertex {
    int x, y;
    unsigned depth;
};

__device__ inline int area(Vertex from, Vertex to, int x, int y) {
    return (to.x - from.x) * (y - from.y) - (to.y - from.y) * (x - from.x);
}

// The least area that counts as inside an edge.
__device__ inline int threshold(Vertex from, Vertex to) {
    return to.y < from.y || (to.y == from.y && from.x < to.x) ? 0 : 1;
}

__device__ inline int2 pixels(int a, int b, int c, int side) {
    return {max((min(min(a, b), c) + STEPS - 1) >> SHIFT, 0), min(max(max(a, b), c) >> SHIFT, side - 1)};
}

extern "C" __global__ void __launch_bounds__(128)
rasterise(const Vertex *__restrict__ vertices, int n, int side, unsigned long long *__restrict__ nearest) {
    int index = global_index();
    if (index >= n) return;
    Vertex a = vertices[3 * index], b = vertices[3 * index + 1], c = vertices[3 * index + 2];
    int whole = area(b, c, a.x, a.y);
    if (whole <= 0) return;
    int2 columns = pixels(a.x, b.x, c.x, side), rows = pixels(a.y, b.y, c.y, side);
    int least_u = threshold(b, c), least_v = threshold(c, a), least_w = threshold(a, b);
    for (int y = rows.x; y <= rows.y; y++) {
        for (int x = columns.x; x <= columns.y; x++) {
            int u = area(b, c, x * STEPS, y * STEPS), v = area(c, a, x * STEPS, y * STEPS);
            int w = area(a, b, x * STEPS, y * STEPS);
            if (u < least_u || v < least_v || w < least_w) continue;
            unsigned long long depth = (a.depth * u + b.depth * v + c.depth * w) / unsigned(whole);
            atomicMin(&nearest[y * side + x], depth << 32 | unsigned(index));
        }
    }
}

#include "../common.cuh"

struct Point {
    float x, y;
};
struct Bounds {
    Point low, high;
};

extern "C" __global__ void __launch_bounds__(256)
point_in_polygon(const Bounds *__restrict__ boxes, int polygons, const int *__restrict__ starts,
                 const Point *__restrict__ vertices, const Point *__restrict__ points, int n,
                 int *__restrict__ owners) {
    int i = global_index();
    if (i >= n) return;
    Point p = points[i];
    int owner = -1;
    for (int index = 0; index < polygons; index++) {
        const Bounds &box = boxes[index];
        if (!(box.low.x <= p.x && p.x < box.high.x && box.low.y <= p.y && p.y < box.high.y)) continue;
        bool is_inside = false;
        for (int v = starts[index], end = starts[index + 1]; v + 1 < end; v++) {
            Point a = vertices[v], b = vertices[v + 1];
            if ((a.y > p.y) != (b.y > p.y) && p.x < a.x + (b.x - a.x) * (p.y - a.y) / (b.y - a.y))
                is_inside = !is_inside;
        }
        if (is_inside) {
            owner = index;
            break;
        }
    }
    owners[i] = owner;
}

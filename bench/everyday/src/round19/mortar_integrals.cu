#include "../common.cuh"

constexpr int MAX_CORNERS = 8;

__device__ inline double2 operator-(double2 a, double2 b) { return {a.x - b.x, a.y - b.y}; }
__device__ inline double perp_dot(double2 a, double2 b) { return a.x * b.y - a.y * b.x; }
__device__ inline double2 midpoint(double2 a, double2 b) { return {0.5 * (a.x + b.x), 0.5 * (a.y + b.y)}; }

// Keeps the part to the left of a line, and returns the number of its corners.
__device__ inline int clip(const double2 *corners, int len, double2 from, double2 to, double2 *clipped) {
    double2 along = to - from, previous = corners[len - 1];
    double before = perp_dot(along, previous - from);
    int count = 0;
    for (int k = 0; k < len; k++) {
        double2 corner = corners[k];
        double after = perp_dot(along, corner - from);
        if ((before > 0) != (after > 0)) {
            double t = before / (before - after);
            clipped[count++] = {previous.x + t * (corner.x - previous.x), previous.y + t * (corner.y - previous.y)};
        }
        if (after > 0) clipped[count++] = corner;
        previous = corner;
        before = after;
    }
    return count;
}

struct ShapeFunctions {
    double2 origin, first, second;
    double scale;

    __device__ ShapeFunctions(const double2 *triangle)
        : origin(triangle[0]), first(triangle[1] - origin), second(triangle[2] - origin),
          scale(1.0 / perp_dot(first, second)) {}

    __device__ void at(double2 point, double *values) const {
        double u = perp_dot(point - origin, second) * scale, v = perp_dot(first, point - origin) * scale;
        values[0] = 1.0 - u - v;
        values[1] = u;
        values[2] = v;
    }
};

extern "C" __global__ void mortar_integrals(const double2 *__restrict__ nodes, const int *__restrict__ triangles,
                                            const int2 *__restrict__ pairs, int n, double *__restrict__ matrices) {
    int i = global_index();
    if (i >= n) return;
    int2 pair = pairs[i];
    double2 own[3], other[3], overlap[MAX_CORNERS], spare[MAX_CORNERS];
#pragma unroll
    for (int k = 0; k < 3; k++) {
        own[k] = nodes[triangles[3 * pair.x + k]];
        other[k] = nodes[triangles[3 * pair.y + k]];
    }
    int len = clip(own, 3, other[0], other[1], overlap);
    if (len >= 3) len = clip(overlap, len, other[1], other[2], spare);
    if (len >= 3) len = clip(spare, len, other[2], other[0], overlap);
    double matrix[9] = {};
    if (len >= 3) {
        ShapeFunctions own_shapes(own), other_shapes(other);
        double2 hub = overlap[0];
        for (int k = 2; k < len; k++) {
            double2 a = overlap[k - 1], b = overlap[k];
            double weight = perp_dot(a - hub, b - hub) / 6.0;
            double2 points[3] = {midpoint(hub, a), midpoint(a, b), midpoint(b, hub)};
#pragma unroll
            for (int point = 0; point < 3; point++) {
                double rows[3], columns[3];
                own_shapes.at(points[point], rows);
                other_shapes.at(points[point], columns);
#pragma unroll
                for (int entry = 0; entry < 9; entry++) matrix[entry] += columns[entry % 3] * weight * rows[entry / 3];
            }
        }
    }
#pragma unroll
    for (int entry = 0; entry < 9; entry++) matrices[9 * i + entry] = matrix[entry];
}

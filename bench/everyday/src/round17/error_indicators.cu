#include "../common.cuh"

enum Kind { INNER, FLUX, FIXED_TEMPERATURE };

struct Side {
    Kind kind;
    int other_or_flux;
};
struct __align__(8) Shape {
    int corners[3], material;
};
struct Triangle {
    Shape shape;
    Side sides[3];
};
struct __align__(16) Material {
    double conductivity, source;
};
static_assert(sizeof(Triangle) == 40);

__device__ inline double2 operator-(double2 a, double2 b) { return {a.x - b.x, a.y - b.y}; }
__device__ inline double2 operator*(double2 a, double b) { return {a.x * b, a.y * b}; }
__device__ inline double cross(double2 a, double2 b) { return a.x * b.y - a.y * b.x; }

extern "C" __global__ void __launch_bounds__(256)
error_indicators(const Triangle *__restrict__ triangles, const Material *__restrict__ materials,
                 const double2 *__restrict__ points, const double *__restrict__ temperatures, int n,
                 double *__restrict__ errors) {
    int i = global_index();
    if (i >= n) return;
    auto flux_in = [&](Shape shape) {
        double2 a = points[shape.corners[0]], ab = points[shape.corners[1]] - a, ac = points[shape.corners[2]] - a;
        double at_a = temperatures[shape.corners[0]];
        double2 turned = ab * (temperatures[shape.corners[2]] - at_a) - ac * (temperatures[shape.corners[1]] - at_a);
        return double2{-turned.y, turned.x} * (-materials[shape.material].conductivity / cross(ab, ac));
    };
    Triangle triangle = triangles[i];
    Shape shape = triangle.shape;
    double2 a = points[shape.corners[0]], b = points[shape.corners[1]], c = points[shape.corners[2]];
    double2 edges[3] = {b - a, c - b, a - c}, flux = flux_in(shape);
    double jumps = 0.0, diameter_squared = 0.0;
#pragma unroll
    for (int k = 0; k < 3; k++) {
        Side side = triangle.sides[k];
        double length_squared = edges[k].x * edges[k].x + edges[k].y * edges[k].y;
        diameter_squared = fmax(diameter_squared, length_squared);
        if (side.kind == INNER) {
            double jump = cross(flux - flux_in(triangles[side.other_or_flux].shape), edges[k]);
            jumps += 0.5 * jump * jump;
        } else if (side.kind == FLUX) {
            double jump = cross(flux, edges[k]) - __int_as_float(side.other_or_flux) * sqrt(length_squared);
            jumps += jump * jump;
        }
    }
    Material material = materials[shape.material];
    double area = 0.5 * cross(edges[0], edges[1]);
    errors[i] = sqrt((diameter_squared * area * material.source * material.source + jumps) / material.conductivity);
}

#include "../common.cuh"

constexpr int MOST_STEPS = 12;

struct __align__(16) Probe {
    double3 point;
    int element;
};
struct Basis {
    double values[3], slopes[3];
};
static_assert(sizeof(Probe) == 32);

__device__ inline double3 operator+(double3 a, double3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
__device__ inline double3 operator-(double3 a, double3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
__device__ inline double3 operator*(double3 a, double b) { return {a.x * b, a.y * b, a.z * b}; }
__device__ inline double dot(double3 a, double3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
__device__ inline double3 cross(double3 a, double3 b) {
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

__device__ inline Basis basis(double x) {
    return {{0.5 * x * (x - 1.0), 1.0 - x * x, 0.5 * x * (x + 1.0)}, {x - 0.5, -2.0 * x, x + 0.5}};
}

extern "C" __global__ void __launch_bounds__(128)
inverse_mapping(const double3 *__restrict__ elements, const Probe *__restrict__ probes, int n,
                double3 *__restrict__ references) {
    int i = global_index();
    if (i >= n) return;
    Probe probe = probes[i];
    const double3 *nodes = elements + 27 * probe.element;
    double3 reference = {}, found = {9.0, 9.0, 9.0};
    for (int turn = 0; turn < MOST_STEPS; turn++) {
        Basis across = basis(reference.x), up = basis(reference.y), back = basis(reference.z);
        double3 image = {}, by_x = {}, by_y = {}, by_z = {};
#pragma unroll
        for (int z = 0; z < 3; z++)
#pragma unroll
            for (int y = 0; y < 3; y++) {
                double3 point = {}, tangent = {};
#pragma unroll
                for (int x = 0; x < 3; x++) {
                    double3 node = nodes[9 * z + 3 * y + x];
                    point = point + node * across.values[x];
                    tangent = tangent + node * across.slopes[x];
                }
                image = image + point * (up.values[y] * back.values[z]);
                by_x = by_x + tangent * (up.values[y] * back.values[z]);
                by_y = by_y + point * (up.slopes[y] * back.values[z]);
                by_z = by_z + point * (up.values[y] * back.slopes[z]);
            }
        double3 miss = probe.point - image, a = cross(by_y, by_z), b = cross(by_z, by_x), c = cross(by_x, by_y);
        double3 step = double3{dot(a, miss), dot(b, miss), dot(c, miss)} * (1.0 / dot(by_z, c));
        reference = reference + step;
        double reach = fmax(fabs(reference.x), fmax(fabs(reference.y), fabs(reference.z)));
        if (dot(step, step) < 1e-16) {
            if (reach <= 1.0) found = reference;
            break;
        }
        if (reach > 2.0) break;
    }
    references[i] = found;
}

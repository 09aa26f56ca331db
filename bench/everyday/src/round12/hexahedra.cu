#include "../common.cuh"

constexpr double GAUSS_POINT = 0.5773502691896257;

struct __align__(16) Material {
    double lame, shear;
};
struct Element {
    int nodes[8], material;
};
struct __align__(16) Forces {
    double3 at[8];
};
static_assert(sizeof(Element) == 36 && sizeof(Forces) == 192);

// By columns.
struct Matrix {
    double3 x, y, z;
};

__device__ inline double3 operator+(double3 a, double3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
__device__ inline double3 operator*(double3 a, double b) { return {a.x * b, a.y * b, a.z * b}; }
__device__ inline double dot(double3 a, double3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
__device__ inline double3 cross(double3 a, double3 b) {
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
__device__ inline double3 operator*(Matrix a, double3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
__device__ inline Matrix operator*(Matrix a, Matrix b) { return {a * b.x, a * b.y, a * b.z}; }
__device__ inline Matrix transpose(Matrix a) {
    return {{a.x.x, a.y.x, a.z.x}, {a.x.y, a.y.y, a.z.y}, {a.x.z, a.y.z, a.z.z}};
}
__device__ inline void add_outer(Matrix &sum, double3 a, double3 b) {
    sum = {sum.x + a * b.x, sum.y + a * b.y, sum.z + a * b.z};
}

__device__ inline double3 corner(int k) { return {(k + 1) & 2 ? 1.0 : -1.0, k & 2 ? 1.0 : -1.0, k & 4 ? 1.0 : -1.0}; }

__device__ inline double3 shape_slope(double3 corner, double3 point) {
    double x = 1.0 + corner.x * point.x, y = 1.0 + corner.y * point.y, z = 1.0 + corner.z * point.z;
    return {corner.x * (0.125 * y * z), corner.y * (0.125 * x * z), corner.z * (0.125 * x * y)};
}

extern "C" __global__ void __launch_bounds__(128)
hexahedra(const double3 *__restrict__ positions, const double3 *__restrict__ displacements,
          const Material *__restrict__ materials, const Element *__restrict__ elements, int n,
          Forces *__restrict__ forces) {
    int i = global_index();
    if (i >= n) return;
    Element element = elements[i];
    Material material = materials[element.material];
    double3 places[8], moves[8];
#pragma unroll
    for (int k = 0; k < 8; k++) {
        places[k] = positions[element.nodes[k]];
        moves[k] = displacements[element.nodes[k]];
    }
    Forces own = {};
#pragma unroll
    for (int octant = 0; octant < 8; octant++) {
        double3 point = corner(octant) * GAUSS_POINT, slopes[8];
        Matrix jacobian = {}, moved = {};
#pragma unroll
        for (int k = 0; k < 8; k++) {
            slopes[k] = shape_slope(corner(k), point);
            add_outer(jacobian, places[k], slopes[k]);
            add_outer(moved, moves[k], slopes[k]);
        }
        Matrix cofactors = {cross(jacobian.y, jacobian.z), cross(jacobian.z, jacobian.x), cross(jacobian.x, jacobian.y)};
        // The gradient lacks its division by the determinant, which the moduli take instead.
        Matrix gradient = moved * transpose(cofactors), turned = transpose(gradient);
        double scale = 1.0 / dot(jacobian.z, cofactors.z), shear = material.shear * scale;
        double pressure = material.lame * scale * (gradient.x.x + gradient.y.y + gradient.z.z);
        Matrix stress = {(gradient.x + turned.x) * shear, (gradient.y + turned.y) * shear, (gradient.z + turned.z) * shear};
        stress.x.x += pressure;
        stress.y.y += pressure;
        stress.z.z += pressure;
        Matrix pulled_back = stress * cofactors;
#pragma unroll
        for (int k = 0; k < 8; k++)
            own.at[k] = own.at[k] + pulled_back.x * slopes[k].x + pulled_back.y * slopes[k].y + pulled_back.z * slopes[k].z;
    }
    forces[i] = own;
}

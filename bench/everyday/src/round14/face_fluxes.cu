#include "../common.cuh"

enum Beyond : unsigned { NEIGHBOUR, INLET, OUTLET, WALL };

struct __align__(16) Cell {
    double3 centre, gradient;
    double value, diffusivity;
};
struct Face {
    double3 area;
    double flow;
    Beyond beyond;
    union {
        int neighbour;
        float transfer;
    };
    // That of an inlet, or the ambient one at a wall.
    double value;
    int owner;
};
static_assert(sizeof(Cell) == 64 && sizeof(Face) == 56);

__device__ inline double3 operator+(double3 a, double3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
__device__ inline double3 operator-(double3 a, double3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
__device__ inline double3 operator*(double3 a, double b) { return {a.x * b, a.y * b, a.z * b}; }
__device__ inline double dot(double3 a, double3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

__device__ inline double convected(Cell upwind, Cell downwind) {
    double ahead = downwind.value - upwind.value;
    double behind = 2.0 * dot(upwind.gradient, downwind.centre - upwind.centre) - ahead;
    return upwind.value + (ahead * behind > 0.0 ? ahead * behind / (ahead + behind) : 0.0);
}

__device__ inline double diffusion(double3 area, Cell own, Cell other) {
    double3 apart = other.centre - own.centre;
    double conductance = dot(area, area) / dot(area, apart);
    double askew = 0.5 * dot(own.gradient + other.gradient, area - apart * conductance);
    double mean = 2.0 * own.diffusivity * other.diffusivity / (own.diffusivity + other.diffusivity);
    return mean * (conductance * (other.value - own.value) + askew);
}

extern "C" __global__ void __launch_bounds__(256)
face_fluxes(const Face *__restrict__ faces, int n, const Cell *__restrict__ cells, double *__restrict__ residuals) {
    int i = global_index();
    if (i >= n) return;
    Face face = faces[i];
    double flux;
    if (face.beyond == NEIGHBOUR) {
        Cell own = cells[face.owner], other = cells[face.neighbour];
        bool leaves = face.flow >= 0.0;
        flux = face.flow * convected(leaves ? own : other, leaves ? other : own) - diffusion(face.area, own, other);
        atomicAdd(&residuals[face.neighbour], flux);
    } else if (face.beyond == INLET) {
        flux = face.flow * face.value;
    } else if (face.beyond == OUTLET) {
        flux = fmax(face.flow, 0.0) * cells[face.owner].value;
    } else {
        flux = face.transfer * sqrt(dot(face.area, face.area)) * (cells[face.owner].value - face.value);
    }
    atomicAdd(&residuals[face.owner], -flux);
}

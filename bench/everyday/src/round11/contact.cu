#include "../common.cuh"

constexpr double STIFFNESS = 10.0, FRICTION = 0.3;

struct __align__(16) Node {
    double3 position, slip;
};
static_assert(sizeof(Node) == 48);

__device__ inline double3 operator+(double3 a, double3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
__device__ inline double3 operator-(double3 a, double3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
__device__ inline double3 operator*(double3 a, double b) { return {a.x * b, a.y * b, a.z * b}; }
__device__ inline double dot(double3 a, double3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
__device__ inline double3 cross(double3 a, double3 b) {
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

struct Gap {
    double3 offset;
    double squared;
    bool is_behind;
};

__device__ inline Gap gap(double3 a, double3 b, double3 c) {
    double3 normal = cross(b - a, c - a), corners[] = {a, b, c, a};
    double depth = dot(a, normal);
    Gap least = {{}, INFINITY, depth > 0.0};
    bool is_outside = false;
#pragma unroll
    for (int k = 0; k < 3; k++) {
        double3 from = corners[k], to = corners[k + 1], along = to - from;
        if (!(dot(cross(from, to), normal) < 0.0)) continue;
        is_outside = true;
        double3 offset = from + along * fmin(fmax(-dot(from, along) / dot(along, along), 0.0), 1.0);
        double squared = dot(offset, offset);
        if (squared < least.squared) {
            least.offset = offset;
            least.squared = squared;
        }
    }
    if (!is_outside) {
        least.offset = normal * (depth / dot(normal, normal));
        least.squared = dot(least.offset, least.offset);
    }
    return least;
}

extern "C" __global__ void __launch_bounds__(128)
contact(const double3 *__restrict__ vertices, const int3 *__restrict__ faces, const int *__restrict__ candidates,
        const int *__restrict__ starts, const Node *__restrict__ nodes, int n, double3 *__restrict__ forces) {
    int i = global_index();
    if (i >= n) return;
    double3 position = nodes[i].position, force = {};
    Gap least = {{}, INFINITY, false};
    for (int k = starts[i], end = starts[i + 1]; k < end; k++) {
        int3 face = faces[candidates[k]];
        Gap own = gap(vertices[face.x] - position, vertices[face.y] - position, vertices[face.z] - position);
        if (own.squared < least.squared) least = own;
    }
    if (least.is_behind) {
        double3 slip = nodes[i].slip, held = slip - least.offset * (dot(slip, least.offset) / least.squared);
        double pull = sqrt(dot(held, held)), limit = FRICTION * sqrt(least.squared);
        if (pull > limit) held = held * (limit / pull);
        force = (least.offset - held) * STIFFNESS;
    }
    forces[i] = force;
}

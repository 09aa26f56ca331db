#include "../common.cuh"

constexpr unsigned OUTSIDE = ~0u;

struct __align__(16) Node {
    double3 position;
    double value;
};
struct __align__(16) Cell {
    unsigned corners[4], neighbours[4];
};
struct __align__(16) Particle {
    double3 position;
    unsigned last_cell;
};
static_assert(sizeof(Node) == 32 && sizeof(Cell) == 32 && sizeof(Particle) == 32);

__device__ inline double3 operator-(double3 a, double3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
__device__ inline double dot(double3 a, double3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
__device__ inline double3 cross(double3 a, double3 b) {
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

extern "C" __global__ void __launch_bounds__(128)
locate_points(const Node *__restrict__ nodes, const Cell *__restrict__ cells,
              const Particle *__restrict__ particles, int n, double *__restrict__ values) {
    int i = global_index();
    if (i >= n) return;
    Particle particle = particles[i];
    unsigned index = particle.last_cell;
    double value = 0.0;
    for (int step = 0; step < 64 && index != OUTSIDE; step++) {
        Cell cell = cells[index];
        Node corners[4];
#pragma unroll
        for (int k = 0; k < 4; k++) corners[k] = nodes[cell.corners[k]];
        double3 a = corners[0].position - particle.position, b = corners[1].position - particle.position;
        double3 c = corners[2].position - particle.position, d = corners[3].position - particle.position;
        double3 ab = cross(a, b), cd = cross(c, d);
        double weights[4] = {dot(b, cd), -dot(a, cd), dot(d, ab), -dot(c, ab)};
        double scale = 1.0 / (weights[0] + weights[1] + weights[2] + weights[3]), least;
#pragma unroll
        for (int k = 0; k < 4; k++) {
            weights[k] *= scale;
            if (k == 0 || weights[k] < least) least = weights[k], index = cell.neighbours[k];
        }
        if (least >= -1e-12) {
#pragma unroll
            for (int k = 0; k < 4; k++) value += corners[k].value * weights[k];
            break;
        }
    }
    values[i] = value;
}

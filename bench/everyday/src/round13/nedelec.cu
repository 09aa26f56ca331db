#include "../common.cuh"

struct __align__(16) Medium {
    double reluctivity, permittivity;
};
struct Element {
    int nodes[4], medium;
};
static_assert(sizeof(Element) == 20);

__device__ inline double3 operator+(double3 a, double3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
__device__ inline double3 operator-(double3 a, double3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
__device__ inline double3 operator*(double3 a, double b) { return {a.x * b, a.y * b, a.z * b}; }
__device__ inline double dot(double3 a, double3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
__device__ inline double3 cross(double3 a, double3 b) {
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

__device__ inline double overlap(int a, int b) { return a == b ? 2.0 : 1.0; }

extern "C" __global__ void __launch_bounds__(128)
nedelec(const double3 *__restrict__ points, const Medium *__restrict__ media, double frequency,
        const Element *__restrict__ elements, int n, double *__restrict__ matrices) {
    constexpr int TAILS[6] = {0, 0, 0, 1, 1, 2}, HEADS[6] = {1, 2, 3, 2, 3, 3};
    int index = global_index();
    if (index >= n) return;
    Element element = elements[index];
    double3 origin = points[element.nodes[0]], u = points[element.nodes[1]] - origin;
    double3 v = points[element.nodes[2]] - origin, w = points[element.nodes[3]] - origin;
    double determinant = dot(w, cross(u, v)), scale = 1.0 / determinant, volume = fabs(determinant) / 6.0;
    double3 slopes[4] = {{}, cross(v, w) * scale, cross(w, u) * scale, cross(u, v) * scale};
    slopes[0] = (slopes[1] + slopes[2] + slopes[3]) * -1.0;
    Medium medium = media[element.medium];
    double stiffness = volume * medium.reluctivity;
    double inertia = 0.05 * volume * medium.permittivity * frequency * frequency;

    double signs[6];
    double3 curls[6];
#pragma unroll
    for (int i = 0; i < 6; i++) {
        signs[i] = element.nodes[TAILS[i]] < element.nodes[HEADS[i]] ? 1.0 : -1.0;
        curls[i] = cross(slopes[TAILS[i]], slopes[HEADS[i]]) * 2.0;
    }
    int place = index;
#pragma unroll
    for (int i = 0; i < 6; i++) {
#pragma unroll
        for (int j = i; j < 6; j++, place += n) {
            int a = TAILS[i], b = HEADS[i], c = TAILS[j], d = HEADS[j];
            double mass = overlap(a, c) * dot(slopes[b], slopes[d]) - overlap(a, d) * dot(slopes[b], slopes[c]) -
                          overlap(b, c) * dot(slopes[a], slopes[d]) + overlap(b, d) * dot(slopes[a], slopes[c]);
            matrices[place] = signs[i] * signs[j] * (stiffness * dot(curls[i], curls[j]) - inertia * mass);
        }
    }
}

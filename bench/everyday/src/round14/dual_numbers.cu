#include "../common.cuh"

constexpr int CAMERA = 9, UNKNOWNS = CAMERA + 3, ROW = 1 + UNKNOWNS;

struct Sighting {
    int camera, point;
    double pixel[2];
};
static_assert(sizeof(Sighting) == 24);

struct Dual {
    double value, slopes[UNKNOWNS];
};

template <typename Slope> __device__ inline Dual make_dual(double value, Slope slope) {
    Dual dual;
    dual.value = value;
#pragma unroll
    for (int k = 0; k < UNKNOWNS; k++) dual.slopes[k] = slope(k);
    return dual;
}

__device__ inline Dual variable(double value, int index) {
    return make_dual(value, [&](int k) { return k == index ? 1.0 : 0.0; });
}
__device__ inline Dual chain(const Dual &a, double value, double slope) {
    return make_dual(value, [&](int k) { return a.slopes[k] * slope; });
}
__device__ inline Dual operator+(const Dual &a, const Dual &b) {
    return make_dual(a.value + b.value, [&](int k) { return a.slopes[k] + b.slopes[k]; });
}
__device__ inline Dual operator-(const Dual &a, const Dual &b) {
    return make_dual(a.value - b.value, [&](int k) { return a.slopes[k] - b.slopes[k]; });
}
__device__ inline Dual operator*(const Dual &a, const Dual &b) {
    return make_dual(a.value * b.value, [&](int k) { return a.slopes[k] * b.value + a.value * b.slopes[k]; });
}
__device__ inline Dual recip(const Dual &a) {
    double inverse = 1.0 / a.value;
    return chain(a, inverse, -inverse * inverse);
}

struct Vector {
    Dual x, y, z;
};

__device__ inline Dual dot(const Vector &a, const Vector &b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

__device__ inline Vector rotate(const Vector &rotation, const Vector &point) {
    Dual squared = dot(rotation, rotation);
    double root = sqrt(squared.value), s, c;
    sincos(root, &s, &c);
    Dual angle = chain(squared, root, 0.5 / root);
    Dual sine = chain(angle, s, c), cosine = chain(angle, c, -s), scale = recip(angle);
    Vector axis = {rotation.x * scale, rotation.y * scale, rotation.z * scale};
    Dual along = dot(axis, point), kept = along - along * cosine;
    return {point.x * cosine + (axis.y * point.z - axis.z * point.y) * sine + axis.x * kept,
            point.y * cosine + (axis.z * point.x - axis.x * point.z) * sine + axis.y * kept,
            point.z * cosine + (axis.x * point.y - axis.y * point.x) * sine + axis.z * kept};
}

extern "C" __global__ void __launch_bounds__(128)
dual_numbers(const double *__restrict__ cameras, const double *__restrict__ points,
             const Sighting *__restrict__ sightings, int n, double *__restrict__ rows) {
    int i = global_index();
    if (i >= n) return;
    Sighting sighting = sightings[i];
    auto camera = [&](int k) { return variable(cameras[sighting.camera * CAMERA + k], k); };
    auto point = [&](int k) { return variable(points[sighting.point * 3 + k], CAMERA + k); };
    Vector turned = rotate({camera(0), camera(1), camera(2)}, {point(0), point(1), point(2)});
    Dual scale = recip(turned.z + camera(5)), u = (turned.x + camera(3)) * scale, v = (turned.y + camera(4)) * scale;
    Dual squared = u * u + v * v, focal = camera(6), zoom = focal + focal * squared * (camera(7) + camera(8) * squared);
    Dual projected[2] = {zoom * u, zoom * v};
#pragma unroll
    for (int axis = 0; axis < 2; axis++) {
        rows[axis * ROW * n + i] = projected[axis].value - sighting.pixel[axis];
#pragma unroll
        for (int k = 0; k < UNKNOWNS; k++) rows[(axis * ROW + 1 + k) * n + i] = projected[axis].slopes[k];
    }
}

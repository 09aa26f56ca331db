#include "../common.cuh"

constexpr double SQRT_3 = 1.7320508075688772;

struct __align__(16) Plane {
    double x, y, z, offset;
};

__device__ inline double cube(double x) { return x * x * x; }

__device__ inline double middle_root(double p, double q) {
    double radius = sqrt(p), sine, cosine;
    sincos(acos(fmin(fmax(q / (p * radius), -1.0), 1.0)) / 3.0, &sine, &cosine);
    return radius * (SQRT_3 * sine - cosine);
}

__device__ inline double corner_offset(double a, double b, double c, double volume) {
    double sum = a + b, product = fmax(6.0 * a * b * c, 1e-50), tetrahedron = cube(a) / product;
    if (volume < tetrahedron) return cbrt(product * volume);
    if (volume < tetrahedron + (b - a) / (2.0 * c))
        return 0.5 * (a + sqrt(a * a + 8.0 * b * c * (volume - tetrahedron)));
    if (sum <= c && 2.0 * c * volume >= sum) return c * volume + 0.5 * sum;
    if (sum <= c || product * volume < cube(c) - cube(c - a) - cube(c - b))
        return sum + middle_root(2.0 * a * b, 1.5 * a * b * (sum - 2.0 * c * volume));
    return 0.5 + middle_root(a * b + sum * c - 0.25, 1.5 * a * b * c * (0.5 - volume));
}

__device__ inline Plane plane(const double *__restrict__ fractions, int width, int height, int depth, int i) {
    double fraction = fractions[i];
    if (fraction <= 0.0 || fraction >= 1.0) return {};
    int x = i % width, y = i / width % height, z = i / width / height;
    double3 slope = {};
#pragma unroll
    for (int dz = -1; dz <= 1; dz++) {
#pragma unroll
        for (int dy = -1; dy <= 1; dy++) {
            int row = (min(max(z + dz, 0), depth - 1) * height + min(max(y + dy, 0), height - 1)) * width;
#pragma unroll
            for (int dx = -1; dx <= 1; dx++) {
                double value = fractions[row + min(max(x + dx, 0), width - 1)];
                int weight = (2 - dx * dx) * (2 - dy * dy) * (2 - dz * dz);
                slope.x += dx * weight * value;
                slope.y += dy * weight * value;
                slope.z += dz * weight * value;
            }
        }
    }
    double size = fabs(slope.x) + fabs(slope.y) + fabs(slope.z);
    if (!(size > 0.0)) return {};
    double scale = -(1.0 / size);
    double3 normal = {slope.x * scale, slope.y * scale, slope.z * scale};
    double a = fabs(normal.x), b = fabs(normal.y), c = fabs(normal.z);
    if (b < a) exchange(a, b);
    if (c < b) exchange(b, c);
    if (b < a) exchange(a, b);
    double offset = corner_offset(a, b, c, fmin(fraction, 1.0 - fraction));
    double lowest = fmin(normal.x, 0.0) + fmin(normal.y, 0.0) + fmin(normal.z, 0.0);
    return {normal.x, normal.y, normal.z, lowest + (fraction > 0.5 ? 1.0 - offset : offset)};
}

extern "C" __global__ void __launch_bounds__(128)
volume_of_fluid(const double *__restrict__ fractions, int width, int height, int depth, Plane *__restrict__ planes) {
    int i = global_index();
    if (i < width * height * depth) planes[i] = plane(fractions, width, height, depth, i);
}

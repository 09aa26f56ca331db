#include "../common.cuh"

__device__ inline double weight(double ideal, double bend, double tilt) {
    double roughness = 1e-6 + 13.0 / 12.0 * (bend * bend) + 0.25 * (tilt * tilt);
    return ideal / (roughness * roughness);
}

// `i` is at `place` along an axis of `len` points, which are `stride` apart.
__device__ inline double change(const double *__restrict__ levels, int i, int place, int len, int stride,
                                double speed) {
    int downwind = speed > 0.0 ? 1 : -1;
    double values[6];
#pragma unroll
    for (int k = 0; k < 6; k++) {
        int moved = k == 3 ? place : min(max(place + (k - 3) * downwind, 0), len - 1);
        values[k] = levels[i + (moved - place) * stride];
    }
    double a = values[1] - values[0], b = values[2] - values[1], c = values[3] - values[2];
    double d = values[4] - values[3], e = values[5] - values[4];
    double first = weight(0.1, a - 2.0 * b + c, a - 4.0 * b + 3.0 * c);
    double second = weight(0.6, b - 2.0 * c + d, b - d);
    double third = weight(0.3, c - 2.0 * d + e, 3.0 * c - 4.0 * d + e);
    double blend = first * (2.0 * a - 7.0 * b + 11.0 * c) + second * (5.0 * c - b + 2.0 * d) +
                   third * (2.0 * c + 5.0 * d - e);
    return fabs(speed) * (blend / (6.0 * (first + second + third)));
}

extern "C" __global__ void __launch_bounds__(256)
level_set(const double *__restrict__ levels, unsigned width, unsigned height, unsigned depth,
          const double3 *__restrict__ velocities, double *__restrict__ next) {
    unsigned i = global_index(), row = i / width, z = row / height;
    if (z >= depth) return;
    double3 velocity = velocities[i];
    double sum = change(levels, i, i % width, width, 1, velocity.x) +
                 change(levels, i, row % height, height, width, velocity.y) +
                 change(levels, i, z, depth, width * height, velocity.z);
    next[i] = levels[i] - 0.3 * sum;
}

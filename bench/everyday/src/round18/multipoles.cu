#include "../common.cuh"

constexpr int TERMS = 12;

// k + l choose k.
struct Binomials {
    double of[TERMS][TERMS] = {};

    constexpr __host__ __device__ Binomials() {
        for (int l = 0; l < TERMS; l++)
            for (int k = 0; k < TERMS; k++) of[l][k] = l == 0 || k == 0 ? 1.0 : of[l - 1][k] + of[l][k - 1];
    }
};

struct Cell {
    double2 centre, moments[TERMS];
};

__device__ inline double2 operator*(double2 a, double2 b) { return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; }

extern "C" __global__ void __launch_bounds__(128)
multipoles(const Cell *__restrict__ cells, const int *__restrict__ sources, const int *__restrict__ starts, int n,
           double2 *__restrict__ locals) {
    constexpr Binomials BINOMIALS;
    int i = global_index();
    if (i >= n) return;
    double2 centre = cells[i].centre, local[TERMS] = {};
    for (int entry = starts[i], end = starts[i + 1]; entry < end; entry++) {
        const Cell &source = cells[sources[entry]];
        double2 from = source.centre;
        double x = centre.x - from.x, y = centre.y - from.y, scale = 1.0 / (x * x + y * y);
        double2 inverse = {x * scale, -y * scale}, power = inverse, scaled[TERMS];
        scaled[0] = source.moments[0];
#pragma unroll
        for (int k = 1; k < TERMS; k++) {
            scaled[k] = source.moments[k] * power;
            power = power * inverse;
        }
        double2 factor = inverse;
#pragma unroll
        for (int l = 0; l < TERMS; l++) {
            double2 sum = scaled[0];
#pragma unroll
            for (int k = 1; k < TERMS; k++) {
                sum.x += scaled[k].x * BINOMIALS.of[l][k];
                sum.y += scaled[k].y * BINOMIALS.of[l][k];
            }
            double2 part = factor * sum;
            local[l] = {local[l].x + part.x, local[l].y + part.y};
            factor = factor * double2{-inverse.x, -inverse.y};
        }
    }
#pragma unroll
    for (int l = 0; l < TERMS; l++) locals[i * TERMS + l] = local[l];
}

#include "../common.cuh"

constexpr int TERMS = 6;

struct Sample {
    float x, y;
};

__device__ bool solve(double (&a)[TERMS][TERMS], double (&b)[TERMS]) {
#pragma unroll
    for (int j = 0; j < TERMS; j++) {
        double diagonal = a[j][j];
        for (int k = 0; k < j; k++) diagonal -= a[j][k] * a[j][k];
        if (diagonal <= 0.0) return false;
        a[j][j] = sqrt(diagonal);
#pragma unroll
        for (int i = j + 1; i < TERMS; i++) {
            for (int k = 0; k < j; k++) a[i][j] -= a[i][k] * a[j][k];
            a[i][j] /= a[j][j];
        }
    }
#pragma unroll
    for (int i = 0; i < TERMS; i++) {
        for (int k = 0; k < i; k++) b[i] -= a[i][k] * b[k];
        b[i] /= a[i][i];
    }
#pragma unroll
    for (int i = TERMS - 1; i >= 0; i--) {
        for (int k = i + 1; k < TERMS; k++) b[i] -= a[k][i] * b[k];
        b[i] /= a[i][i];
    }
    return true;
}

extern "C" __global__ void __launch_bounds__(128)
least_squares(const Sample *__restrict__ samples, int total, int count, double *__restrict__ fits) {
    int series = global_index();
    if (series >= count) return;
    double normal[TERMS][TERMS] = {}, right[TERMS] = {};
    for (int s = series; s < total; s += count) {
        Sample sample = samples[s];
        double powers[TERMS] = {1.0};
#pragma unroll
        for (int i = 1; i < TERMS; i++) powers[i] = powers[i - 1] * sample.x;
#pragma unroll
        for (int i = 0; i < TERMS; i++) {
            for (int j = 0; j <= i; j++) normal[i][j] += powers[i] * powers[j];
            right[i] += powers[i] * sample.y;
        }
    }
    bool is_solved = solve(normal, right);
#pragma unroll
    for (int i = 0; i < TERMS; i++) fits[series * TERMS + i] = is_solved ? right[i] : 0.0;
}

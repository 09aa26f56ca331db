#include "../common.cuh"

constexpr int N = 4, MOST_SWEEPS = 12;

__device__ void rotate(float (&a)[N][N], int p, int q) {
    float theta = (a[q][q] - a[p][p]) / (2.0f * a[p][q]);
    float tangent = copysignf(1.0f, theta) / (fabsf(theta) + sqrtf(theta * theta + 1.0f));
    float cosine = 1.0f / sqrtf(tangent * tangent + 1.0f), sine = tangent * cosine;
    a[p][p] -= tangent * a[p][q];
    a[q][q] += tangent * a[p][q];
    a[p][q] = a[q][p] = 0.0f;
#pragma unroll
    for (int k = 0; k < N; k++) {
        if (k == p || k == q) continue;
        float x = a[k][p], y = a[k][q];
        a[k][p] = a[p][k] = cosine * x - sine * y;
        a[k][q] = a[q][k] = sine * x + cosine * y;
    }
}

extern "C" __global__ void __launch_bounds__(128)
eigenvalues(const float *__restrict__ matrices, int n, float *__restrict__ spectra) {
    int i = global_index();
    if (i >= n) return;
    float a[N][N], values[N];
    for (int p = 0; p < N; p++)
        for (int q = 0; q < N; q++) a[p][q] = matrices[(i * N + p) * N + q];
    for (int sweep = 0; sweep < MOST_SWEEPS; sweep++) {
        float off = 0.0f;
        for (int p = 0; p < N; p++)
            for (int q = p + 1; q < N; q++) off += fabsf(a[p][q]);
        if (off < 1e-6f) break;
#pragma unroll
        for (int p = 0; p < N; p++)
#pragma unroll
            for (int q = p + 1; q < N; q++)
                if (fabsf(a[p][q]) > 1e-8f) rotate(a, p, q);
    }
    for (int p = 0; p < N; p++) values[p] = a[p][p];
    for (int p = 0; p < N; p++)
        for (int q = p + 1; q < N; q++) {
            float least = fminf(values[p], values[q]);
            values[q] = fmaxf(values[p], values[q]);
            values[p] = least;
        }
    for (int p = 0; p < N; p++) spectra[i * N + p] = values[p];
}

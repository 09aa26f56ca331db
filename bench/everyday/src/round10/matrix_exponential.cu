#include "../common.cuh"

constexpr int N = 4, TERMS = 12;

struct __align__(16) Matrix {
    double at[N][N];
};

__device__ inline Matrix product(const Matrix &a, const Matrix &b) {
    Matrix result;
#pragma unroll
    for (int i = 0; i < N * N; i++) {
        double sum = a.at[i / N][0] * b.at[0][i % N];
#pragma unroll
        for (int k = 1; k < N; k++) sum += a.at[i / N][k] * b.at[k][i % N];
        result.at[i / N][i % N] = sum;
    }
    return result;
}

__device__ inline Matrix shifted(Matrix matrix, double factor) {
#pragma unroll
    for (int i = 0; i < N * N; i++) {
        double &entry = matrix.at[i / N][i % N];
        entry = entry * factor + (i / N == i % N ? 1.0 : 0.0);
    }
    return matrix;
}

extern "C" __global__ void __launch_bounds__(128)
matrix_exponential(const Matrix *__restrict__ matrices, int n, Matrix *__restrict__ exponentials) {
    int i = global_index();
    if (i >= n) return;
    Matrix matrix = matrices[i];
    double norm = 0.0;
#pragma unroll
    for (int r = 0; r < N; r++) {
        double sum = 0.0;
#pragma unroll
        for (int c = 0; c < N; c++) sum += fabs(matrix.at[r][c]);
        norm = fmax(norm, sum);
    }
    int halvings = max(int(ceil(log2(norm))) + 1, 0);
    double scale = ldexp(1.0, -halvings);
    Matrix result = shifted(matrix, scale / TERMS);
    for (int term = TERMS - 1; term >= 1; term--) result = shifted(product(matrix, result), scale / term);
    for (int k = 0; k < halvings; k++) result = product(result, result);
    exponentials[i] = result;
}

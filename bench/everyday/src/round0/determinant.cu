#include "../common.cuh"

constexpr int N = 6;

struct alignas(16) Matrix {
    float at[N][N];
};

extern "C" __global__ void __launch_bounds__(128)
determinant(const Matrix *__restrict__ matrices, int n, float *__restrict__ determinants) {
    int i = global_index();
    if (i >= n) return;
    Matrix matrix = matrices[i];
    float product = 1.0f;
#pragma unroll
    for (int k = 0; k < N; k++) {
        int pivot = k;
        float largest = fabsf(matrix.at[k][k]);
#pragma unroll
        for (int row = k + 1; row < N; row++)
            if (fabsf(matrix.at[row][k]) > largest) pivot = row, largest = fabsf(matrix.at[row][k]);
        // Constant indices keep the matrix in registers.
#pragma unroll
        for (int row = k + 1; row < N; row++)
#pragma unroll
            for (int column = k; column < N; column++) {
                float upper = matrix.at[k][column], lower = matrix.at[row][column];
                matrix.at[k][column] = row == pivot ? lower : upper;
                matrix.at[row][column] = row == pivot ? upper : lower;
            }
        if (pivot != k) product = -product;
        product *= matrix.at[k][k];
        for (int row = k + 1; row < N; row++) {
            float factor = matrix.at[row][k] / matrix.at[k][k];
            for (int column = k + 1; column < N; column++)
                matrix.at[row][column] -= factor * matrix.at[k][column];
        }
    }
    determinants[i] = product;
}

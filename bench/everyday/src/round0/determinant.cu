#include "../common.cuh"

constexpr int N = 6;

struct Matrix {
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
        for (int row = k + 1; row < N; row++)
            if (fabsf(matrix.at[row][k]) > fabsf(matrix.at[pivot][k])) pivot = row;
        if (pivot != k) {
            for (int column = 0; column < N; column++) {
                float held = matrix.at[k][column];
                matrix.at[k][column] = matrix.at[pivot][column];
                matrix.at[pivot][column] = held;
            }
            product = -product;
        }
        product *= matrix.at[k][k];
        for (int row = k + 1; row < N; row++) {
            float factor = matrix.at[row][k] / matrix.at[k][k];
            for (int column = k + 1; column < N; column++)
                matrix.at[row][column] -= factor * matrix.at[k][column];
        }
    }
    determinants[i] = product;
}

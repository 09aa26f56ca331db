#include "../common.cuh"

constexpr double SHEAR = 1.5, LAMBDA = 4.0;

struct Element {
    int corners[4];
};

// Stored by columns.
struct Matrix {
    double at[3][3];
};

__device__ Matrix edges(const double *__restrict__ points, const Element &element) {
    Matrix m;
    for (int c = 0; c < 3; c++)
        for (int r = 0; r < 3; r++)
            m.at[c][r] = points[3 * element.corners[c + 1] + r] - points[3 * element.corners[0] + r];
    return m;
}

// The product of `a` and the transpose of `b`, or of `b` itself.
template <bool TRANSPOSE> __device__ Matrix product(const Matrix &a, const Matrix &b) {
    Matrix m;
    for (int c = 0; c < 3; c++) {
        auto of_b = [&](int k) { return TRANSPOSE ? b.at[k][c] : b.at[c][k]; };
        for (int r = 0; r < 3; r++)
            m.at[c][r] = a.at[0][r] * of_b(0) + a.at[1][r] * of_b(1) + a.at[2][r] * of_b(2);
    }
    return m;
}

__device__ double cofactor(const Matrix &m, int c, int r) {
    const double *a = m.at[(c + 1) % 3], *b = m.at[(c + 2) % 3];
    return a[(r + 1) % 3] * b[(r + 2) % 3] - a[(r + 2) % 3] * b[(r + 1) % 3];
}

__device__ double determinant(const Matrix &m) {
    return m.at[2][0] * cofactor(m, 2, 0) + m.at[2][1] * cofactor(m, 2, 1) +
           m.at[2][2] * cofactor(m, 2, 2);
}

__device__ Matrix inverse(const Matrix &m) {
    Matrix result;
    double scale = 1.0 / determinant(m);
#pragma unroll
    for (int c = 0; c < 3; c++)
#pragma unroll
        for (int r = 0; r < 3; r++) result.at[c][r] = cofactor(m, r, c) * scale;
    return result;
}

extern "C" __global__ void __launch_bounds__(128)
elastic_forces(const Element *__restrict__ elements, int n, const double *__restrict__ rest,
               const double *__restrict__ moved, double *__restrict__ forces) {
    int i = global_index();
    if (i >= n) return;
    Element element = elements[i];
    Matrix reference = edges(rest, element), to_reference = inverse(reference);
    double volume = fabs(determinant(reference)) / 6.0;
    Matrix gradient = product<false>(edges(moved, element), to_reference);
    double dilation = determinant(gradient);
    if (dilation <= 0.0) return;
    Matrix back = inverse(gradient), stress;
    double pressure = LAMBDA * log(dilation) - SHEAR;
    for (int c = 0; c < 3; c++)
        for (int r = 0; r < 3; r++)
            stress.at[c][r] = gradient.at[c][r] * SHEAR + back.at[r][c] * pressure;
    Matrix shares = product<true>(stress, to_reference);
    for (int c = 0; c < 3; c++)
        for (int r = 0; r < 3; r++) shares.at[c][r] *= -volume;
    for (int r = 0; r < 3; r++)
        atomicAdd(&forces[3 * element.corners[0] + r],
                  -(shares.at[0][r] + shares.at[1][r] + shares.at[2][r]));
    for (int c = 0; c < 3; c++)
        for (int r = 0; r < 3; r++)
            atomicAdd(&forces[3 * element.corners[c + 1] + r], shares.at[c][r]);
}

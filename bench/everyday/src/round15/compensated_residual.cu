#include "../common.cuh"

constexpr int LANES = 8;

struct Compensated {
    double rounded, lost;
};

// The intrinsic keeps the product from fusing with a later sum.
__device__ inline Compensated product(double a, double b) {
    double rounded = __dmul_rn(a, b);
    return {rounded, fma(a, b, -rounded)};
}

__device__ inline Compensated operator+(Compensated a, Compensated b) {
    double rounded = a.rounded + b.rounded, from_b = rounded - a.rounded;
    return {rounded, (a.rounded - (rounded - from_b)) + (b.rounded - from_b) + (a.lost + b.lost)};
}

extern "C" __global__ void __launch_bounds__(256)
compensated_residual(const int *__restrict__ starts, const int *__restrict__ columns, const double *__restrict__ values,
                     const double *__restrict__ solution, const double *__restrict__ loads, int n,
                     double *__restrict__ residuals) {
    int row = global_index() / LANES, rank = threadIdx.x % LANES;
    if (row >= n) return;
    double load = loads[row];
    Compensated sum = {};
    for (int k = starts[row] + rank, end = starts[row + 1]; k < end; k += LANES)
        sum = sum + product(values[k], solution[columns[k]]);
#pragma unroll
    for (int mask = LANES / 2; mask > 0; mask /= 2)
        sum = sum + Compensated{__shfl_xor_sync(~0u, sum.rounded, mask), __shfl_xor_sync(~0u, sum.lost, mask)};
    if (rank == 0) residuals[row] = load - sum.rounded - sum.lost;
}

#include "../common.cuh"

constexpr int ORDER = 16;

struct __align__(16) Row {
    double at[ORDER];
};

// The lowest rank wins a tie, so that all lanes agree.
__device__ inline int rank_of_largest(double size, int rank) {
#pragma unroll
    for (int mask = 1; mask < ORDER; mask *= 2) {
        double other = __shfl_xor_sync(~0u, size, mask);
        int other_rank = __shfl_xor_sync(~0u, rank, mask);
        if (other > size || (other == size && other_rank < rank)) size = other, rank = other_rank;
    }
    return rank;
}

extern "C" __global__ void __launch_bounds__(128)
gauss_jordan(const Row *__restrict__ rows, int n, double *__restrict__ inverses) {
    int i = global_index();
    if (i >= n) return;
    Row row = rows[i];
    int rank = threadIdx.x % ORDER, pivots[ORDER], own_step = -1;
#pragma unroll
    for (int step = 0; step < ORDER; step++) {
        int pivot = pivots[step] = rank_of_largest(own_step < 0 ? fabs(row.at[step]) : -1.0, rank);
        double scale = 1.0 / __shfl_sync(~0u, row.at[step], pivot, ORDER), factor = row.at[step] * scale;
        bool is_pivot = rank == pivot;
        if (is_pivot) own_step = step;
#pragma unroll
        for (int k = 0; k < ORDER; k++) {
            if (k == step) continue;
            double above = __shfl_sync(~0u, row.at[k], pivot, ORDER);
            row.at[k] = is_pivot ? row.at[k] * scale : row.at[k] - factor * above;
        }
        row.at[step] = is_pivot ? scale : -factor;
    }
    double *target = inverses + (i - rank + own_step) * ORDER;
#pragma unroll
    for (int k = 0; k < ORDER; k++) target[pivots[k]] = row.at[k];
}

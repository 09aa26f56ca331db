#include "../common.cuh"

constexpr int ROWS = 16, COLUMNS = 8;

struct __align__(16) Row {
    float at[COLUMNS];
};

__device__ inline float total(float part) {
#pragma unroll
    for (int mask = ROWS / 2; mask > 0; mask /= 2) part += __shfl_xor_sync(~0u, part, mask);
    return part;
}

extern "C" __global__ void __launch_bounds__(128)
householder(const Row *__restrict__ rows, unsigned n, Row *__restrict__ factors) {
    unsigned i = global_index();
    if (i >= n) return;
    Row row = rows[i];
    int rank = threadIdx.x % ROWS;
#pragma unroll
    for (int j = 0; j < COLUMNS; j++) {
        float own = rank >= j ? row.at[j] : 0.0f;
        float norm = sqrtf(total(own * own)), head = __shfl_sync(~0u, own, j, ROWS);
        float diagonal = -copysignf(norm, head), mirror = rank == j ? own - diagonal : own;
        float scale = norm > 0.0f ? mirror / (norm * (norm + fabsf(head))) : 0.0f;
        float sign = rank == j ? copysignf(1.0f, diagonal) : 1.0f;
#pragma unroll
        for (int k = j + 1; k < COLUMNS; k++) row.at[k] = (row.at[k] - scale * total(mirror * row.at[k])) * sign;
        if (rank >= j) row.at[j] = rank == j ? norm : 0.0f;
    }
    if (rank < COLUMNS) factors[i / ROWS * COLUMNS + rank] = row;
}

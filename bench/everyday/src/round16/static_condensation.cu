#include "../common.cuh"

constexpr int INNER = 9, OUTER = 16, NODES = INNER + OUTER, THREADS = 128;

extern "C" __global__ void __launch_bounds__(THREADS)
static_condensation(const double *__restrict__ stiffnesses, double *__restrict__ complements) {
    __shared__ double matrix[NODES * NODES];
    int element = blockIdx.x, x = threadIdx.x % OUTER, y = threadIdx.x / OUTER;
    for (int k = threadIdx.x; k < NODES * NODES; k += THREADS) matrix[k] = stiffnesses[element * NODES * NODES + k];
    __syncthreads();
#pragma unroll
    for (int pivot = 0; pivot < INNER; pivot++) {
        double inverse = 1.0 / matrix[pivot * NODES + pivot];
        for (int row = pivot + 1 + y; row < NODES; row += THREADS / OUTER) {
            double factor = matrix[row * NODES + pivot] * inverse;
            for (int column = pivot + 1 + x; column < NODES; column += OUTER)
                matrix[row * NODES + column] -= factor * matrix[pivot * NODES + column];
        }
        __syncthreads();
    }
    for (int row = y; row < OUTER; row += THREADS / OUTER)
        complements[(element * OUTER + row) * OUTER + x] = matrix[(INNER + row) * NODES + INNER + x];
}

#include "../common.cuh"

constexpr int ROWS = 128, COUPLINGS = 6, MOST_STEPS = 100;
constexpr double TOLERANCE = 1e-10;

struct System {
    double diagonal[ROWS], couplings[COUPLINGS][ROWS], load[ROWS];
};

extern "C" __global__ void __launch_bounds__(ROWS)
conjugate_gradients(const System *__restrict__ systems, const int *__restrict__ pattern, double *__restrict__ solutions) {
    __shared__ double directions[ROWS];
    int row = threadIdx.x, columns[COUPLINGS];
    const System &system = systems[blockIdx.x];
    double diagonal = system.diagonal[row], couplings[COUPLINGS];
#pragma unroll
    for (int k = 0; k < COUPLINGS; k++) {
        columns[k] = pattern[row * COUPLINGS + k];
        couplings[k] = system.couplings[k][row];
    }
    double scale = 1.0 / diagonal, solution = 0.0, residual = system.load[row], direction = scale * residual;
    double energy = block_sum<ROWS>(residual * direction), goal = energy * TOLERANCE * TOLERANCE;
    for (int turn = 0; turn < MOST_STEPS && energy > goal; turn++) {
        directions[row] = direction;
        __syncthreads();
        double image = diagonal * direction;
#pragma unroll
        for (int k = 0; k < COUPLINGS; k++) image += couplings[k] * directions[columns[k]];
        double step = energy / block_sum<ROWS>(direction * image);
        solution += step * direction;
        residual -= step * image;
        double next_energy = block_sum<ROWS>(residual * (scale * residual));
        direction = scale * residual + next_energy / energy * direction;
        energy = next_energy;
    }
    solutions[blockIdx.x * ROWS + row] = solution;
}

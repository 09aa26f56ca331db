#include "../common.cuh"

constexpr int UNKNOWNS = 32, REACH = 2, BAND = 2 * REACH + 1, FIELDS = BAND + 1;

struct Equation {
    double coefficients[BAND], right;
};

// The first `outside` places of the row's band are not in the matrix.
__device__ inline Equation load(const double *__restrict__ bands, int n, int system, int row, int outside) {
    Equation equation;
#pragma unroll
    for (int k = 0; k < BAND; k++)
        equation.coefficients[k] = k + outside < BAND ? bands[(row * FIELDS + k + outside) * n + system] : 0.0;
    equation.right = bands[(row * FIELDS + BAND) * n + system];
    return equation;
}

__device__ inline Equation without_first_unknown(const Equation &equation, const Equation &pivot) {
    double factor = equation.coefficients[0] / pivot.coefficients[0];
    Equation reduced = {{}, equation.right - factor * pivot.right};
#pragma unroll
    for (int k = 1; k < BAND; k++)
        reduced.coefficients[k - 1] = equation.coefficients[k] - factor * pivot.coefficients[k];
    return reduced;
}

extern "C" __global__ void banded_systems(const double *__restrict__ bands, int n, double *__restrict__ solutions) {
    int system = global_index();
    if (system >= n) return;
    Equation upper[UNKNOWNS], window[REACH + 1];
#pragma unroll
    for (int row = 0; row <= REACH; row++) window[row] = load(bands, n, system, row, REACH - row);
    for (int row = 0; row < UNKNOWNS; row++) {
        int largest = 0;
        double size = fabs(window[0].coefficients[0]);
#pragma unroll
        for (int k = 1; k <= REACH; k++) {
            double candidate = fabs(window[k].coefficients[0]);
            if (candidate > size) size = candidate, largest = k;
        }
        // Constant indices keep the window in registers.
#pragma unroll
        for (int k = 1; k <= REACH; k++)
            if (k == largest) exchange(window[0], window[k]);
        Equation pivot = upper[row] = window[0];
#pragma unroll
        for (int k = 0; k < REACH; k++) window[k] = without_first_unknown(window[k + 1], pivot);
        int next = row + REACH + 1;
        window[REACH] = next < UNKNOWNS ? load(bands, n, system, next, 0) : Equation{};
    }
    double known[BAND - 1] = {};
    for (int row = UNKNOWNS - 1; row >= 0; row--) {
        double rest = upper[row].right;
#pragma unroll
        for (int k = 1; k < BAND; k++) rest -= upper[row].coefficients[k] * known[k - 1];
#pragma unroll
        for (int k = BAND - 2; k > 0; k--) known[k] = known[k - 1];
        known[0] = rest / upper[row].coefficients[0];
        solutions[row * n + system] = known[0];
    }
}

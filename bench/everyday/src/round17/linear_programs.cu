#include "../common.cuh"

constexpr int VARIABLES = 6, CONSTRAINTS = 8, MOST_PIVOTS = 40;
constexpr double EPSILON = 1e-9;

// The objective is the last row.
struct Tableau {
    double rows[CONSTRAINTS + 1][VARIABLES + 1];
};

// Rows and columns are chosen by comparisons, so that the tableau stays in registers.
extern "C" __global__ void __launch_bounds__(128)
linear_programs(const Tableau *__restrict__ programs, int n, double *__restrict__ optima) {
    int i = global_index();
    if (i >= n) return;
    const double infinity = __longlong_as_double(0x7ffll << 52);
    Tableau tableau = programs[i];
    auto &rows = tableau.rows;
    double optimum = __longlong_as_double(0xfffll << 51);
    for (int turn = 0; turn < MOST_PIVOTS; turn++) {
        int column = -1, leaving = -1;
        double cost = -EPSILON, least_ratio = infinity, pivot = 0.0;
#pragma unroll
        for (int k = 0; k < VARIABLES; k++)
            if (rows[CONSTRAINTS][k] < cost) cost = rows[CONSTRAINTS][k], column = k;
        if (column < 0) {
            optimum = rows[CONSTRAINTS][VARIABLES];
            break;
        }
        double factors[CONSTRAINTS + 1], pivot_row[VARIABLES + 1];
        factors[CONSTRAINTS] = cost;
#pragma unroll
        for (int row = 0; row < CONSTRAINTS; row++) {
            factors[row] = rows[row][0];
#pragma unroll
            for (int k = 1; k < VARIABLES; k++) factors[row] = k == column ? rows[row][k] : factors[row];
            if (factors[row] > EPSILON) {
                double ratio = rows[row][VARIABLES] / factors[row];
                if (ratio < least_ratio) least_ratio = ratio, leaving = row, pivot = factors[row];
            }
        }
        if (leaving < 0) {
            optimum = infinity;
            break;
        }
        double scale = 1.0 / pivot;
#pragma unroll
        for (int k = 0; k <= VARIABLES; k++) {
            double entry = rows[0][k];
#pragma unroll
            for (int row = 1; row < CONSTRAINTS; row++) entry = row == leaving ? rows[row][k] : entry;
            pivot_row[k] = k == column ? scale : entry * scale;
        }
#pragma unroll
        for (int row = 0; row <= CONSTRAINTS; row++)
#pragma unroll
            for (int k = 0; k <= VARIABLES; k++) {
                double reduced = (k == column ? 0.0 : rows[row][k]) - factors[row] * pivot_row[k];
                rows[row][k] = row == leaving ? pivot_row[k] : reduced;
            }
    }
    optima[i] = optimum;
}

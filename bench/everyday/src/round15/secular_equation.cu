#include "../common.cuh"

constexpr int ORDER = 64, MOST_STEPS = 40;

__device__ inline double middle_way(double value, double below, double above, double lower_slope, double upper_slope) {
    double a = (below + above) * value - below * above * (lower_slope + upper_slope), b = below * above * value;
    double c = value - below * lower_slope - above * upper_slope, root = sqrt(fabs(a * a - 4.0 * b * c));
    return a <= 0.0 ? (a - root) / (2.0 * c) : 2.0 * b / (a + root);
}

extern "C" __global__ void __launch_bounds__(ORDER)
secular_equation(const double *__restrict__ diagonals, const double *__restrict__ updates, double *__restrict__ roots) {
    __shared__ double poles[ORDER], weights[ORDER];
    int i = global_index(), own = threadIdx.x;
    double bottom = diagonals[i], weight = updates[i] * updates[i];
    poles[own] = bottom;
    weights[own] = weight;
    // The sum's barrier also publishes the poles.
    double total = block_sum<ORDER>(weight), ceiling = own + 1 < ORDER ? poles[own + 1] : bottom + total;
    double low = bottom, high = ceiling, root = 0.5 * (bottom + ceiling);
    for (int turn = 0; turn < MOST_STEPS; turn++) {
        double value = 1.0, lower_slope = 0.0, upper_slope = 0.0;
#pragma unroll 8
        for (int k = 0; k < ORDER; k++) {
            double inverse = 1.0 / (poles[k] - root), term = weights[k] * inverse;
            value += term;
            if (k <= own) lower_slope += term * inverse;
            else upper_slope += term * inverse;
        }
        if (value < 0.0) low = root;
        else high = root;
        double step = middle_way(value, bottom - root, ceiling - root, lower_slope, upper_slope);
        root += step;
        if (fabs(step) < 1e-10) break;
        if (root <= low || root >= high) root = 0.5 * (low + high);
    }
    roots[i] = root;
}

#include "../common.cuh"

constexpr int TERMS = 200;
constexpr double PRECISION = 1e-14;

__device__ inline double series(double a, double x) {
    double term = 1.0 / a, sum = term;
    for (int k = 1; k < TERMS; k++) {
        term *= x / (a + k);
        sum += term;
        if (term < sum * PRECISION) return sum;
    }
    return NAN;
}

__device__ inline double fraction(double a, double x) {
    double first = x + 1.0 - a, value = first, upper = first, lower = 0.0;
    for (int k = 1; k < TERMS; k++) {
        double numerator = k * (a - k), denominator = first + 2.0 * k;
        upper = denominator + numerator / upper;
        lower = 1.0 / (denominator + numerator * lower);
        double change = upper * lower;
        value *= change;
        if (fabs(change - 1.0) < PRECISION) return 1.0 / value;
    }
    return NAN;
}

__device__ inline double p_value(double a, double x) {
    if (x <= 0.0) return 1.0;
    double scale = exp(a * log(x) - x - lgamma(a));
    return x < a + 1.0 ? 1.0 - scale * series(a, x) : scale * fraction(a, x);
}

extern "C" __global__ void __launch_bounds__(128)
incomplete_gamma(const double *__restrict__ statistics, const unsigned *__restrict__ freedoms, int n,
                 double *__restrict__ p_values) {
    int i = global_index();
    if (i < n) p_values[i] = p_value(0.5 * freedoms[i], 0.5 * statistics[i]);
}

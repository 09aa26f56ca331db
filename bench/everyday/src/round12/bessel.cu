#include "../common.cuh"

constexpr double PI = 3.141592653589793, NEGLIGIBLE = 1e-16;
constexpr int MOST_TERMS = 50;

__device__ inline double power_series(int order, double x) {
    double half = 0.5 * x, term = 1.0;
    for (int k = 1; k <= order; k++) term *= half / k;
    double sum = term;
    for (int k = 1; k < MOST_TERMS; k++) {
        term *= -half * half / (k * (k + order));
        sum += term;
        if (fabs(term) <= NEGLIGIBLE * fabs(sum)) break;
    }
    return sum;
}

__device__ inline double hankel_expansion(int order, double x) {
    double square = 4 * order * order, term = 1.0, p = 1.0, q = 0.0;
    for (int k = 1; k < MOST_TERMS; k++) {
        term *= (square - (2 * k - 1) * (2 * k - 1)) / (8 * k * x);
        double part = k & 2 ? -term : term;
        if (k & 1) q += part;
        else p += part;
        if (fabs(term) <= NEGLIGIBLE) break;
    }
    double sine, cosine;
    sincos(x - (0.5 * order + 0.25) * PI, &sine, &cosine);
    return sqrt(2.0 / PI / x) * (p * cosine - q * sine);
}

__device__ inline double miller_recurrence(int order, double x) {
    double turning_point = fmax(x, double(order));
    int start = int(turning_point + sqrt(40.0 * turning_point)) + 10;
    double above = 0.0, value = 1.0, wanted = 0.0, evens = 0.0, scale = 2.0 / x;
    for (int k = start - 1; k >= 0; k--) {
        double below = (k + 1) * scale * value - above;
        above = value;
        value = below;
        if (!(k & 1)) evens += value;
        if (k == order) wanted = value;
    }
    return wanted / (2.0 * evens - value);
}

extern "C" __global__ void __launch_bounds__(256)
bessel(const int *__restrict__ orders, const double *__restrict__ arguments, int n, double *__restrict__ values) {
    int i = global_index();
    if (i >= n) return;
    int order = orders[i];
    double argument = arguments[i], x = fabs(argument), value;
    if (x * x < 4 * (order + 1)) value = power_series(order, x);
    else if (x > 25 + order * order / 2) value = hankel_expansion(order, x);
    else value = miller_recurrence(order, x);
    values[i] = argument < 0.0 && (order & 1) ? -value : value;
}

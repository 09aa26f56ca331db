#include "../common.cuh"

constexpr int POINTS = 12, MOST_STEPS = 30 * POINTS;
constexpr double EPSILON = 0x1p-52;

struct __align__(16) Tridiagonal {
    double diagonal[POINTS], beside[POINTS];
};

extern "C" __global__ void __launch_bounds__(128)
qr_iteration(const Tridiagonal *__restrict__ matrices, int n, double2 *__restrict__ rules) {
    int i = global_index();
    if (i >= n) return;
    Tridiagonal matrix = matrices[i];
    double *diagonal = matrix.diagonal, *beside = matrix.beside, components[POINTS] = {1.0};
    auto is_coupled = [&](int k) { return fabs(beside[k]) > EPSILON * (fabs(diagonal[k]) + fabs(diagonal[k + 1])); };
    for (int steps = 0, last = POINTS - 1; steps < MOST_STEPS; steps++) {
        while (last > 0 && !is_coupled(last - 1)) last--;
        if (last == 0) break;
        int first = last - 1;
        while (first > 0 && is_coupled(first - 1)) first--;
        double half_gap = 0.5 * (diagonal[last - 1] - diagonal[last]), coupling = beside[last - 1];
        double shift = diagonal[last] - coupling * coupling / (half_gap + copysign(hypot(half_gap, coupling), half_gap));
        double lead = diagonal[first] - shift, bulge = beside[first];
        for (int k = first; k < last; k++) {
            double radius = hypot(lead, bulge), cosine = lead / radius, sine = bulge / radius;
            if (k > first) beside[k - 1] = radius;
            double mixed = sine * (diagonal[k + 1] - diagonal[k]) + 2.0 * cosine * beside[k];
            diagonal[k] += sine * mixed;
            diagonal[k + 1] -= sine * mixed;
            lead = beside[k] = cosine * mixed - beside[k];
            bulge = sine * beside[k + 1];
            beside[k + 1] *= cosine;
            double upper = components[k], lower = components[k + 1];
            components[k] = cosine * upper + sine * lower;
            components[k + 1] = cosine * lower - sine * upper;
        }
    }
    double2 rule[POINTS];
    for (int k = 0; k < POINTS; k++) {
        double2 point = {diagonal[k], components[k] * components[k]};
        int place = k;
        for (; place > 0 && rule[place - 1].x > point.x; place--) rule[place] = rule[place - 1];
        rule[place] = point;
    }
#pragma unroll
    for (int k = 0; k < POINTS; k++) rules[i * POINTS + k] = rule[k];
}

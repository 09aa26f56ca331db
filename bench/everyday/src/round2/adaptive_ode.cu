#include "../common.cuh"

constexpr double TOLERANCE = 1e-4;
constexpr int MOST_STEPS = 10000;

struct State {
    double x, v;
};

__device__ State operator+(State a, State b) { return {a.x + b.x, a.v + b.v}; }
__device__ State operator*(double a, State b) { return {a * b.x, a * b.v}; }

__device__ State oscillate(double damping, double left) {
    auto slope = [=](State y) -> State { return {y.v, damping * (1.0 - y.x * y.x) * y.v - y.x}; };
    State y = {2.0, 0.0}, k1 = slope(y);
    double h = 0.01;
    for (int step = 0; step < MOST_STEPS; step++) {
        h = fmin(h, left);
        State k2 = slope(y + h * (0.5 * k1));
        State k3 = slope(y + h * (0.75 * k2));
        State next = y + h * (2.0 / 9.0 * k1 + 1.0 / 3.0 * k2 + 4.0 / 9.0 * k3);
        State k4 = slope(next);
        State rough = y + h * (7.0 / 24.0 * k1 + 0.25 * k2 + 1.0 / 3.0 * k3 + 0.125 * k4);
        double error = fmax(fmax(1e-30, fabs(next.x - rough.x)), fabs(next.v - rough.v));
        if (error <= TOLERANCE) {
            y = next, k1 = k4, left -= h;
            if (left <= 0.0) return y;
        }
        h *= fmin(fmax(0.9 * cbrt(TOLERANCE / error), 0.2), 4.0);
    }
    return {};
}

extern "C" __global__ void __launch_bounds__(128)
adaptive_ode(const double *__restrict__ dampings, double duration, int n, State *__restrict__ states) {
    int i = global_index();
    if (i < n) states[i] = oscillate(dampings[i], duration);
}

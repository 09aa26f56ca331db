#include "../common.cuh"

constexpr int MOST_STEPS = 20;

struct Gas {
    double density, velocity, pressure;
};
struct Jump {
    double size, slope;
};

__device__ inline double sound_of(Gas gas, double gamma) { return sqrt(gamma * gas.pressure / gas.density); }

__device__ inline Jump jump(Gas gas, double sound, double gamma, double pressure) {
    if (pressure > gas.pressure) {
        double shifted = pressure + (gamma - 1.0) / (gamma + 1.0) * gas.pressure;
        double root = sqrt(2.0 / ((gamma + 1.0) * gas.density * shifted)), rise = pressure - gas.pressure;
        return {rise * root, root * (1.0 - 0.5 * rise / shifted)};
    }
    double ratio = pressure / gas.pressure, power = pow(ratio, (gamma - 1.0) / (2.0 * gamma));
    return {2.0 / (gamma - 1.0) * sound * (power - 1.0), power / (ratio * gas.density * sound)};
}

__device__ inline Gas on_face(Gas gas, double sound, double gamma, double velocity, double pressure) {
    double ratio = pressure / gas.pressure;
    if (ratio > 1.0) {
        double mach = sqrt(((gamma + 1.0) * ratio + gamma - 1.0) / (2.0 * gamma));
        if (gas.velocity >= sound * mach) return gas;
        double limit = (gamma - 1.0) / (gamma + 1.0);
        return {gas.density * (ratio + limit) / (limit * ratio + 1.0), velocity, pressure};
    }
    if (gas.velocity >= sound) return gas;
    Gas star = {gas.density * pow(ratio, 1.0 / gamma), velocity, pressure};
    if (velocity <= sound_of(star, gamma)) return star;
    double sonic = (2.0 * sound + (gamma - 1.0) * gas.velocity) / (gamma + 1.0);
    double density = gas.density * pow(sonic / sound, 2.0 / (gamma - 1.0));
    return {density, sonic, density * sonic * sonic / gamma};
}

extern "C" __global__ void __launch_bounds__(128)
exact_riemann(const Gas *__restrict__ cells, double gamma, int n, double3 *__restrict__ fluxes) {
    int i = global_index();
    if (i >= n) return;
    Gas left = cells[i], right = cells[i + 1];
    double left_sound = sound_of(left, gamma), right_sound = sound_of(right, gamma);
    double pressure = 0.5 * (left.pressure + right.pressure), velocity = 0.0;
    for (int turn = 0; turn < MOST_STEPS; turn++) {
        Jump a = jump(left, left_sound, gamma, pressure), b = jump(right, right_sound, gamma, pressure);
        double step = (a.size + b.size + right.velocity - left.velocity) / (a.slope + b.slope);
        velocity = left.velocity - a.size + a.slope * step;
        pressure = fmax(pressure - step, 0.1 * pressure);
        if (fabs(step) < 1e-7 * pressure) break;
    }
    bool is_left = velocity >= 0.0;
    Gas upwind = is_left ? left : Gas{right.density, -right.velocity, right.pressure};
    Gas gas = on_face(upwind, is_left ? left_sound : right_sound, gamma, fabs(velocity), pressure);
    double speed = is_left ? gas.velocity : -gas.velocity, mass = gas.density * speed;
    double enthalpy = gamma / (gamma - 1.0) * gas.pressure + 0.5 * mass * speed;
    fluxes[i] = {mass, mass * speed + gas.pressure, enthalpy * speed};
}

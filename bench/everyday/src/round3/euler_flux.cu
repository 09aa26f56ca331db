#include "../common.cuh"

constexpr double GAMMA = 1.4;

struct Gas {
    double density, velocity, pressure;
};

__device__ double limited(double own, double behind, double ahead) {
    double a = own - behind, b = ahead - own;
    return own + 0.5 * (a * b <= 0.0 ? 0.0 : fabs(a) < fabs(b) ? a : b);
}

__device__ Gas at_face(Gas own, Gas behind, Gas ahead) {
    return {limited(own.density, behind.density, ahead.density),
            limited(own.velocity, behind.velocity, ahead.velocity),
            limited(own.pressure, behind.pressure, ahead.pressure)};
}

__device__ double3 conserved(Gas gas) {
    double momentum = gas.density * gas.velocity;
    return {gas.density, momentum,
            gas.pressure * (1.0 / (GAMMA - 1.0)) + 0.5 * momentum * gas.velocity};
}

__device__ double3 flux(Gas gas) {
    double3 state = conserved(gas);
    return {state.y, state.y * gas.velocity + gas.pressure, (state.z + gas.pressure) * gas.velocity};
}

// base + scale * (a - b)
__device__ double3 add_difference(double3 base, double scale, double3 a, double3 b) {
    return {base.x + scale * (a.x - b.x), base.y + scale * (a.y - b.y), base.z + scale * (a.z - b.z)};
}

__device__ double3 star_flux(Gas gas, double wave, double contact) {
    double3 state = conserved(gas);
    double swept = gas.density * (wave - gas.velocity), density = swept / (wave - contact);
    double work = (contact - gas.velocity) * (contact + gas.pressure / swept);
    double3 star = {density, density * contact, density * (state.z / gas.density + work)};
    return add_difference(flux(gas), wave, star, state);
}

__device__ double3 hllc(const Gas *__restrict__ cells) {
    Gas left = at_face(cells[1], cells[0], cells[2]), right = at_face(cells[2], cells[3], cells[1]);
    double left_sound = sqrt(GAMMA * left.pressure / left.density);
    double right_sound = sqrt(GAMMA * right.pressure / right.density);
    double slow = fmin(left.velocity - left_sound, right.velocity - right_sound);
    double fast = fmax(left.velocity + left_sound, right.velocity + right_sound);
    if (slow >= 0.0) return flux(left);
    if (fast <= 0.0) return flux(right);
    double a = left.density * (slow - left.velocity), b = right.density * (fast - right.velocity);
    double contact =
        (right.pressure - left.pressure + a * left.velocity - b * right.velocity) / (a - b);
    return contact >= 0.0 ? star_flux(left, slow, contact) : star_flux(right, fast, contact);
}

extern "C" __global__ void __launch_bounds__(128)
euler_flux(const Gas *__restrict__ cells, double ratio, int n, double3 *__restrict__ next) {
    int i = global_index();
    if (i >= n) return;
    double3 inflow = hllc(cells + i), outflow = hllc(cells + i + 1);
    next[i] = add_difference(conserved(cells[i + 2]), ratio, inflow, outflow);
}

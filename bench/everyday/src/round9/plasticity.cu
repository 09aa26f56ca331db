#include "../common.cuh"

enum Hardening : unsigned { LINEAR, SATURATING, POWER };

struct Material {
    double bulk, shear, strength;
    Hardening hardening;
    // The modulus, the gain and the rate, or the scale and the exponent.
    double first, second;
};
struct __align__(16) Point {
    double strain[6], plastic;
    unsigned material;
};
struct State {
    double stress[6], plastic;
};
static_assert(sizeof(Material) == 48 && sizeof(Point) == 64 && sizeof(State) == 56);

// The yield stress and its slope.
__device__ inline double2 limit_of(const Material &material, double plastic) {
    if (material.hardening == LINEAR) return {material.strength + material.first * plastic, material.first};
    if (material.hardening == SATURATING) {
        double left = material.first * exp(-material.second * plastic);
        return {material.strength + material.first - left, material.second * left};
    }
    double base = 1.0 + material.first * plastic, limit = material.strength * pow(base, material.second);
    return {limit, limit * material.second * material.first / base};
}

extern "C" __global__ void __launch_bounds__(128)
plasticity(const Material *__restrict__ materials, const Point *__restrict__ points, int n,
           State *__restrict__ states) {
    int i = global_index();
    if (i >= n) return;
    Point point = points[i];
    Material material = materials[point.material];
    double dilation = point.strain[0] + point.strain[1] + point.strain[2], stress[6], squares = 0.0;
#pragma unroll
    for (int k = 0; k < 6; k++) {
        stress[k] = 2.0 * material.shear * point.strain[k];
        if (k < 3) stress[k] -= 2.0 / 3.0 * material.shear * dilation;
        squares += (k < 3 ? 1.5 : 3.0) * stress[k] * stress[k];
    }
    double equivalent = sqrt(squares), flow = 0.0;
    for (int step = 0; step < 20; step++) {
        double2 limit = limit_of(material, point.plastic + flow);
        double excess = equivalent - 3.0 * material.shear * flow - limit.x;
        if (excess <= 1e-10 * material.strength) break;
        flow += excess / (3.0 * material.shear + limit.y);
    }
    double kept = flow > 0.0 ? 1.0 - 3.0 * material.shear * flow / equivalent : 1.0;
    State state;
#pragma unroll
    for (int k = 0; k < 6; k++)
        state.stress[k] = k < 3 ? kept * stress[k] + material.bulk * dilation : kept * stress[k];
    state.plastic = point.plastic + flow;
    states[i] = state;
}

#include "../common.cuh"

constexpr int SIDE = 32, CELLS = SIDE * SIDE;

struct __align__(16) Material {
    double cross_section, source;
};
struct Ordinate {
    double across, up, weight;
};

extern "C" __global__ void __launch_bounds__(128)
discrete_ordinates(const uint8_t *__restrict__ assemblies, int n, const Material *__restrict__ materials,
                   const Ordinate *__restrict__ ordinates, int directions, double *__restrict__ fluxes) {
    int sweep = global_index() / SIDE, row = threadIdx.x % SIDE, assembly = sweep / directions;
    if (assembly >= n) return;
    Ordinate ordinate = ordinates[sweep % directions];
    int first = assembly * CELLS + (ordinate.up > 0.0 ? row : SIDE - 1 - row) * SIDE;
    double across = fabs(ordinate.across), up = fabs(ordinate.up), leak = across + up, side = 0.0, above = 0.0;
    for (int diagonal = 0; diagonal < 2 * SIDE - 1; diagonal++) {
        double passed = __shfl_up_sync(~0u, above, 1);
        int column = diagonal - row;
        if (column < 0 || column >= SIDE) continue;
        int cell = first + (ordinate.across > 0.0 ? column : SIDE - 1 - column);
        Material material = materials[assemblies[cell]];
        double below = row > 0 ? passed : 0.0, inflow = across * side + up * below;
        double flux = (material.source + 2.0 * inflow) / (material.cross_section + 2.0 * leak);
        if (2.0 * flux >= fmax(side, below)) {
            side = 2.0 * flux - side;
            above = 2.0 * flux - below;
        } else {
            side = above = flux = (material.source + inflow) / (material.cross_section + leak);
        }
        atomicAdd(fluxes + cell, ordinate.weight * flux);
    }
}

#include "../common.cuh"

constexpr int NODES = 10;
__device__ constexpr int EDGES[3][4] = {{0, 1, 2, 3}, {3, 6, 8, 9}, {9, 7, 4, 0}};

enum Kind : uint16_t { SHARED, INLET, OPEN };

struct __align__(8) Side {
    Kind kind;
    uint16_t edge;
    int element;
};
struct Element {
    double inverse_jacobian[2][2], velocity[2];
    Side sides[3];
};
struct __align__(16) Weights {
    double derivatives[2][NODES], lifts[3][4];
};
struct __align__(16) Values {
    double at[NODES];
};
static_assert(sizeof(Element) == 72 && sizeof(Weights) == 256 && sizeof(Values) == 80);

extern "C" __global__ void __launch_bounds__(128)
discontinuous_galerkin(const Weights *__restrict__ weights, const Element *__restrict__ elements,
                       const Values *__restrict__ field, double inflow, int n, Values *__restrict__ rates) {
    int i = global_index();
    if (i >= n) return;
    const Element &element = elements[i];
    Values own = field[i], rate;
    double u = element.velocity[0], v = element.velocity[1];
    double r = element.inverse_jacobian[0][0] * u + element.inverse_jacobian[0][1] * v;
    double s = element.inverse_jacobian[1][0] * u + element.inverse_jacobian[1][1] * v;
    double inward_speeds[] = {s, -r - s, r}, fluxes[3][4] = {};
#pragma unroll
    for (int k = 0; k < 3; k++) {
        if (inward_speeds[k] <= 0.0) continue;
        Side side = element.sides[k];
        if (side.kind == OPEN) continue;
#pragma unroll
        for (int place = 0; place < 4; place++) {
            double outside = side.kind == SHARED ? field[side.element].at[EDGES[side.edge][3 - place]] : inflow;
            fluxes[k][place] = inward_speeds[k] * (outside - own.at[EDGES[k][place]]);
        }
    }
#pragma unroll
    for (int node = 0; node < NODES; node++) {
        Weights row = weights[node];
        double lifted = 0.0, along_r = 0.0, along_s = 0.0;
#pragma unroll
        for (int k = 0; k < 12; k++) lifted += row.lifts[k / 4][k % 4] * fluxes[k / 4][k % 4];
#pragma unroll
        for (int k = 0; k < NODES; k++) {
            along_r += row.derivatives[0][k] * own.at[k];
            along_s += row.derivatives[1][k] * own.at[k];
        }
        rate.at[node] = lifted - r * along_r - s * along_s;
    }
    rates[i] = rate;
}

#include "../common.cuh"

extern "C" __global__ void __launch_bounds__(128)
lattice_boltzmann(const float *__restrict__ from, const bool *__restrict__ solid, int side,
                  float omega, float *__restrict__ to) {
    constexpr int CX[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, CY[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
    constexpr int OPPOSITE[9] = {0, 3, 4, 1, 2, 7, 8, 5, 6};
    constexpr float AXIS = 1.0f / 9, CORNER = 1.0f / 36;
    constexpr float WEIGHTS[9] = {4.0f / 9, AXIS, AXIS, AXIS, AXIS, CORNER, CORNER, CORNER, CORNER};
    int x = global_index(), y = blockIdx.y;
    if (x >= side) return;
    auto upstream = [&](int at, int velocity) {
        if (velocity == 1) return at == 0 ? side - 1 : at - 1;
        if (velocity == -1) return at + 1 == side ? 0 : at + 1;
        return at;
    };
    float arrived[9], result[9];
#pragma unroll
    for (int q = 0; q < 9; q++)
        arrived[q] = from[(q * side + upstream(y, CY[q])) * side + upstream(x, CX[q])];
    if (solid[y * side + x]) {
#pragma unroll
        for (int q = 0; q < 9; q++) result[q] = arrived[OPPOSITE[q]];
    } else {
        float density = 0.0f, ux = 0.0f, uy = 0.0f;
#pragma unroll
        for (int q = 0; q < 9; q++) {
            density += arrived[q];
            ux += arrived[q] * CX[q];
            uy += arrived[q] * CY[q];
        }
        ux /= density;
        uy /= density;
#pragma unroll
        for (int q = 0; q < 9; q++) {
            float along = CX[q] * ux + CY[q] * uy;
            float series = 1.0f + 3.0f * along + 4.5f * along * along - 1.5f * (ux * ux + uy * uy);
            result[q] = arrived[q] + omega * (WEIGHTS[q] * density * series - arrived[q]);
        }
    }
#pragma unroll
    for (int q = 0; q < 9; q++) to[(q * side + y) * side + x] = result[q];
}

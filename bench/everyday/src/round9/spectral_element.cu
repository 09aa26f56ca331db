#include "../common.cuh"

constexpr int SIDE = 6, NODES = SIDE * SIDE * SIDE;

extern "C" __global__ void __launch_bounds__(NODES)
spectral_element(const double *__restrict__ derivative, const unsigned *__restrict__ unknowns,
                 const double *__restrict__ geometry, const double *__restrict__ field,
                 double *__restrict__ products) {
    __shared__ double matrix[SIDE][SIDE], values[SIDE][SIDE][SIDE], fluxes[3][SIDE][SIDE][SIDE];
    unsigned node = threadIdx.x, i = blockIdx.x * NODES + node;
    unsigned x = node % SIDE, y = node / SIDE % SIDE, z = node / (SIDE * SIDE);
    if (z == 0) matrix[y][x] = derivative[node];
    values[z][y][x] = field[unknowns[i]];
    const double *own = geometry + (blockIdx.x * 6 * NODES + node);
    double xx = own[0], xy = own[NODES], xz = own[2 * NODES];
    double yy = own[3 * NODES], yz = own[4 * NODES], zz = own[5 * NODES];
    __syncthreads();
    double dx = 0.0, dy = 0.0, dz = 0.0;
#pragma unroll
    for (int k = 0; k < SIDE; k++) {
        dx += matrix[x][k] * values[z][y][k];
        dy += matrix[y][k] * values[z][k][x];
        dz += matrix[z][k] * values[k][y][x];
    }
    fluxes[0][z][y][x] = xx * dx + xy * dy + xz * dz;
    fluxes[1][z][y][x] = xy * dx + yy * dy + yz * dz;
    fluxes[2][z][y][x] = xz * dx + yz * dy + zz * dz;
    __syncthreads();
    double sum = 0.0;
#pragma unroll
    for (int k = 0; k < SIDE; k++) {
        sum += matrix[k][x] * fluxes[0][z][y][k];
        sum += matrix[k][y] * fluxes[1][z][k][x];
        sum += matrix[k][z] * fluxes[2][k][y][x];
    }
    products[i] = sum;
}

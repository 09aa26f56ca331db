#include "../common.cuh"

struct Particle {
    float position[3], charge;
};

extern "C" __global__ void __launch_bounds__(256)
charge_deposit(const Particle *__restrict__ particles, int n, unsigned side,
               float *__restrict__ density) {
    for (int i = global_index(); i < n; i += gridDim.x * blockDim.x) {
        Particle particle = particles[i];
        unsigned points[3][3];
        float weights[3][3];
#pragma unroll
        for (int axis = 0; axis < 3; axis++) {
            float position = particle.position[axis], offset = position - truncf(position) - 0.5f;
            unsigned nearest = position;
            points[axis][0] = (nearest + side - 1) % side;
            points[axis][1] = nearest;
            points[axis][2] = (nearest + 1) % side;
            weights[axis][0] = 0.5f * ((0.5f - offset) * (0.5f - offset));
            weights[axis][1] = 0.75f - offset * offset;
            weights[axis][2] = 0.5f * ((0.5f + offset) * (0.5f + offset));
        }
#pragma unroll
        for (int z = 0; z < 3; z++)
#pragma unroll
            for (int y = 0; y < 3; y++)
#pragma unroll
                for (int x = 0; x < 3; x++)
                    atomicAdd(&density[(points[2][z] * side + points[1][y]) * side + points[0][x]],
                              particle.charge * weights[2][z] * weights[1][y] * weights[0][x]);
    }
}

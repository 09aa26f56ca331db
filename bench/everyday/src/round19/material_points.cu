#include "../common.cuh"

struct Matrix {
    float3 columns[3];
};

struct alignas(16) Particle {
    float3 position, velocity;
    Matrix velocity_gradient, deformation;
};

extern "C" __global__ void material_points(const float3 *__restrict__ velocities, int side,
                                           const float3 *__restrict__ positions,
                                           const Matrix *__restrict__ deformations, float step, int n,
                                           Particle *__restrict__ particles) {
    int index = global_index();
    if (index >= n) return;
    float3 position = positions[index];
    Matrix deformation = deformations[index];
    float3 corner = {floorf(position.x - 0.5f), floorf(position.y - 0.5f), floorf(position.z - 0.5f)};
    float3 offset = position - corner, ones = {1, 1, 1};
    float3 low = ones * 1.5f - offset, middle = offset - ones, high = offset - ones * 0.5f;
    float3 weights[3] = {low * 0.5f * low, ones * 0.75f - middle * middle, high * 0.5f * high};
    int first = (int(corner.z) * side + int(corner.y)) * side + int(corner.x);
    float3 velocity = {}, moment[3] = {};
#pragma unroll
    for (int k = 0; k < 3; k++) {
#pragma unroll
        for (int j = 0; j < 3; j++) {
            const float3 *row = velocities + (first + (k * side + j) * side);
#pragma unroll
            for (int i = 0; i < 3; i++) {
                float3 share = row[i] * (weights[i].x * weights[j].y * weights[k].z);
                velocity = velocity + share;
                moment[0] = moment[0] + share * (i - offset.x);
                moment[1] = moment[1] + share * (j - offset.y);
                moment[2] = moment[2] + share * (k - offset.z);
            }
        }
    }
    Particle particle = {position + velocity * step, velocity};
    float3 increment[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
#pragma unroll
    for (int k = 0; k < 3; k++) {
        particle.velocity_gradient.columns[k] = moment[k] * 4.0f;
        increment[k] = increment[k] + particle.velocity_gradient.columns[k] * step;
    }
#pragma unroll
    for (int k = 0; k < 3; k++) {
        float3 column = deformation.columns[k];
        particle.deformation.columns[k] = increment[0] * column.x + increment[1] * column.y + increment[2] * column.z;
    }
    particles[index] = particle;
}

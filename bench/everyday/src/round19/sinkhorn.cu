#include "../common.cuh"

constexpr int POINTS = 64;

struct alignas(16) Point {
    float3 position;
    float mass;
};

__device__ inline float cost(Point a, Point b) { return dot(a.position - b.position, a.position - b.position); }

extern "C" __global__ void __launch_bounds__(POINTS)
sinkhorn(const Point *__restrict__ pairs, float blur, int rounds, float *__restrict__ costs) {
    __shared__ float affinities[POINTS][POINTS + 1], row_scales[POINTS], column_scales[POINTS];
    int pair = blockIdx.x, rank = threadIdx.x;
    const Point *sources = pairs + 2 * POINTS * pair, *targets = sources + POINTS;
    Point source = sources[rank];
    float target_mass = targets[rank].mass, sharpness = 1.0f / blur;
#pragma unroll 8
    for (int j = 0; j < POINTS; j++) affinities[rank][j] = expf(-cost(source, targets[j]) * sharpness);
    column_scales[rank] = 1.0f;
    __syncthreads();
    for (int round = 0; round < rounds; round++) {
        float sent = 0, received = 0;
#pragma unroll
        for (int j = 0; j < POINTS; j++) sent += affinities[rank][j] * column_scales[j];
        row_scales[rank] = source.mass / sent;
        __syncthreads();
#pragma unroll
        for (int i = 0; i < POINTS; i++) received += affinities[i][rank] * row_scales[i];
        column_scales[rank] = target_mass / received;
        __syncthreads();
    }
    float own_cost = 0;
#pragma unroll 8
    for (int j = 0; j < POINTS; j++) own_cost += affinities[rank][j] * column_scales[j] * cost(source, targets[j]);
    float total = block_sum<POINTS>(row_scales[rank] * own_cost);
    if (rank == 0) costs[pair] = total;
}

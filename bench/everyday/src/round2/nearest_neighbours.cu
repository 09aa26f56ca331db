#include "../common.cuh"

constexpr int THREADS = 128, K = 8;

extern "C" __global__ void __launch_bounds__(THREADS)
nearest_neighbours(const float3 *__restrict__ points, int count, const float3 *__restrict__ queries,
                   int *__restrict__ neighbours) {
    __shared__ float3 staged[THREADS];
    int own = global_index(), indices[K] = {};
    float3 query = queries[own];
    float distances[K];
    for (int k = 0; k < K; k++) distances[k] = INFINITY;
    for (int start = 0; start < count; start += THREADS) {
        int len = min(THREADS, count - start);
        if (threadIdx.x < len) staged[threadIdx.x] = points[start + threadIdx.x];
        __syncthreads();
        for (int i = 0; i < len; i++) {
            float3 apart = query - staged[i];
            float distance = dot(apart, apart);
            if (distance >= distances[K - 1]) continue;
            distances[K - 1] = distance;
            indices[K - 1] = start + i;
#pragma unroll
            for (int k = K - 1; k > 0; k--)
                if (distances[k] < distances[k - 1]) {
                    exchange(distances[k], distances[k - 1]);
                    exchange(indices[k], indices[k - 1]);
                }
        }
        __syncthreads();
    }
    for (int k = 0; k < K; k++) neighbours[own * K + k] = indices[k];
}

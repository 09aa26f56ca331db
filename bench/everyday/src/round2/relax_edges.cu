#include "../common.cuh"

struct Edge {
    unsigned target, weight;
};

extern "C" __global__ void __launch_bounds__(256)
relax_edges(const int *__restrict__ frontier, int count, const int *__restrict__ starts,
            const Edge *__restrict__ edges, const unsigned *__restrict__ old,
            unsigned *__restrict__ updated) {
    int lane = threadIdx.x % 32, warps = gridDim.x * blockDim.x / 32;
    for (int i = global_index() / 32; i < count; i += warps) {
        int vertex = frontier[i], end = starts[vertex + 1];
        unsigned own = old[vertex];
        for (int e = starts[vertex] + lane; e < end; e += 32) {
            Edge edge = edges[e];
            unsigned distance = own + min(edge.weight, ~own);
            if (distance < old[edge.target]) atomicMin(&updated[edge.target], distance);
        }
    }
}

#include "../common.cuh"

extern "C" __global__ void __launch_bounds__(256)
triangles(const int *__restrict__ starts, const unsigned *__restrict__ sources,
          const unsigned *__restrict__ targets, int edges, unsigned *__restrict__ counts) {
    int edge = global_index();
    if (edge >= edges) return;
    unsigned source = sources[edge], target = targets[edge], common = 0;
    int a = starts[source], a_end = starts[source + 1];
    int b = starts[target], b_end = starts[target + 1];
    while (a < a_end && b < b_end) {
        unsigned x = targets[a], y = targets[b];
        if (x < y) a++;
        else if (x > y) b++;
        else a++, b++, common++;
    }
    if (common > 0) atomicAdd(&counts[source], common);
}

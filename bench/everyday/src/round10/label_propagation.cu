#include "../common.cuh"

constexpr int TALLIES = 16;

struct __align__(8) Link {
    unsigned target, weight;
};
struct __align__(8) Tally {
    unsigned label, weight;
};

extern "C" __global__ void __launch_bounds__(256)
label_propagation(const Link *__restrict__ links, const int *__restrict__ starts,
                  const unsigned *__restrict__ labels, int n, unsigned *__restrict__ next) {
    int vertex = global_index();
    if (vertex >= n) return;
    Tally tallies[TALLIES];
    int len = 0;
    for (int e = starts[vertex], end = starts[vertex + 1]; e < end; e++) {
        Link link = links[e];
        unsigned label = labels[link.target];
        int k = 0;
        while (k < len && tallies[k].label != label) k++;
        if (k < len) tallies[k].weight += link.weight;
        else if (len < TALLIES) tallies[len++] = {label, link.weight};
    }
    Tally best = len > 0 ? tallies[0] : Tally{labels[vertex], 0};
    for (int k = 1; k < len; k++) {
        Tally tally = tallies[k];
        if (tally.weight > best.weight || (tally.weight == best.weight && tally.label < best.label)) best = tally;
    }
    next[vertex] = best.label;
}

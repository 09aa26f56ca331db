#include "../common.cuh"

constexpr int RATES = 4, DEPTH = 7;

struct __align__(8) Node {
    int is_ancestor, species;
};
struct Branch {
    Node node;
    double transitions[RATES][4][4];
};
struct __align__(16) Partial {
    double of[4];
};

__device__ inline double dot(const double (&a)[4], const double (&b)[4]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3];
}

extern "C" __global__ void __launch_bounds__(128)
felsenstein(const Branch *__restrict__ tree, int branches, const uint8_t *__restrict__ alignment, int sites,
            double *__restrict__ likelihoods) {
    int site = global_index();
    if (site >= sites) return;
    const double frequencies[4] = {0.3, 0.2, 0.2, 0.3};
    double total = 0.0;
    for (int rate = 0; rate < RATES; rate++) {
        Partial stack[DEPTH];
        int len = 0;
        for (int k = 0; k < branches; k++) {
            Node node = tree[k].node;
            Partial partial, above;
            if (node.is_ancestor) {
                len -= 2;
                Partial left = stack[len], right = stack[len + 1];
#pragma unroll
                for (int base = 0; base < 4; base++) partial.of[base] = left.of[base] * right.of[base];
            } else {
                int letter = alignment[node.species * sites + site];
#pragma unroll
                for (int base = 0; base < 4; base++) partial.of[base] = letter >> base & 1 ? 1.0 : 0.0;
            }
#pragma unroll
            for (int base = 0; base < 4; base++) above.of[base] = dot(tree[k].transitions[rate][base], partial.of);
            stack[len++] = above;
        }
        total += dot(frequencies, stack[0].of);
    }
    likelihoods[site] = log(total / RATES);
}

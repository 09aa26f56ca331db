#include "../common.cuh"

constexpr int KEYS = 15, NO_LEAF = -1;

struct Branch {
    int len;
    unsigned keys[KEYS];
    int children[KEYS + 1];
};
struct Leaf {
    int len;
    unsigned keys[KEYS], values[KEYS];
    int next;
};
static_assert(sizeof(Branch) == 128 && sizeof(Leaf) == 128);

__device__ inline uint64_t sum_from(const Leaf *__restrict__ leaves, int node, unsigned low, unsigned high) {
    uint64_t sum = 0;
    for (; node != NO_LEAF; node = leaves[node].next) {
        const Leaf &leaf = leaves[node];
        for (int k = 0, len = leaf.len; k < len; k++) {
            unsigned key = leaf.keys[k];
            if (key >= high) return sum;
            if (key >= low) sum += leaf.values[k];
        }
    }
    return sum;
}

extern "C" __global__ void __launch_bounds__(256)
b_tree(const Branch *__restrict__ branches, const Leaf *__restrict__ leaves, int root, int height,
       const uint2 *__restrict__ ranges, int n, uint64_t *__restrict__ sums) {
    int i = global_index(), node = root;
    if (i >= n) return;
    uint2 range = ranges[i];
    for (int level = 0; level < height; level++) {
        const Branch &branch = branches[node];
        int child = 0;
        for (int end = branch.len; child < end;) {
            int middle = (child + end) >> 1;
            if (branch.keys[middle] <= range.x) child = middle + 1;
            else end = middle;
        }
        node = branch.children[child];
    }
    sums[i] = sum_from(leaves, node, range.x, range.y);
}

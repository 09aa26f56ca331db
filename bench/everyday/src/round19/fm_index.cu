#include "../common.cuh"

constexpr unsigned ROWS_PER_BLOCK = 32, UNKNOWN_BASE = 4;

struct Block {
    unsigned first_rows[4], occurrences[4];
};

__device__ inline unsigned step_back(const Block *__restrict__ blocks, unsigned row, unsigned base) {
    const Block &block = blocks[row / ROWS_PER_BLOCK];
    return block.first_rows[base] + __popc(block.occurrences[base] & ((1u << row % ROWS_PER_BLOCK) - 1));
}

extern "C" __global__ void fm_index(const Block *__restrict__ blocks, unsigned rows, const uint8_t *__restrict__ bases,
                                    const int *__restrict__ starts, int n, uint4 *__restrict__ seeds) {
    int i = global_index();
    if (i >= n) return;
    const uint8_t *read = bases + starts[i];
    unsigned low = 0, high = rows, len = 0;
    uint4 longest = {};
    for (int start = starts[i + 1] - starts[i] - 1; start >= 0; start--) {
        unsigned base = read[start];
        if (base < UNKNOWN_BASE) {
            low = step_back(blocks, low, base);
            high = step_back(blocks, high, base);
        }
        if (base < UNKNOWN_BASE && low < high) len++;
        else low = 0, high = rows, len = 0;
        if (len > longest.y) longest = {unsigned(start), len, low, high - low};
    }
    seeds[i] = longest;
}

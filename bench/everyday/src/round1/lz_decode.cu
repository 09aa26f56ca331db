#include "../common.cuh"

constexpr int SHORTEST_MATCH = 3;

extern "C" __global__ void __launch_bounds__(128)
lz_decode(const uint8_t *__restrict__ packed, const int *__restrict__ starts, int width, int n,
          uint8_t *__restrict__ pages) {
    int i = global_index();
    if (i >= n) return;
    uint8_t *page = pages + i * width;
    int from = starts[i], end = starts[i + 1], at = 0;
    while (from < end) {
        int token = packed[from++], literals = token >> 4;
        for (int k = 0; k < literals; k++) page[at++] = packed[from++];
        if (from == end) break;
        int distance = packed[from++], copied = (token & 15) + SHORTEST_MATCH;
        for (int k = 0; k < copied; k++, at++) page[at] = page[at - distance];
    }
}

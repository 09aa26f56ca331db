#include "../common.cuh"

// Negative, zero or positive. It is zero if the suffix starts with the pattern.
__device__ int compare(const uint8_t *suffix, int suffix_len, const uint8_t *pattern, int len) {
    for (int i = 0, common = min(suffix_len, len); i < common; i++)
        if (suffix[i] != pattern[i]) return suffix[i] - pattern[i];
    return suffix_len < len ? -1 : 0;
}

// The first index from `low` that fails the test, or `high`.
template <typename Test> __device__ int partition_point(int low, int high, Test test) {
    while (low < high) {
        int middle = (unsigned)(low + high) / 2;
        if (test(middle)) low = middle + 1;
        else high = middle;
    }
    return low;
}

extern "C" __global__ void __launch_bounds__(128)
suffix_search(const uint8_t *__restrict__ text, const int *__restrict__ suffixes, int len,
              const uint8_t *__restrict__ patterns, const int *__restrict__ starts, int n,
              int *__restrict__ counts) {
    int i = global_index();
    if (i >= n) return;
    const uint8_t *pattern = patterns + starts[i];
    int pattern_len = starts[i + 1] - starts[i];
    auto order = [=](int at) {
        int start = suffixes[at];
        return compare(text + start, len - start, pattern, pattern_len);
    };
    int first = partition_point(0, len, [=](int at) { return order(at) < 0; });
    counts[i] = partition_point(first, len, [=](int at) { return order(at) == 0; }) - first;
}

#include "../common.cuh"

constexpr unsigned EMPTY = ~0u;

struct Entry {
    unsigned key, value;
};

__device__ unsigned mix(unsigned key) {
    key = (key ^ (key >> 16)) * 0x9e3779b1u;
    return (key ^ (key >> 15)) * 0x2c1b3c6du >> 4;
}

__device__ unsigned find(const Entry *__restrict__ table, unsigned mask, unsigned key) {
    for (unsigned slot = mix(key) & mask;; slot = (slot + 1) & mask) {
        Entry entry = table[slot];
        if (entry.key == key) return entry.value;
        if (entry.key == EMPTY) return 0;
    }
}

extern "C" __global__ void __launch_bounds__(256)
hash_join(const Entry *__restrict__ table, unsigned slots, const unsigned *__restrict__ keys, int n,
          unsigned *__restrict__ values) {
    int i = global_index();
    if (i < n) values[i] = find(table, slots - 1, keys[i]);
}

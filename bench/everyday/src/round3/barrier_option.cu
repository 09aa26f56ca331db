#include "../common.cuh"

constexpr int THREADS = 128, PATHS = 8;

struct Normals {
    uint64_t state;
    bool has_spare;
    float spare;

    __device__ float signed_unit() {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        return (unsigned)(state >> 52) / 2048.0f - 1.0f;
    }

    __device__ float draw() {
        if (has_spare) {
            has_spare = false;
            return spare;
        }
        float u, v, squared;
        do {
            u = signed_unit();
            v = signed_unit();
            squared = u * u + v * v;
        } while (squared <= 0.0f || squared >= 1.0f);
        float scale = sqrtf(-2.0f * logf(squared) / squared);
        has_spare = true;
        spare = v * scale;
        return u * scale;
    }
};

extern "C" __global__ void __launch_bounds__(THREADS)
barrier_option(float strike, float floor, float ceiling, float drift, float volatility, int steps,
               float *__restrict__ means) {
    Normals normals = {(global_index() + 1ull) * 0x9e3779b97f4a7c15ull};
    float total = 0.0f;
    for (int path = 0; path < PATHS; path++) {
        float price = 100.0f;
        int step = 0;
        for (; step < steps; step++) {
            price *= expf(drift + volatility * normals.draw());
            if (price < floor || price >= ceiling) break;
        }
        if (step == steps) total += fmaxf(price - strike, 0.0f);
    }
    total = block_sum<THREADS>(total);
    if (threadIdx.x == 0) means[blockIdx.x] = total / (THREADS * PATHS);
}

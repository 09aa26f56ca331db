#include "../common.cuh"

constexpr int OWN = 2, WIDTH = OWN * 32;

extern "C" __global__ void __launch_bounds__(128)
attention(const float *__restrict__ queries, const float *__restrict__ keys,
          const float *__restrict__ values, int window, float *__restrict__ mixed) {
    int position = global_index() / 32, lane = threadIdx.x % 32;
    auto index = [=](int row, int part) { return row * WIDTH + part * 32 + lane; };
    float scale = 1.0f / sqrtf(WIDTH), query[OWN], sums[OWN] = {}, most = -INFINITY, total = 0.0f;
    for (int part = 0; part < OWN; part++) query[part] = queries[index(position, part)] * scale;
    for (int row = max(position + 1 - window, 0); row <= position; row++) {
        float share = 0.0f;
        for (int part = 0; part < OWN; part++) share += query[part] * keys[index(row, part)];
        float score = warp_sum(share);
        if (score > most) {
            float shrink = expf(most - score);
            most = score;
            total *= shrink;
            for (int part = 0; part < OWN; part++) sums[part] *= shrink;
        }
        float weight = expf(score - most);
        total += weight;
        for (int part = 0; part < OWN; part++) sums[part] += weight * values[index(row, part)];
    }
    for (int part = 0; part < OWN; part++) mixed[index(position, part)] = sums[part] / total;
}

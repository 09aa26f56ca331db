#include "../common.cuh"

constexpr int GROUP = 32;

struct Weights {
    float scale;
    unsigned nibbles[GROUP / 8];
};
struct Activations {
    float scale;
    int8_t values[GROUP];
};

extern "C" __global__ void __launch_bounds__(128)
quantised_gemv(const Weights *__restrict__ matrix, const Activations *__restrict__ vector,
               int groups, float *__restrict__ product) {
    int row = global_index() / 32, lane = threadIdx.x % 32;
    float total = 0.0f;
    for (int group = lane; group < groups; group += 32) {
        Weights weights = matrix[row * groups + group];
        Activations x = vector[group];
        int sum = 0;
#pragma unroll
        for (int k = 0; k < GROUP; k++)
            sum += ((int)(weights.nibbles[k / 8] >> 4 * (k % 8) & 15) - 8) * x.values[k];
        total += weights.scale * x.scale * sum;
    }
    total = warp_sum(total);
    if (lane == 0) product[row] = total;
}

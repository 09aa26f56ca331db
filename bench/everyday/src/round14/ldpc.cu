#include "../common.cuh"

constexpr int LIFT = 128, COLUMNS = 24, WORD = COLUMNS * LIFT, MOST_SWEEPS = 8, STRONGEST = 31;

struct __align__(4) Circulant {
    uint16_t column, shift;
};

__device__ inline int bit_of(Circulant circulant, int check) {
    return circulant.column * LIFT + ((check + circulant.shift) & (LIFT - 1));
}

extern "C" __global__ void __launch_bounds__(LIFT)
ldpc(const Circulant *__restrict__ circulants, int edges, const int *__restrict__ starts, int layers,
     const int8_t *__restrict__ received, int16_t *__restrict__ decoded) {
    __shared__ int16_t beliefs[WORD];
    extern __shared__ int8_t replies[];
    int check = threadIdx.x, own = blockIdx.x * WORD + check;
#pragma unroll
    for (int column = 0; column < COLUMNS; column++) beliefs[column * LIFT + check] = received[own + column * LIFT];
    for (int edge = 0; edge < edges; edge++) replies[edge * LIFT + check] = 0;
    __syncthreads();
    for (int sweep = 0; sweep < MOST_SWEEPS; sweep++) {
        bool has_failed = false;
        for (int layer = 0; layer < layers; layer++) {
            int start = starts[layer], end = starts[layer + 1], least = STRONGEST, second = STRONGEST;
            // The sign bits keep the parities.
            int opinions = 0, olds = 0;
            for (int edge = start; edge < end; edge++) {
                int opinion = beliefs[bit_of(circulants[edge], check)] - replies[edge * LIFT + check];
                second = min(second, max(least, abs(opinion)));
                least = min(least, abs(opinion));
                opinions ^= opinion;
            }
            for (int edge = start; edge < end; edge++) {
                int bit = bit_of(circulants[edge], check), old = beliefs[bit];
                int opinion = old - replies[edge * LIFT + check];
                int strength = max((abs(opinion) == least ? second : least) - 1, 0);
                int reply = (opinions ^ opinion) < 0 ? -strength : strength;
                replies[edge * LIFT + check] = reply;
                beliefs[bit] = opinion + reply;
                olds ^= old;
            }
            has_failed |= olds < 0;
            __syncthreads();
        }
        if (!__syncthreads_or(has_failed)) break;
    }
#pragma unroll
    for (int column = 0; column < COLUMNS; column++) decoded[own + column * LIFT] = beliefs[column * LIFT + check];
}

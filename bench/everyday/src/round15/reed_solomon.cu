#include "../common.cuh"

constexpr int LENGTH = 64, MOST_ERRORS = 8, PARITY = 2 * MOST_ERRORS, TERMS = MOST_ERRORS + 1;

struct __align__(16) Codeword {
    uint8_t at[LENGTH];
};
struct Field {
    uint8_t powers[512], logarithms[256];
};

constexpr Field make_field() {
    Field field = {};
    for (int k = 0, power = 1; k < 512; k++) {
        field.powers[k] = power;
        field.logarithms[power] = k % 255;
        power = power << 1 ^ (power >= 0x80 ? 0x11d : 0);
    }
    return field;
}
__device__ const Field FIELD = make_field();

__device__ inline int logarithm(int a) { return FIELD.logarithms[a]; }
__device__ inline int turned(int a, int exponent) { return a == 0 ? 0 : FIELD.powers[logarithm(a) + exponent]; }
__device__ inline int times(int a, int b) { return b == 0 ? 0 : turned(a, logarithm(b)); }

template <int N> __device__ inline int evaluate(const int (&polynomial)[N], int exponent) {
    int sum = 0;
#pragma unroll
    for (int k = N - 1; k >= 0; k--) sum = turned(sum, exponent) ^ polynomial[k];
    return sum;
}

__device__ inline int convolve(const int (&locator)[TERMS], const int (&syndromes)[PARITY], int degree) {
    int sum = 0;
#pragma unroll
    for (int k = 0; k < TERMS; k++)
        if (k <= degree) sum ^= times(locator[k], syndromes[degree - k]);
    return sum;
}

extern "C" __global__ void __launch_bounds__(128)
reed_solomon(const Codeword *__restrict__ received, int n, Codeword *__restrict__ corrected) {
    int i = global_index();
    if (i >= n) return;
#pragma unroll
    for (int k = 0; k < LENGTH / 16; k++)
        reinterpret_cast<uint4 *>(corrected + i)[k] = reinterpret_cast<const uint4 *>(received + i)[k];
    int syndromes[PARITY] = {}, any = 0;
    for (int place = LENGTH - 1; place >= 0; place--) {
        int symbol = received[i].at[place];
#pragma unroll
        for (int k = 0; k < PARITY; k++) syndromes[k] = turned(syndromes[k], k) ^ symbol;
    }
#pragma unroll
    for (int k = 0; k < PARITY; k++) any |= syndromes[k];
    if (any == 0) return;

    int locator[TERMS] = {1}, earlier[TERMS] = {1}, errors = 0;
#pragma unroll
    for (int step = 0; step < PARITY; step++) {
#pragma unroll
        for (int k = TERMS - 1; k > 0; k--) earlier[k] = earlier[k - 1];
        earlier[0] = 0;
        int discrepancy = convolve(locator, syndromes, step);
        if (discrepancy == 0) continue;
        int exponent = logarithm(discrepancy);
        bool grows = 2 * errors <= step;
#pragma unroll
        for (int k = 0; k < TERMS; k++) {
            int next = locator[k] ^ turned(earlier[k], exponent);
            if (grows) earlier[k] = turned(locator[k], 255 - exponent);
            locator[k] = next;
        }
        if (grows) errors = step + 1 - errors;
    }

    int evaluator[MOST_ERRORS], odd_terms[MOST_ERRORS];
#pragma unroll
    for (int k = 0; k < MOST_ERRORS; k++) {
        evaluator[k] = convolve(locator, syndromes, k);
        odd_terms[k] = k % 2 == 1 ? locator[k] : 0;
    }
    for (int place = 0; place < LENGTH; place++) {
        int inverse = 255 - place;
        if (evaluate(locator, inverse) == 0)
            corrected[i].at[place] ^= turned(evaluate(evaluator, inverse), 255 - logarithm(evaluate(odd_terms, inverse)));
    }
}

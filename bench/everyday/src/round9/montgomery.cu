#include "../common.cuh"

using Wide = unsigned __int128;

struct __align__(16) Element {
    uint64_t limbs[4];
};

constexpr uint64_t NEGATED_INVERSE = 0xc2e1f593efffffff;

__device__ inline uint64_t modulus(int k) {
    constexpr uint64_t LIMBS[4] = {0x43e1f593f0000001, 0x2833e84879b97091, 0xb85045b68181585d, 0x30644e72e131a029};
    return LIMBS[k];
}

// Returns the low half, and leaves the high one in `carry`.
__device__ inline uint64_t multiply_add(uint64_t a, uint64_t b, uint64_t c, uint64_t &carry) {
    Wide wide = Wide(a) * b + c + carry;
    carry = uint64_t(wide >> 64);
    return uint64_t(wide);
}

__device__ inline Element reduced(Element a) {
    Element less;
    uint64_t borrow = 0;
#pragma unroll
    for (int k = 0; k < 4; k++) {
        Wide wide = Wide(a.limbs[k]) - modulus(k) - borrow;
        less.limbs[k] = uint64_t(wide);
        borrow = uint64_t(wide >> 64) & 1;
    }
#pragma unroll
    for (int k = 0; k < 4; k++) a.limbs[k] = borrow ? a.limbs[k] : less.limbs[k];
    return a;
}

__device__ inline Element operator+(Element a, Element b) {
    uint64_t carry = 0;
#pragma unroll
    for (int k = 0; k < 4; k++) {
        Wide wide = Wide(a.limbs[k]) + b.limbs[k] + carry;
        a.limbs[k] = uint64_t(wide);
        carry = uint64_t(wide >> 64);
    }
    return reduced(a);
}

__device__ inline Element operator*(Element a, Element b) {
    Element sum = {};
#pragma unroll
    for (int j = 0; j < 4; j++) {
        uint64_t top = 0, carry = 0;
#pragma unroll
        for (int k = 0; k < 4; k++) sum.limbs[k] = multiply_add(a.limbs[k], b.limbs[j], sum.limbs[k], top);
        uint64_t multiple = sum.limbs[0] * NEGATED_INVERSE;
        multiply_add(multiple, modulus(0), sum.limbs[0], carry);
#pragma unroll
        for (int k = 1; k < 4; k++) sum.limbs[k - 1] = multiply_add(multiple, modulus(k), sum.limbs[k], carry);
        sum.limbs[3] = top + carry;
    }
    return reduced(sum);
}

extern "C" __global__ void __launch_bounds__(128)
montgomery(const Element *__restrict__ coefficients, int count, const Element *__restrict__ points, int n,
           Element *__restrict__ values) {
    int i = global_index();
    if (i >= n) return;
    Element point = points[i], sum = {};
    for (int k = count - 1; k >= 0; k--) sum = sum * point + coefficients[k];
    values[i] = sum;
}

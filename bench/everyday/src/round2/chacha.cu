#include "../common.cuh"

__device__ unsigned rotate(unsigned x, int by) { return __funnelshift_l(x, x, by); }

__device__ void quarter_round(unsigned &a, unsigned &b, unsigned &c, unsigned &d) {
    a += b, d = rotate(d ^ a, 16);
    c += d, b = rotate(b ^ c, 12);
    a += b, d = rotate(d ^ a, 8);
    c += d, b = rotate(b ^ c, 7);
}

extern "C" __global__ void __launch_bounds__(256)
chacha(const unsigned *__restrict__ key, unsigned nonce, const uint4 *__restrict__ plain, int n,
       uint4 *__restrict__ cipher) {
    int counter = global_index();
    if (counter >= n) return;
    unsigned initial[16] = {0x61707865, 0x3320646e, 0x79622d32, 0x6b206574}, s[16];
    for (int i = 0; i < 8; i++) initial[4 + i] = key[i];
    initial[12] = counter;
    initial[15] = nonce;
    for (int i = 0; i < 16; i++) s[i] = initial[i];
#pragma unroll
    for (int round = 0; round < 10; round++) {
        for (int i = 0; i < 4; i++) quarter_round(s[i], s[i + 4], s[i + 8], s[i + 12]);
        quarter_round(s[0], s[5], s[10], s[15]);
        quarter_round(s[1], s[6], s[11], s[12]);
        quarter_round(s[2], s[7], s[8], s[13]);
        quarter_round(s[3], s[4], s[9], s[14]);
    }
    for (int i = 0; i < 16; i++) s[i] += initial[i];
#pragma unroll
    for (int i = 0; i < 4; i++) {
        uint4 words = plain[counter * 4 + i];
        cipher[counter * 4 + i] = {words.x ^ s[4 * i], words.y ^ s[4 * i + 1], words.z ^ s[4 * i + 2],
                                   words.w ^ s[4 * i + 3]};
    }
}

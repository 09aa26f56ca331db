#include "../common.cuh"

extern "C" __global__ void __launch_bounds__(128)
huffman(const uint8_t *__restrict__ streams, int bytes, const unsigned *__restrict__ counts,
        int lengths, const uint8_t *__restrict__ alphabet, int symbols, int n,
        uint8_t *__restrict__ texts) {
    int i = global_index();
    if (i >= n) return;
    int at = i * bytes, end = at + bytes;
    unsigned held = 0, left = 0;
    for (int s = 0; s < symbols; s++) {
        uint8_t symbol = '?';
        unsigned rank = 0, shorter = 0;
        for (int length = 0; length < lengths; length++) {
            if (left == 0) {
                if (at == end) break;
                held = streams[at++], left = 8;
            }
            rank = 2 * rank + (held >> --left & 1);
            unsigned count = counts[length];
            if (rank < count) {
                symbol = alphabet[shorter + rank];
                break;
            }
            rank -= count;
            shorter += count;
        }
        texts[i * symbols + s] = symbol;
    }
}

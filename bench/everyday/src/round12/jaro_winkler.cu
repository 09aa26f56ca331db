#include "../common.cuh"

constexpr unsigned LONGEST = 32, NEIGHBOURS = 8;

__device__ inline float jaro(const uint8_t *__restrict__ first, int first_len, const uint8_t *__restrict__ second,
                             int second_len) {
    int reach = max(max(first_len, second_len) / 2 - 1, 0), count = 0, misplaced = 0;
    uint8_t common[LONGEST];
    unsigned taken = 0;
    for (int i = 0; i < first_len; i++) {
        uint8_t letter = first[i];
        for (int j = max(i - reach, 0), end = min(second_len, i + reach + 1); j < end; j++) {
            if (second[j] == letter && !(taken >> j & 1)) {
                taken |= 1u << j;
                common[count++] = letter;
                break;
            }
        }
    }
    if (count == 0) return 0.0f;
    for (int j = 0, k = 0; j < second_len; j++)
        if (taken >> j & 1) misplaced += second[j] != common[k++];
    float in_order = float(count - misplaced / 2) / count;
    return (float(count) / first_len + float(count) / second_len + in_order) / 3.0f;
}

extern "C" __global__ void __launch_bounds__(128)
jaro_winkler(const uint8_t *__restrict__ letters, const int *__restrict__ starts, unsigned n,
             float *__restrict__ scores) {
    unsigned pair = global_index();
    if (pair >= n) return;
    int own = pair / NEIGHBOURS, other = own + 1 + pair % NEIGHBOURS;
    const uint8_t *first = letters + starts[own], *second = letters + starts[other];
    int first_len = starts[own + 1] - starts[own], second_len = starts[other + 1] - starts[other];
    float score = jaro(first, first_len, second, second_len);
    if (score > 0.7f) {
        int prefix = 0, most = min(min(first_len, second_len), 4);
        while (prefix < most && first[prefix] == second[prefix]) prefix++;
        score += 0.1f * prefix * (1.0f - score);
    }
    scores[pair] = score;
}

#include "../common.cuh"

constexpr int SPECIES = 8;

enum Reactants : uint8_t { NOTHING, ONE, TWO, TWINS };

struct __align__(16) Counts {
    unsigned of[SPECIES];
};
struct __align__(8) Law {
    float rate;
    Reactants reactants;
    uint8_t a, b;
};
struct __align__(8) Changes {
    int8_t of[SPECIES];
};
struct __align__(16) Reaction {
    Changes changes;
    Law law;
};
static_assert(sizeof(Reaction) == 16);

__device__ inline float propensity(Law law, const Counts &counts) {
    unsigned ways = 1;
    if (law.reactants != NOTHING) ways = counts.of[law.a];
    if (law.reactants == TWO) ways *= counts.of[law.b];
    if (law.reactants == TWINS) ways = ways * (ways - 1) / 2;
    return law.rate * ways;
}

struct Xorshift {
    uint64_t state;

    __device__ float uniform() {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        return (unsigned(state >> 40) + 1) * (1.0f / (1 << 24));
    }
};

extern "C" __global__ void __launch_bounds__(128)
gillespie(const Reaction *__restrict__ reactions, int count, const Counts *__restrict__ before, float duration, int n,
          Counts *__restrict__ after) {
    int cell = global_index();
    if (cell >= n) return;
    Counts counts = before[cell];
    Xorshift random = {(cell + 1) * 0x9e3779b97f4a7c15ull};
    for (float time = 0.0f;;) {
        float total = 0.0f;
        for (int k = 0; k < count; k++) total += propensity(reactions[k].law, counts);
        time -= logf(random.uniform()) / total;
        if (total == 0.0f || time > duration) break;
        float target = random.uniform() * total, sum = 0.0f;
        int fired = 0;
        for (; fired < count; fired++) {
            sum += propensity(reactions[fired].law, counts);
            if (sum >= target) break;
        }
        if (fired == count) continue;
        Changes changes = reactions[fired].changes;
#pragma unroll
        for (int k = 0; k < SPECIES; k++) counts.of[k] += changes.of[k];
    }
    after[cell] = counts;
}

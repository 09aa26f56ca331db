#include "../common.cuh"

constexpr int SEED = 15, LOOK_BACK = 16, LONGEST_GAP = 500, BAND = 100;

struct __align__(8) Anchor {
    int genome, read;
};

extern "C" __global__ void __launch_bounds__(128)
seed_chaining(const Anchor *__restrict__ anchors, const int *__restrict__ starts, int n, int *__restrict__ bests) {
    int read = global_index();
    if (read >= n) return;
    const Anchor *own = anchors + starts[read];
    int count = starts[read + 1] - starts[read], scores[LOOK_BACK], best = 0;
    for (int i = 0; i < count; i++) {
        Anchor anchor = own[i];
        int score = SEED;
        for (int j = i - 1, first = max(i - LOOK_BACK, 0); j >= first; j--) {
            Anchor earlier = own[j];
            int in_genome = anchor.genome - earlier.genome, in_read = anchor.read - earlier.read;
            if (in_genome > LONGEST_GAP) break;
            int drift = abs(in_read - in_genome);
            if (in_read <= 0 || drift > BAND) continue;
            int cost = (drift >> 3) + ((31 - __clz(drift | 1)) >> 1);
            score = max(score, scores[j & (LOOK_BACK - 1)] + min(min(in_read, in_genome), SEED) - cost);
        }
        scores[i & (LOOK_BACK - 1)] = score;
        best = max(best, score);
    }
    bests[read] = best;
}

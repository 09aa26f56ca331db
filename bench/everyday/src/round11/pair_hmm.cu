#include "../common.cuh"

constexpr int READ = 32;
constexpr float OPEN = 1e-3f, EXTEND = 0.1f;

struct Read {
    int haplotype;
    uint8_t bases[READ], qualities[READ];
};
static_assert(sizeof(Read) == 68);

struct Chances {
    float matched, inserted, deleted;
};

extern "C" __global__ void __launch_bounds__(128)
pair_hmm(const Read *__restrict__ reads, const uint8_t *__restrict__ letters, const int *__restrict__ starts, int n,
         float *__restrict__ likelihoods) {
    int i = global_index();
    if (i >= n) return;
    Read read = reads[i];
    int first = starts[read.haplotype], end = starts[read.haplotype + 1];
    float errors[READ], total = 0.0f;
#pragma unroll
    for (int k = 0; k < READ; k++) errors[k] = exp10f(-0.1f * read.qualities[k]);
    Chances start = {0.0f, 0.0f, 1.0f / (end - first)}, column[READ] = {};
    for (int place = first; place < end; place++) {
        uint8_t letter = letters[place];
        Chances diagonal = start, above = start;
#pragma unroll
        for (int k = 0; k < READ; k++) {
            float emitted = read.bases[k] == letter ? 1.0f - errors[k] : errors[k] * (1.0f / 3.0f);
            float gapped = diagonal.inserted + diagonal.deleted;
            float matched = emitted * (diagonal.matched * (1.0f - 2.0f * OPEN) + gapped * (1.0f - EXTEND));
            float inserted = above.matched * OPEN + above.inserted * EXTEND;
            float deleted = column[k].matched * OPEN + column[k].deleted * EXTEND;
            diagonal = column[k];
            above = {matched, inserted, deleted};
            column[k] = above;
        }
        total += above.matched + above.inserted;
    }
    likelihoods[i] = log10f(total);
}

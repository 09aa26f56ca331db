#include "../common.cuh"

constexpr int MOST_WORDS = 4, HITS = 4;

struct __align__(8) Posting {
    unsigned document, impact;
};

struct Query {
    int len, words[MOST_WORDS];
};

// The first posting from `document` on, or `end`.
__device__ inline int seek(const Posting *__restrict__ postings, int start, int end, unsigned document) {
    int reach = 1;
    while (start + reach < end && postings[start + reach].document < document) reach *= 2;
    int low = start + reach / 2, high = min(start + reach, end);
    while (low < high) {
        int middle = (low + high) >> 1;
        if (postings[middle].document < document) low = middle + 1;
        else high = middle;
    }
    return low;
}

extern "C" __global__ void __launch_bounds__(128)
posting_lists(const Query *__restrict__ queries, const Posting *__restrict__ postings, const int *__restrict__ starts, int n,
              uint2 *__restrict__ hits) {
    int i = global_index();
    if (i >= n) return;
    Query query = queries[i];
    int cursors[MOST_WORDS] = {}, ends[MOST_WORDS] = {};
#pragma unroll
    for (int k = 0; k < MOST_WORDS; k++)
        if (k < query.len) cursors[k] = starts[query.words[k]], ends[k] = starts[query.words[k] + 1];
    uint2 best[HITS] = {};
    for (bool has_more = true; has_more && cursors[0] < ends[0]; cursors[0]++) {
        Posting candidate = postings[cursors[0]];
        unsigned score = candidate.impact;
        bool matches = true;
#pragma unroll
        for (int k = 1; k < MOST_WORDS; k++) {
            if (!matches || k >= query.len) continue;
            cursors[k] = seek(postings, cursors[k], ends[k], candidate.document);
            if (cursors[k] == ends[k]) {
                matches = has_more = false;
            } else {
                Posting found = postings[cursors[k]];
                matches = found.document == candidate.document;
                score += found.impact;
            }
        }
        if (!matches) continue;
#pragma unroll
        for (int rank = HITS - 1; rank >= 0; rank--) {
            if (score <= best[rank].x) continue;
            if (rank + 1 < HITS) best[rank + 1] = best[rank];
            best[rank] = {score, candidate.document};
        }
    }
#pragma unroll
    for (int rank = 0; rank < HITS; rank++) hits[i * HITS + rank] = best[rank];
}

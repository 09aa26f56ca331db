#include "../common.cuh"

constexpr int READ = 100, COUNTS = 5, GAP = 4;

enum Kind : uint16_t { MATCH, INSERT, DELETE, SKIP, CLIP };

struct __align__(4) Step {
    Kind kind;
    uint16_t len;
};

extern "C" __global__ void __launch_bounds__(128)
pileup(const int *__restrict__ places, int n, const uint8_t *__restrict__ calls, const Step *__restrict__ steps,
       const int *__restrict__ starts, int least_quality, unsigned *__restrict__ counts) {
    int read = global_index();
    if (read >= n) return;
    int place = places[read];
    const uint8_t *own = calls + read * READ;
    for (int s = starts[read], end = starts[read + 1]; s < end; s++) {
        Step step = steps[s];
        int len = step.len;
        switch (step.kind) {
        case MATCH:
            for (int k = 0; k < len; k++) {
                int call = own[k];
                if (call >> 2 >= least_quality) atomicAdd(&counts[(place + k) * COUNTS + (call & 3)], 1u);
            }
            own += len;
            place += len;
            break;
        case INSERT:
        case CLIP:
            own += len;
            break;
        case DELETE:
            for (int k = 0; k < len; k++) atomicAdd(&counts[(place + k) * COUNTS + GAP], 1u);
            place += len;
            break;
        case SKIP:
            place += len;
            break;
        }
    }
}

#include "../common.cuh"

constexpr int THREADS = 128, STEPS = 511;
constexpr float RATE = 0.04f;

struct Put {
    float spot, strike, years, volatility;
};

extern "C" __global__ void __launch_bounds__(THREADS)
binomial(const Put *__restrict__ puts, float *__restrict__ prices) {
    __shared__ float rows[2][STEPS + 1];
    float *later = rows[0], *now = rows[1];
    Put put = puts[blockIdx.x];
    float interval = put.years / STEPS;
    float jump = put.volatility * sqrtf(interval), growth = expf(RATE * interval);
    float chance = (growth - expf(-jump)) / (expf(jump) - expf(-jump));
    float up = chance / growth, down = (1.0f - chance) / growth;
    auto payoff = [&](int step, int ups) {
        return fmaxf(put.strike - put.spot * expf(jump * (2.0f * ups - step)), 0.0f);
    };
    for (int ups = threadIdx.x; ups <= STEPS; ups += THREADS) later[ups] = payoff(STEPS, ups);
    __syncthreads();
    for (int step = STEPS - 1; step >= 0; step--) {
        for (int ups = threadIdx.x; ups <= step; ups += THREADS)
            now[ups] = fmaxf(up * later[ups + 1] + down * later[ups], payoff(step, ups));
        __syncthreads();
        float *done = now;
        now = later;
        later = done;
    }
    if (threadIdx.x == 0) prices[blockIdx.x] = later[0];
}

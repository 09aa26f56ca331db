#include "../common.cuh"

constexpr int BANDS = 8;

struct Coefficients {
    float b0, b1, b2, a1, a2;
};

extern "C" __global__ void __launch_bounds__(128)
equaliser(const Coefficients *__restrict__ settings, int channels, const short *__restrict__ sound,
          int length, short *__restrict__ filtered) {
    int channel = global_index();
    if (channel >= channels) return;
    Coefficients bands[BANDS];
    float memory[BANDS][2] = {};
#pragma unroll
    for (int band = 0; band < BANDS; band++) bands[band] = settings[channel * BANDS + band];
    for (int t = 0; t < length; t++) {
        float x = sound[t * channels + channel];
#pragma unroll
        for (int band = 0; band < BANDS; band++) {
            const Coefficients &c = bands[band];
            float y = c.b0 * x + memory[band][0];
            memory[band][0] = c.b1 * x - c.a1 * y + memory[band][1];
            memory[band][1] = c.b2 * x - c.a2 * y;
            x = y;
        }
        filtered[t * channels + channel] = min(max((int)roundf(x), -32768), 32767);
    }
}

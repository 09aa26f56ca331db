#include "../common.cuh"

constexpr int REACH = 3, TAPS = 2 * REACH + 1;
constexpr float SHARPNESS = 2.3f * TAPS;

struct Window {
    int indices[TAPS];
    float weights[TAPS];
};

__device__ inline Window around(float place, int period) {
    Window window;
    float centre = roundf(place);
#pragma unroll
    for (int tap = 0; tap < TAPS; tap++) {
        float distance = (centre - place + (tap - REACH)) * (2.0f / TAPS);
        float semicircle = sqrtf(fmaxf(1.0f - distance * distance, 0.0f));
        window.weights[tap] = expf(SHARPNESS * (semicircle - 1.0f));
        int index = int(centre) + tap - REACH;
        window.indices[tap] = index < 0 ? index + period : index >= period ? index - period : index;
    }
    return window;
}

extern "C" __global__ void nonuniform_fft(const float2 *__restrict__ spectrum, int width, int height,
                                          const float2 *__restrict__ places, int n, float2 *__restrict__ samples) {
    int i = global_index();
    if (i >= n) return;
    float2 place = places[i], sample = {};
    Window across = around(place.x, width), down = around(place.y, height);
#pragma unroll
    for (int y = 0; y < TAPS; y++) {
        float2 row = {};
#pragma unroll
        for (int x = 0; x < TAPS; x++) {
            float2 value = spectrum[down.indices[y] * width + across.indices[x]];
            row.x += across.weights[x] * value.x;
            row.y += across.weights[x] * value.y;
        }
        sample.x += down.weights[y] * row.x;
        sample.y += down.weights[y] * row.y;
    }
    samples[i] = sample;
}

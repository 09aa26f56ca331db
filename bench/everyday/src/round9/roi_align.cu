#include "../common.cuh"

constexpr unsigned BINS = 7;

struct Region {
    unsigned image;
    float low[2], high[2];
};
struct Straddle {
    int before, after;
    float weight;
};

__device__ inline Straddle straddle(float place, int len) {
    place = fminf(fmaxf(place, 0.0f), len - 1);
    int before = place;
    return {before, min(before + 1, len - 1), place - before};
}

__device__ inline float mix(float a, float b, float weight) { return a + (b - a) * weight; }

extern "C" __global__ void __launch_bounds__(256)
roi_align(const float *__restrict__ features, const Region *__restrict__ regions, unsigned channels, int width,
          int height, float scale, int samples, unsigned n, float *__restrict__ pooled) {
    unsigned output = global_index();
    if (output >= n) return;
    unsigned bin[2] = {output % BINS, output / BINS % BINS}, map = output / (BINS * BINS);
    Region region = regions[map / channels];
    const float *plane = features + (region.image * channels + map % channels) * (width * height);
    float start[2], step[2], sum = 0.0f;
#pragma unroll
    for (int axis = 0; axis < 2; axis++) {
        float size = (region.high[axis] - region.low[axis]) * scale / BINS;
        start[axis] = region.low[axis] * scale - 0.5f + bin[axis] * size;
        step[axis] = size / samples;
    }
    for (int j = 0; j < samples; j++) {
        Straddle y = straddle(start[1] + (j + 0.5f) * step[1], height);
        const float *top = plane + y.before * width, *bottom = plane + y.after * width;
        for (int k = 0; k < samples; k++) {
            Straddle x = straddle(start[0] + (k + 0.5f) * step[0], width);
            float upper = mix(top[x.before], top[x.after], x.weight);
            sum += mix(upper, mix(bottom[x.before], bottom[x.after], x.weight), y.weight);
        }
    }
    pooled[output] = sum / (samples * samples);
}

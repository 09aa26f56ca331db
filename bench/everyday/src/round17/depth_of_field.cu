#include "../common.cuh"

struct __align__(16) Pixel {
    float3 colour;
    float blur;
};
struct __align__(8) Tap {
    short dx, dy;
    float distance;
};

struct Layer {
    float3 colour;
    float weight;

    __device__ void add(float3 seen, float radius, float distance) {
        float coverage = __saturatef(0.5f * (radius - distance) + 1.0f);
        colour = colour + seen * coverage;
        weight += coverage;
    }
    __device__ float3 mean() const { return colour * (1.0f / fmaxf(weight, 1e-4f)); }
};

extern "C" __global__ void __launch_bounds__(256)
depth_of_field(const Pixel *__restrict__ image, int width, int height, const Tap *__restrict__ taps, int tap_count,
               float3 *__restrict__ blurred) {
    int i = global_index();
    if (i >= width * height) return;
    int x = i % width, y = i / width;
    float own_blur = image[i].blur;
    Layer near = {}, far = {};
#pragma unroll 4
    for (int k = 0; k < tap_count; k++) {
        Tap tap = taps[k];
        int column = min(max(x + tap.dx, 0), width - 1), row = min(max(y + tap.dy, 0), height - 1);
        Pixel pixel = image[row * width + column];
        far.add(pixel.colour, fmaxf(fminf(pixel.blur, own_blur), 0.0f), tap.distance);
        near.add(pixel.colour, -pixel.blur, tap.distance);
    }
    float opacity = fminf(3.0f * near.weight / tap_count, 1.0f);
    blurred[i] = far.mean() * (1.0f - opacity) + near.mean() * opacity;
}

#include "../common.cuh"

enum Edge : unsigned { CLAMP, REPEAT, MIRROR };

struct __align__(16) Image {
    int width, height;
    Edge edge;
    int levels;
    unsigned starts[12];
};
// Its size is no multiple of the alignment of `float2`.
struct Fragment {
    float u, v, steps[2][2];
    unsigned image;
};
static_assert(sizeof(Image) == 64 && sizeof(Fragment) == 28);

__device__ inline int modulo(int index, int len) {
    int rest = index % len;
    return rest < 0 ? rest + len : rest;
}

__device__ inline int fold(Edge edge, int index, int len) {
    if (edge == CLAMP) return min(max(index, 0), len - 1);
    if (edge == REPEAT) return modulo(index, len);
    int phase = modulo(index, 2 * len);
    return min(phase, 2 * len - 1 - phase);
}

__device__ inline float4 widen(uchar4 texel) { return make_float4(texel.x, texel.y, texel.z, texel.w); }

__device__ inline float4 mix(float4 a, float4 b, float share) {
    return {a.x + (b.x - a.x) * share, a.y + (b.y - a.y) * share, a.z + (b.z - a.z) * share,
            a.w + (b.w - a.w) * share};
}

__device__ inline float4 bilinear(const uchar4 *__restrict__ texels, const Image &image, int level, float u,
                                  float v) {
    int width = max(image.width >> level, 1), height = max(image.height >> level, 1);
    float x = u * width - 0.5f, y = v * height - 0.5f, across = x - floorf(x), down = y - floorf(y);
    int column = floorf(x), row = floorf(y);
    int left = fold(image.edge, column, width), right = fold(image.edge, column + 1, width);
    unsigned upper = image.starts[level] + fold(image.edge, row, height) * width;
    unsigned lower = image.starts[level] + fold(image.edge, row + 1, height) * width;
    return mix(mix(widen(texels[upper + left]), widen(texels[upper + right]), across),
               mix(widen(texels[lower + left]), widen(texels[lower + right]), across), down);
}

extern "C" __global__ void __launch_bounds__(256)
mipmap(const uchar4 *__restrict__ texels, const Image *__restrict__ images, const Fragment *__restrict__ fragments,
       int n, float4 *__restrict__ colours) {
    int i = global_index();
    if (i >= n) return;
    Fragment fragment = fragments[i];
    const Image &image = images[fragment.image];
    float squares[2];
#pragma unroll
    for (int axis = 0; axis < 2; axis++) {
        float x = fragment.steps[axis][0] * image.width, y = fragment.steps[axis][1] * image.height;
        squares[axis] = x * x + y * y;
    }
    float detail = fminf(fmaxf(0.5f * log2f(fmaxf(squares[0], squares[1])), 0.0f), image.levels - 1);
    int level = detail;
    float share = detail - level, unit = 1.0f / 255.0f;
    float4 colour = bilinear(texels, image, level, fragment.u, fragment.v);
    if (share > 0.0f) colour = mix(colour, bilinear(texels, image, level + 1, fragment.u, fragment.v), share);
    colours[i] = {colour.x * unit, colour.y * unit, colour.z * unit, colour.w * unit};
}

#include "../common.cuh"

__device__ inline unsigned to_565(int3 colour) { return (colour.x >> 3) << 11 | (colour.y >> 2) << 5 | colour.z >> 3; }

__device__ inline int3 from_565(unsigned packed) {
    int red = packed >> 11, green = packed >> 5 & 63, blue = packed & 31;
    return {red << 3 | red >> 2, green << 2 | green >> 4, blue << 3 | blue >> 2};
}

__device__ inline int3 third_of_way(int3 a, int3 b) {
    return {(2 * a.x + b.x) / 3, (2 * a.y + b.y) / 3, (2 * a.z + b.z) / 3};
}

__device__ inline int distance_squared(int3 a, int3 b) {
    int x = a.x - b.x, y = a.y - b.y, z = a.z - b.z;
    return x * x + y * y + z * z;
}

extern "C" __global__ void __launch_bounds__(128)
block_compression(const uchar4 *__restrict__ image, int width, int n, uint2 *__restrict__ blocks) {
    int i = global_index();
    if (i >= n) return;
    int left = i % (width / 4) * 4, top = i / (width / 4) * 4;
    int3 texels[16], low = {255, 255, 255}, high = {0, 0, 0};
#pragma unroll
    for (int k = 0; k < 16; k++) {
        uchar4 bytes = image[(top + k / 4) * width + left + k % 4];
        int3 texel = texels[k] = {bytes.x, bytes.y, bytes.z};
        low = {min(low.x, texel.x), min(low.y, texel.y), min(low.z, texel.z)};
        high = {max(high.x, texel.x), max(high.y, texel.y), max(high.z, texel.z)};
    }
    int3 centre = {(low.x + high.x) >> 1, (low.y + high.y) >> 1, (low.z + high.z) >> 1};
    int3 inset = {(high.x - low.x) >> 4, (high.y - low.y) >> 4, (high.z - low.z) >> 4};
    int red_with_green = 0, blue_with_green = 0;
#pragma unroll
    for (int k = 0; k < 16; k++) {
        red_with_green += (texels[k].x - centre.x) * (texels[k].y - centre.y);
        blue_with_green += (texels[k].z - centre.z) * (texels[k].y - centre.y);
    }
    int3 from = {low.x + inset.x, low.y + inset.y, low.z + inset.z};
    int3 to = {high.x - inset.x, high.y - inset.y, high.z - inset.z};
    if (red_with_green < 0) exchange(from.x, to.x);
    if (blue_with_green < 0) exchange(from.z, to.z);

    unsigned first = max(to_565(from), to_565(to)), second = min(to_565(from), to_565(to)), choices = 0;
    int3 a = from_565(first), b = from_565(second), palette[4] = {a, b, third_of_way(a, b), third_of_way(b, a)};
#pragma unroll
    for (int k = 0; k < 16; k++) {
        unsigned nearest = 0;
        int least = distance_squared(palette[0], texels[k]);
#pragma unroll
        for (int choice = 1; choice < 4; choice++) {
            int distance = distance_squared(palette[choice], texels[k]);
            if (distance < least) least = distance, nearest = choice;
        }
        choices |= nearest << 2 * k;
    }
    blocks[i] = {first | second << 16, choices};
}

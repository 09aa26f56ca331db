#include "../common.cuh"

constexpr int WHITE = 4095;

__device__ inline int mirror(int place, int len) {
    int moved = abs(place);
    return moved < len ? moved : 2 * (len - 1) - moved;
}

extern "C" __global__ void __launch_bounds__(256)
demosaic(const uint16_t *__restrict__ raw, const uint8_t *__restrict__ curve, int width, int height,
         uchar4 *__restrict__ image) {
    int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
    if (x >= width || y >= height) return;
    auto at = [&](int dx, int dy) -> int { return raw[mirror(y + dy, height) * width + mirror(x + dx, width)]; };
    int own = at(0, 0), near_x = at(-1, 0) + at(1, 0), near_y = at(0, -1) + at(0, 1);
    int far_x = at(-2, 0) + at(2, 0), far_y = at(0, -2) + at(0, 2);
    int corners = at(-1, -1) + at(1, -1) + at(-1, 1) + at(1, 1);
    int green = 8 * own + 4 * (near_x + near_y) - 2 * (far_x + far_y);
    int opposite = 12 * own + 4 * corners - 3 * (far_x + far_y);
    int of_row = 10 * own + 8 * near_x - 2 * (far_x + corners) + far_y;
    int of_column = 10 * own + 8 * near_y - 2 * (far_y + corners) + far_x;
    int3 colour = (x ^ y) & 1 ? int3{of_row, 16 * own, of_column} : int3{16 * own, green, opposite};
    if (y & 1) exchange(colour.x, colour.z);
    auto tone = [&](int sixteenths) { return curve[min(max(sixteenths >> 4, 0), WHITE)]; };
    image[y * width + x] = make_uchar4(tone(colour.x), tone(colour.y), tone(colour.z), 255);
}

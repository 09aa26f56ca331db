#include "../common.cuh"

constexpr int HEIGHT = 96;

struct Parabola {
    float vertex, least, from;
};

__device__ inline float meets(Parabola old, float vertex, float least) {
    return (least + vertex * vertex - old.least - old.vertex * old.vertex) / (2.0f * (vertex - old.vertex));
}

extern "C" __global__ void __launch_bounds__(128)
distance_transform(const float *__restrict__ across, int width, float *__restrict__ squares) {
    int x = global_index(), last = 0;
    if (x >= width) return;
    Parabola envelope[HEIGHT], top = {0.0f, across[x], -INFINITY};
    envelope[0] = top;
    for (int y = 1; y < HEIGHT; y++) {
        float vertex = y, least = across[y * width + x], from = meets(top, vertex, least);
        while (from <= top.from) {
            top = envelope[--last];
            from = meets(top, vertex, least);
        }
        envelope[++last] = top = {vertex, least, from};
    }
    for (int y = HEIGHT - 1; y >= 0; y--) {
        while (top.from > y) top = envelope[--last];
        squares[y * width + x] = (y - top.vertex) * (y - top.vertex) + top.least;
    }
}

#include "../common.cuh"

constexpr int WIDTH = 32, HEIGHT = 16, THREADS = WIDTH * HEIGHT;
constexpr double REPULSION = 2.6, STIFFNESS = 0.5;

__device__ inline int wrapped(int place, int size) { return place < 0 ? place + size : place >= size ? place - size : place; }

extern "C" __global__ void __launch_bounds__(THREADS)
cahn_hilliard(const double *__restrict__ old, int width, int height, double step, double *__restrict__ next) {
    __shared__ double fractions[HEIGHT + 4][WIDTH + 4], potentials[HEIGHT + 2][WIDTH + 2];
    int left = blockIdx.x * WIDTH, top = blockIdx.y * HEIGHT;
    for (int k = threadIdx.x; k < (WIDTH + 4) * (HEIGHT + 4); k += THREADS) {
        int x = k % (WIDTH + 4), y = k / (WIDTH + 4);
        fractions[y][x] = old[wrapped(top + y - 2, height) * width + wrapped(left + x - 2, width)];
    }
    __syncthreads();
    for (int k = threadIdx.x; k < (WIDTH + 2) * (HEIGHT + 2); k += THREADS) {
        int x = k % (WIDTH + 2), y = k / (WIDTH + 2);
        double own = fractions[y + 1][x + 1];
        double around = fractions[y + 1][x] + fractions[y + 1][x + 2] + fractions[y][x + 1] + fractions[y + 2][x + 1];
        potentials[y][x] = log(own / (1.0 - own)) + REPULSION * (1.0 - 2.0 * own) - STIFFNESS * (around - 4.0 * own);
    }
    __syncthreads();
    int x = threadIdx.x % WIDTH, y = threadIdx.x / WIDTH;
    double fraction = fractions[y + 2][x + 2], potential = potentials[y + 1][x + 1];
    auto flow = [&](int dx, int dy) {
        double mean = 0.5 * (fraction + fractions[y + 2 + dy][x + 2 + dx]);
        return mean * (1.0 - mean) * (potentials[y + 1 + dy][x + 1 + dx] - potential);
    };
    next[(top + y) * width + left + x] = fraction + step * (flow(-1, 0) + flow(1, 0) + flow(0, -1) + flow(0, 1));
}

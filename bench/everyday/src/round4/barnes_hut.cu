#include "../common.cuh"

constexpr float SOFTENING = 1e-4f;

struct Point {
    float x, y;
};
struct Cell {
    Point centre;
    float mass, size;
    int children[4];
};

extern "C" __global__ void __launch_bounds__(128)
barnes_hut(const Cell *__restrict__ cells, int count, float opening,
           const Point *__restrict__ bodies, int n, Point *__restrict__ pulls) {
    int i = global_index();
    if (i >= n) return;
    Point body = bodies[i], total = {};
    int pending[64], len = 1;
    pending[0] = count - 1;
    while (len > 0) {
        const Cell &cell = cells[pending[--len]];
        float x = cell.centre.x - body.x, y = cell.centre.y - body.y;
        float squared = x * x + y * y + SOFTENING;
        if (cell.size * cell.size < opening * opening * squared) {
            float strength = cell.mass / (squared * sqrtf(squared));
            total.x += x * strength;
            total.y += y * strength;
        } else {
#pragma unroll
            for (int k = 0; k < 4; k++)
                if (cell.children[k] != -1) pending[len++] = cell.children[k];
        }
    }
    pulls[i] = total;
}

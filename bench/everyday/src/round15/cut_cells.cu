#include "../common.cuh"

struct Point {
    double at[4];
};
struct __align__(16) Mass {
    double at[4][4];
};
struct Corner {
    double level;
    int number;
};

__device__ inline Point unit(int k) { return {{k == 0 ? 1.0 : 0.0, k == 1 ? 1.0 : 0.0, k == 2 ? 1.0 : 0.0, k == 3 ? 1.0 : 0.0}}; }

__device__ inline Point cut(Corner from, Corner to) {
    double share = from.level / (from.level - to.level);
    Point point;
#pragma unroll
    for (int k = 0; k < 4; k++) point.at[k] = k == from.number ? 1.0 - share : k == to.number ? share : 0.0;
    return point;
}

// It fills the lower triangle.
__device__ inline void add_piece(Mass &mass, Point p, Point q, Point r, Point s) {
    double a[3], b[3], c[3], sum[4];
#pragma unroll
    for (int k = 0; k < 3; k++) a[k] = q.at[k] - p.at[k], b[k] = r.at[k] - p.at[k], c[k] = s.at[k] - p.at[k];
    double scale = 0.05 * fabs(a[0] * (b[1] * c[2] - b[2] * c[1]) + a[1] * (b[2] * c[0] - b[0] * c[2]) +
                               a[2] * (b[0] * c[1] - b[1] * c[0]));
#pragma unroll
    for (int j = 0; j < 4; j++) {
        sum[j] = p.at[j] + q.at[j] + r.at[j] + s.at[j];
#pragma unroll
        for (int k = 0; k <= j; k++)
            mass.at[j][k] +=
                (p.at[j] * p.at[k] + q.at[j] * q.at[k] + r.at[j] * r.at[k] + s.at[j] * s.at[k] + sum[j] * sum[k]) * scale;
    }
}

extern "C" __global__ void __launch_bounds__(128)
cut_cells(const int4 *__restrict__ elements, const double *__restrict__ volumes, const double *__restrict__ levels,
          int n, Mass *__restrict__ masses) {
    int i = global_index(), inside = 0;
    if (i >= n) return;
    int4 nodes = elements[i];
    Corner order[4] = {{levels[nodes.x], 0}, {levels[nodes.y], 1}, {levels[nodes.z], 2}, {levels[nodes.w], 3}};
#pragma unroll
    for (int j = 0; j < 4; j++) {
        inside += order[j].level < 0.0;
#pragma unroll
        for (int k = j; k > 0; k--)
            if (order[k].level < order[k - 1].level) exchange(order[k], order[k - 1]);
    }
    Corner a = order[0], b = order[1], c = order[2], d = order[3];
    Mass mass = {};
    if (inside == 1) {
        add_piece(mass, unit(a.number), cut(a, b), cut(a, c), cut(a, d));
    } else if (inside == 4) {
        add_piece(mass, unit(0), unit(1), unit(2), unit(3));
    } else if (inside > 0) {
        Point prism[6] = {unit(a.number)};
        if (inside == 2) prism[1] = cut(a, c), prism[2] = cut(a, d), prism[3] = unit(b.number), prism[4] = cut(b, c), prism[5] = cut(b, d);
        else prism[1] = unit(b.number), prism[2] = unit(c.number), prism[3] = cut(a, d), prism[4] = cut(b, d), prism[5] = cut(c, d);
#pragma unroll
        for (int k = 0; k < 3; k++) add_piece(mass, prism[k], prism[k + 1], prism[k + 2], prism[k + 3]);
    }
    double volume = volumes[i];
#pragma unroll
    for (int j = 0; j < 4; j++)
#pragma unroll
        for (int k = 0; k <= j; k++) mass.at[k][j] = mass.at[j][k] = mass.at[j][k] * volume;
    masses[i] = mass;
}

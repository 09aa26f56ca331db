#include "../common.cuh"

constexpr int ROUNDS = 8;
constexpr double ROOT_12 = 3.4641016151377544;

enum Freedom : uint8_t { FIXED, ALONG_X, ALONG_Y, FREE };

__device__ inline double distance_squared(double2 a, double2 b) {
    double x = a.x - b.x, y = a.y - b.y;
    return x * x + y * y;
}

__device__ inline double quality(double2 a, double2 b, double2 c) {
    double squares = distance_squared(a, b) + distance_squared(b, c) + distance_squared(c, a);
    return ROOT_12 * ((b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x)) / squares;
}

extern "C" __global__ void __launch_bounds__(128)
mesh_smoothing(const double2 *__restrict__ places, const Freedom *__restrict__ freedoms, const int *__restrict__ rings,
               const int *__restrict__ starts, int n, double2 *__restrict__ moved) {
    int i = global_index();
    if (i >= n) return;
    double2 place = places[i];
    Freedom freedom = freedoms[i];
    if (freedom == FIXED) {
        moved[i] = place;
        return;
    }
    int start = starts[i], end = starts[i + 1];
    auto worst_at = [&](double2 centre) {
        double worst = 1.0;
        double2 from = places[rings[end - 1]];
        for (int k = start; k < end; k++) {
            double2 to = places[rings[k]];
            worst = fmin(worst, quality(centre, from, to));
            from = to;
        }
        return worst;
    };
    double nearest = INFINITY;
    for (int k = start; k < end; k++) nearest = fmin(nearest, distance_squared(places[rings[k]], place));
    double step = 0.25 * sqrt(nearest), worst = worst_at(place);
    // The directions are east, west, north and south.
    int first = freedom == ALONG_Y ? 2 : 0, last = freedom == ALONG_X ? 2 : 4;
    for (int round = 0; round < ROUNDS; round++) {
        int direction = first;
        for (; direction < last; direction++) {
            double by = direction & 1 ? -step : step;
            double2 tried = direction < 2 ? double2{place.x + by, place.y} : double2{place.x, place.y + by};
            double found = worst_at(tried);
            if (found > worst) {
                place = tried;
                worst = found;
                break;
            }
        }
        if (direction == last) step *= 0.5;
    }
    moved[i] = place;
}

#include "../common.cuh"

constexpr int DEPTH = 16;

struct Panel {
    double start, width, first, middle, last;

    __device__ double area() const { return width * (1.0 / 6.0) * (first + 4.0 * middle + last); }
};

extern "C" __global__ void __launch_bounds__(128)
quadrature(const double2 *__restrict__ lines, double tolerance, int n, double *__restrict__ profiles) {
    int i = global_index();
    if (i >= n) return;
    double2 line = lines[i];
    auto integrand = [=](double t) { return exp(-t * t) / ((line.x - t) * (line.x - t) + line.y * line.y); };
    Panel waiting[DEPTH], panel = {-6.0, 12.0, integrand(-6.0), integrand(0.0), integrand(6.0)};
    double sum = 0.0;
    for (int len = 0;;) {
        double width = 0.5 * panel.width, middle = panel.start + width;
        Panel left = {panel.start, width, panel.first, integrand(panel.start + 0.5 * width), panel.middle};
        Panel right = {middle, width, panel.middle, integrand(middle + 0.5 * width), panel.last};
        double finer = left.area() + right.area(), error = (finer - panel.area()) * (1.0 / 15.0);
        if (fabs(error) > tolerance * panel.width && len < DEPTH) {
            waiting[len++] = right;
            panel = left;
            continue;
        }
        sum += finer + error;
        if (len == 0) break;
        panel = waiting[--len];
    }
    profiles[i] = line.y * 0.31830988618379067 * sum;
}

#include "../common.cuh"

constexpr double PI = 3.141592653589793, SPREAD = 0.002;

__device__ inline bool are_close(double mean, double a, double b, double c) {
    return fmax(fmax(fabs(mean - a), fabs(mean - b)), fabs(mean - c)) < SPREAD * mean;
}

__device__ inline double shift(double x, double y, double z) { return x * (y + z) + y * z; }

__device__ inline double carlson_f(double a, double b, double c) {
    double mean;
    while (mean = (a + b + c) / 3.0, !are_close(mean, a, b, c)) {
        double step = shift(sqrt(a), sqrt(b), sqrt(c));
        a = 0.25 * (a + step), b = 0.25 * (b + step), c = 0.25 * (c + step);
    }
    double inverse = 1.0 / mean, x = (mean - a) * inverse, y = (mean - b) * inverse, z = (mean - c) * inverse;
    double e2 = x * y - z * z, e3 = x * y * z;
    return (1.0 + e2 * (1.0 / 24.0 * e2 - 3.0 / 44.0 * e3 - 0.1) + 1.0 / 14.0 * e3) / sqrt(mean);
}

__device__ inline double carlson_d(double a, double b, double c) {
    double mean, sum = 0.0, scale = 1.0;
    while (mean = 0.2 * (a + b + 3.0 * c), !are_close(mean, a, b, c)) {
        double root = sqrt(c), step = shift(sqrt(a), sqrt(b), root);
        sum += scale / (root * (c + step));
        scale *= 0.25;
        a = 0.25 * (a + step), b = 0.25 * (b + step), c = 0.25 * (c + step);
    }
    double inverse = 1.0 / mean, x = (mean - a) * inverse, y = (mean - b) * inverse, z = (mean - c) * inverse;
    double xy = x * y, zz = z * z, e2 = xy - 6.0 * zz, e3 = (3.0 * xy - 8.0 * zz) * z;
    double series = 1.0 + e2 * (9.0 / 88.0 * e2 - 9.0 / 52.0 * e3 - 3.0 / 14.0) + 1.0 / 6.0 * e3 +
                    zz * (3.0 / 26.0 * xy * z - 9.0 / 22.0 * (xy - zz));
    return 3.0 * sum + scale * series / (mean * sqrt(mean));
}

__device__ inline double2 complete(double parameter) {
    double a = 1.0, b = sqrt(1.0 - parameter), deficit = 0.5 * parameter, weight = 0.25;
    while (a - b > 1e-9) {
        deficit += weight * (a - b) * (a - b);
        weight *= 2.0;
        double product = a * b;
        a = 0.5 * (a + b);
        b = sqrt(product);
    }
    double first = PI / (a + b);
    return {first, first * (1.0 - deficit)};
}

__device__ inline double2 incomplete(double amplitude, double parameter) {
    if (parameter == 0.0) return {amplitude, amplitude};
    double half_turns = round(amplitude / PI), sine, cosine;
    sincos(amplitude - half_turns * PI, &sine, &cosine);
    double dip = parameter * sine * sine;
    double first = sine * carlson_f(cosine * cosine, 1.0 - dip, 1.0);
    double second = first - dip * sine * carlson_d(cosine * cosine, 1.0 - dip, 1.0) / 3.0;
    if (half_turns == 0.0) return {first, second};
    double2 quarter = complete(parameter);
    return {first + 2.0 * half_turns * quarter.x, second + 2.0 * half_turns * quarter.y};
}

extern "C" __global__ void __launch_bounds__(128)
elliptic_integrals(const double *__restrict__ amplitudes, const double *__restrict__ parameters, int n,
                   double2 *__restrict__ integrals) {
    int i = global_index();
    if (i < n) integrals[i] = incomplete(amplitudes[i], parameters[i]);
}

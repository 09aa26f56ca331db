#include "../common.cuh"

constexpr double FLATTENING = 1.0 / 298.257223563, POLAR_RADIUS = 6356752.314245;
constexpr double SECOND_ECCENTRICITY_SQUARED = 0.006739496742276434, PI = 3.141592653589793;
constexpr int MOST_STEPS = 24;

struct __align__(16) Place {
    double latitude, longitude;
};

__device__ inline void reduce(Place place, double &sine, double &cosine) {
    double tangent = (1.0 - FLATTENING) * tan(place.latitude * (PI / 180.0));
    cosine = 1.0 / sqrt(1.0 + tangent * tangent);
    sine = tangent * cosine;
}

__device__ inline double2 geodesic(Place from, Place to) {
    double sin_from, cos_from, sin_to, cos_to;
    reduce(from, sin_from, cos_from);
    reduce(to, sin_to, cos_to);
    double apart = (to.longitude - from.longitude) * (PI / 180.0), longitude = apart;
    for (int step = 0; step < MOST_STEPS; step++) {
        double sine, cosine;
        sincos(longitude, &sine, &cosine);
        double east = cos_to * sine, north = cos_from * sin_to - sin_from * cos_to * cosine;
        double sin_arc = sqrt(east * east + north * north);
        if (sin_arc == 0.0) return {};
        double cos_arc = sin_from * sin_to + cos_from * cos_to * cosine;
        double arc = atan2(sin_arc, cos_arc), sin_azimuth = cos_from * east / sin_arc;
        double tilt = 1.0 - sin_azimuth * sin_azimuth;
        double middle = tilt > 0.0 ? cos_arc - 2.0 * sin_from * sin_to / tilt : 0.0;
        double twice = cos_arc * (2.0 * middle * middle - 1.0);
        double c = FLATTENING / 16.0 * tilt * (4.0 + FLATTENING * (4.0 - 3.0 * tilt));
        double lag = (1.0 - c) * FLATTENING * sin_azimuth * (arc + c * sin_arc * (middle + c * twice));
        if (fabs(apart + lag - longitude) < 1e-12) {
            double u = tilt * SECOND_ECCENTRICITY_SQUARED;
            double a = 1.0 + u / 16384.0 * (4096.0 + u * (u * (320.0 - 175.0 * u) - 768.0));
            double b = u / 1024.0 * (256.0 + u * (u * (74.0 - 47.0 * u) - 128.0));
            double triple = middle * (4.0 * sin_arc * sin_arc - 3.0) * (4.0 * middle * middle - 3.0);
            double excess = b * sin_arc * (middle + b / 4.0 * (twice - b / 6.0 * triple));
            return {POLAR_RADIUS * a * (arc - excess), atan2(east, north) * (180.0 / PI)};
        }
        longitude = apart + lag;
    }
    return {-1.0, 0.0};
}

extern "C" __global__ void __launch_bounds__(128)
geodesics(const Place *__restrict__ places, int n, double2 *__restrict__ legs) {
    int i = global_index();
    if (i < n) legs[i] = geodesic(places[i], places[i + 1]);
}

#include "../common.cuh"

struct Place {
    double latitude, longitude, distance;
};
struct __align__(16) Term {
    double cosine, sine, a, b;
};

extern "C" __global__ void __launch_bounds__(256)
geopotential(const Term *__restrict__ terms, const double *__restrict__ diagonals, int orders,
             const Place *__restrict__ places, int n, double *__restrict__ potentials) {
    int i = global_index();
    if (i >= n) return;
    Place place = places[i];
    double height, breadth, turn_sine, turn_cosine;
    sincos(place.latitude, &height, &breadth);
    sincos(place.longitude, &turn_sine, &turn_cosine);
    double ratio = 1.0 / place.distance, sectoral = ratio, cosine = 1.0, sine = 0.0, total = 0.0;
    for (int order = 0; order < orders; order++) {
        double last = 0.0, legendre = sectoral, even = 0.0, odd = 0.0;
        for (int degree = order; degree < orders; degree++) {
            Term term = *terms++;
            even += term.cosine * legendre;
            odd += term.sine * legendre;
            double next = height * ratio * term.a * legendre - ratio * ratio * term.b * last;
            last = legendre;
            legendre = next;
        }
        total += even * cosine + odd * sine;
        double turned = cosine * turn_cosine - sine * turn_sine;
        sine = sine * turn_cosine + cosine * turn_sine;
        cosine = turned;
        sectoral *= breadth * ratio * diagonals[order];
    }
    potentials[i] = total;
}

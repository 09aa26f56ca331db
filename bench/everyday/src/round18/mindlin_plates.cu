#include "../common.cuh"

constexpr double SHEAR_CORRECTION = 5.0 / 6.0, GAUSS = 0.5773502691896258;

struct Plate {
    int nodes[4];
    double thickness, young, poisson;
};

__device__ inline double2 corner_at(int k) { return {k == 1 || k == 2 ? 1.0 : -1.0, k >= 2 ? 1.0 : -1.0}; }

__device__ inline double2 reference_gradient(double2 corner, double2 point) {
    return {0.25 * corner.x * (1.0 + corner.y * point.y), 0.25 * corner.y * (1.0 + corner.x * point.x)};
}

struct Mapping {
    double2 point, first_row, second_row;
    double determinant;

    __device__ Mapping(const double2 (&places)[4], double2 point) : point(point) {
        double2 of_x = {}, of_y = {};
#pragma unroll
        for (int k = 0; k < 4; k++) {
            double2 slope = reference_gradient(corner_at(k), point);
            of_x = {of_x.x + slope.x * places[k].x, of_x.y + slope.y * places[k].x};
            of_y = {of_y.x + slope.x * places[k].y, of_y.y + slope.y * places[k].y};
        }
        determinant = of_x.x * of_y.y - of_x.y * of_y.x;
        double inverse = 1.0 / determinant;
        first_row = {of_y.y * inverse, -of_y.x * inverse};
        second_row = {-of_x.y * inverse, of_x.x * inverse};
    }

    __device__ double2 gradient(double2 corner) const {
        double2 slope = reference_gradient(corner, point);
        return {first_row.x * slope.x + first_row.y * slope.y, second_row.x * slope.x + second_row.y * slope.y};
    }
};

extern "C" __global__ void __launch_bounds__(128)
mindlin_plates(const Plate *__restrict__ plates, const double2 *__restrict__ all_places, int n, double *__restrict__ couplings) {
    int i = global_index();
    if (i >= n) return;
    Plate plate = plates[i >> 4];
    double2 row = corner_at(i >> 2 & 3), column = corner_at(i & 3), places[4];
#pragma unroll
    for (int k = 0; k < 4; k++) places[k] = all_places[plate.nodes[k]];
    double thickness = plate.thickness, poisson = plate.poisson;

    Mapping centre(places, {0.0, 0.0});
    double2 a = centre.gradient(row), b = centre.gradient(column);
    double shear = 4.0 * centre.determinant * (SHEAR_CORRECTION * thickness * plate.young / (2.0 * (1.0 + poisson)));
    double coupling[3][3] = {{shear * (a.x * b.x + a.y * b.y), -0.25 * shear * a.x, -0.25 * shear * a.y},
                             {-0.25 * shear * b.x, shear / 16.0, 0.0},
                             {-0.25 * shear * b.y, 0.0, shear / 16.0}};

    double bending = plate.young * thickness * thickness * thickness / (12.0 * (1.0 - poisson * poisson));
    double twist = 0.5 * (1.0 - poisson);
#pragma unroll
    for (int k = 0; k < 4; k++) {
        Mapping mapping(places, {corner_at(k).x * GAUSS, corner_at(k).y * GAUSS});
        double weight = bending * mapping.determinant;
        a = mapping.gradient(row), b = mapping.gradient(column);
        a = {a.x * weight, a.y * weight};
        coupling[1][1] += a.x * b.x + twist * a.y * b.y;
        coupling[1][2] += poisson * a.x * b.y + twist * a.y * b.x;
        coupling[2][1] += poisson * a.y * b.x + twist * a.x * b.y;
        coupling[2][2] += a.y * b.y + twist * a.x * b.x;
    }
#pragma unroll
    for (int k = 0; k < 9; k++) couplings[9 * i + k] = coupling[k / 3][k % 3];
}

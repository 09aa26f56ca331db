#include "../common.cuh"

struct Tissue {
    double shear, lame, fibre_stiffness, stiffening, dispersion;
};

// The deformation is stored by columns.
struct alignas(16) Point {
    double deformation[3][3], fibres[2][3];
    int tissue;
};

__device__ inline double dot(const double *a, const double *b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

__device__ inline void cross(const double *a, const double *b, double *product) {
    product[0] = a[1] * b[2] - a[2] * b[1];
    product[1] = a[2] * b[0] - a[0] * b[2];
    product[2] = a[0] * b[1] - a[1] * b[0];
}

extern "C" __global__ void fibre_tangents(const Point *__restrict__ points, const Tissue *__restrict__ tissues, int n,
                                          double *__restrict__ responses) {
    constexpr int ROW[6] = {0, 1, 2, 1, 0, 0}, COLUMN[6] = {0, 1, 2, 2, 2, 1};
    int index = global_index();
    if (index >= n) return;
    Point point = points[index];
    Tissue tissue = tissues[point.tissue];
    double stretch[3][3], inverse[3][3], normal[3];
#pragma unroll
    for (int k = 0; k < 9; k++) stretch[k / 3][k % 3] = dot(point.deformation[k / 3], point.deformation[k % 3]);
#pragma unroll
    for (int k = 0; k < 3; k++) cross(stretch[(k + 1) % 3], stretch[(k + 2) % 3], inverse[k]);
    double reciprocal = 1.0 / dot(stretch[2], inverse[2]);
#pragma unroll
    for (int k = 0; k < 9; k++) inverse[k / 3][k % 3] *= reciprocal;
    cross(point.deformation[0], point.deformation[1], normal);
    double pressure = tissue.lame * log(dot(point.deformation[2], normal));

    double stress[6], tangent[6][6];
#pragma unroll
    for (int a = 0; a < 6; a++) {
        int i = ROW[a], j = COLUMN[a];
        stress[a] = (i == j ? tissue.shear : 0.0) + (pressure - tissue.shear) * inverse[i][j];
#pragma unroll
        for (int b = a; b < 6; b++) {
            int k = ROW[b], l = COLUMN[b];
            double crossed = inverse[i][k] * inverse[j][l] + inverse[i][l] * inverse[j][k];
            tangent[a][b] = tissue.lame * inverse[i][j] * inverse[k][l] + (tissue.shear - pressure) * crossed;
        }
    }
    double trace = stretch[0][0] + stretch[1][1] + stretch[2][2], alignment = 1.0 - 3.0 * tissue.dispersion;
#pragma unroll
    for (int family = 0; family < 2; family++) {
        const double *fibre = point.fibres[family];
        double stretched[3] = {dot(stretch[0], fibre), dot(stretch[1], fibre), dot(stretch[2], fibre)};
        double strain = tissue.dispersion * trace + alignment * dot(fibre, stretched) - 1.0;
        if (strain <= 0) continue;
        double structure[6];
#pragma unroll
        for (int a = 0; a < 6; a++)
            structure[a] = (a < 3 ? tissue.dispersion : 0.0) + alignment * fibre[ROW[a]] * fibre[COLUMN[a]];
        double exponent = tissue.stiffening * strain * strain, scale = 2.0 * tissue.fibre_stiffness * exp(exponent);
        double tension = scale * strain, stiffness = scale * (2.0 + 4.0 * exponent);
#pragma unroll
        for (int a = 0; a < 6; a++) {
            stress[a] += tension * structure[a];
#pragma unroll
            for (int b = a; b < 6; b++) tangent[a][b] += stiffness * structure[a] * structure[b];
        }
    }
    int plane = 0;
#pragma unroll
    for (int a = 0; a < 6; a++) responses[plane++ * n + index] = stress[a];
#pragma unroll
    for (int a = 0; a < 6; a++) {
#pragma unroll
        for (int b = a; b < 6; b++) responses[plane++ * n + index] = tangent[a][b];
    }
}

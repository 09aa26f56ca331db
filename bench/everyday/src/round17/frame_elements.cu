#include "../common.cuh"

enum Kind { BAR, CABLE, BEAM };

struct Joint {
    double3 place, shift, turn;
};
struct __align__(16) Section {
    double axial, torsional, about_y, about_z;
};
struct Member {
    int start, end, section;
    Kind kind;
    union {
        float pretension;
        bool ends_in_hinge;
    };
};
static_assert(sizeof(Member) == 20);

__device__ inline double3 operator+(double3 a, double3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
__device__ inline double3 operator-(double3 a, double3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
__device__ inline double3 operator*(double3 a, double b) { return {a.x * b, a.y * b, a.z * b}; }
__device__ inline double dot(double3 a, double3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
__device__ inline double3 cross(double3 a, double3 b) {
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

__device__ inline void add(double *to, double3 vector) {
    atomicAdd(to, vector.x);
    atomicAdd(to + 1, vector.y);
    atomicAdd(to + 2, vector.z);
}

extern "C" __global__ void __launch_bounds__(128)
frame_elements(const Member *__restrict__ members, const Joint *__restrict__ joints, const Section *__restrict__ sections,
               int n, double *__restrict__ loads) {
    int i = global_index();
    if (i >= n) return;
    Member member = members[i];
    const Joint &start = joints[member.start], &end = joints[member.end];
    Section section = sections[member.section];
    double3 span = end.place - start.place, stretch = end.shift - start.shift;
    double per_length = 1.0 / sqrt(dot(span, span));
    double3 axis = span * per_length;
    double tension = section.axial * per_length * dot(axis, stretch);
    if (member.kind == CABLE) tension = fmax(tension + member.pretension, 0.0);
    double3 force = axis * tension, at_start = {}, at_end = {};
    if (member.kind == BEAM) {
        double3 side = fabs(axis.z) < 0.99 ? double3{-axis.y, axis.x, 0.0} : double3{0.0, -axis.z, axis.y};
        side = side * (1.0 / sqrt(dot(side, side)));
        double3 top = cross(axis, side), chord_turn = cross(axis, stretch) * per_length;
        auto to_frame = [&](double3 turn) { return double3{dot(axis, turn), dot(side, turn), dot(top, turn)}; };
        auto moment = [&](double torque, double3 bend) {
            return (axis * torque + side * (section.about_y * bend.y) + top * (section.about_z * bend.z)) * per_length;
        };
        double3 a = to_frame(start.turn - chord_turn), b = to_frame(end.turn - chord_turn);
        double torque = section.torsional * (b.x - a.x);
        at_start = moment(-torque, member.ends_in_hinge ? a * 3.0 : a * 4.0 + b * 2.0);
        at_end = moment(torque, member.ends_in_hinge ? double3{} : a * 2.0 + b * 4.0);
        force = force + cross(axis, at_start + at_end) * per_length;
    }
    add(loads + 6 * member.start, force * -1.0);
    add(loads + 6 * member.end, force);
    if (member.kind == BEAM) {
        add(loads + 6 * member.start + 3, at_start);
        add(loads + 6 * member.end + 3, at_end);
    }
}

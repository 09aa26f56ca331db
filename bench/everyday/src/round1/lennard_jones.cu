#include "../common.cuh"

constexpr float SIGMA_SQUARED = 0.09f;

extern "C" __global__ void __launch_bounds__(128)
lennard_jones(const float3 *__restrict__ atoms, const int *__restrict__ starts, int side, int n,
              float3 *__restrict__ forces) {
    int i = global_index();
    if (i >= n) return;
    float3 own = atoms[i], force = {};
    int3 home = {(int)own.x, (int)own.y, (int)own.z};
    for (int z = max(home.z - 1, 0); z <= min(home.z + 1, side - 1); z++)
        for (int y = max(home.y - 1, 0); y <= min(home.y + 1, side - 1); y++)
            for (int x = max(home.x - 1, 0); x <= min(home.x + 1, side - 1); x++) {
                int cell = (z * side + y) * side + x, end = starts[cell + 1];
                for (int j = starts[cell]; j < end; j++) {
                    float3 apart = own - atoms[j];
                    float squared = dot(apart, apart);
                    if (squared > 0.0f && squared < 1.0f) {
                        float inverse = 1.0f / squared, second = SIGMA_SQUARED * inverse;
                        float sixth = second * second * second;
                        force = force + apart * (24.0f * inverse * sixth * (2.0f * sixth - 1.0f));
                    }
                }
            }
    forces[i] = force;
}

#include "../common.cuh"

constexpr int SPECIES = 6, MOST_REACTIONS = 16, MOST_ITERATIONS = 30;

enum Change : unsigned { REARRANGE, SPLIT, JOIN };

struct __align__(16) Reaction {
    Change change;
    // The reactants, then the products.
    int species[3];
    double frequency, activation;
};
struct Cell {
    double amounts[SPECIES], temperature;
};
struct __align__(16) Amounts {
    double at[SPECIES];
};
static_assert(sizeof(Reaction) == 32 && sizeof(Cell) == 56 && sizeof(Amounts) == 48);

struct __align__(16) System {
    double matrix[SPECIES][SPECIES], side[SPECIES];
};

template <int REACTANTS, int PRODUCTS>
__device__ inline void add(System &system, const int (&species)[3], double progress,
                           const double (&slopes)[REACTANTS]) {
#pragma unroll
    for (int k = 0; k < REACTANTS + PRODUCTS; k++) {
        double sign = k < REACTANTS ? -1.0 : 1.0;
        system.side[species[k]] += sign * progress;
#pragma unroll
        for (int j = 0; j < REACTANTS; j++) system.matrix[species[k]][species[j]] -= sign * slopes[j];
    }
}

// It takes a copy and indexes it only by constants, so that the copy stays in registers.
__device__ inline Amounts solve(System system) {
    auto &matrix = system.matrix;
    auto &side = system.side;
#pragma unroll
    for (int j = 0; j < SPECIES; j++) {
        int largest = j;
        double size = fabs(matrix[j][j]);
#pragma unroll
        for (int i = j + 1; i < SPECIES; i++) {
            if (fabs(matrix[i][j]) >= size) {
                size = fabs(matrix[i][j]);
                largest = i;
            }
        }
#pragma unroll
        for (int i = j + 1; i < SPECIES; i++) {
            if (i != largest) continue;
#pragma unroll
            for (int k = j; k < SPECIES; k++) exchange(matrix[j][k], matrix[i][k]);
            exchange(side[j], side[i]);
        }
#pragma unroll
        for (int i = j + 1; i < SPECIES; i++) {
            double share = matrix[i][j] / matrix[j][j];
#pragma unroll
            for (int k = j + 1; k < SPECIES; k++) matrix[i][k] -= share * matrix[j][k];
            side[i] -= share * side[j];
        }
    }
    Amounts steps;
#pragma unroll
    for (int i = SPECIES - 1; i >= 0; i--) {
#pragma unroll
        for (int k = i + 1; k < SPECIES; k++) side[i] -= matrix[i][k] * steps.at[k];
        steps.at[i] = side[i] / matrix[i][i];
    }
    return steps;
}

extern "C" __global__ void __launch_bounds__(128)
stiff_kinetics(const Reaction *__restrict__ reactions, int count, const Cell *__restrict__ cells, double duration,
               int n, Amounts *__restrict__ next) {
    int own = global_index();
    if (own >= n) return;
    Cell cell = cells[own];
    double rates[MOST_REACTIONS];
    for (int k = 0; k < count; k++)
        rates[k] = duration * reactions[k].frequency * exp(-reactions[k].activation / cell.temperature);
    Amounts amounts;
#pragma unroll
    for (int i = 0; i < SPECIES; i++) amounts.at[i] = cell.amounts[i];
    bool is_settled = false;
    for (int iteration = 0; iteration < MOST_ITERATIONS && !is_settled; iteration++) {
        System system;
#pragma unroll
        for (int i = 0; i < SPECIES; i++) {
#pragma unroll
            for (int j = 0; j < SPECIES; j++) system.matrix[i][j] = i == j;
            system.side[i] = cell.amounts[i] - amounts.at[i];
        }
        for (int k = 0; k < count; k++) {
            Reaction reaction = reactions[k];
            double rate = rates[k], a = amounts.at[reaction.species[0]];
            if (reaction.change == REARRANGE) {
                add<1, 1>(system, reaction.species, rate * a, {rate});
            } else if (reaction.change == SPLIT) {
                add<1, 2>(system, reaction.species, rate * a, {rate});
            } else {
                double b = amounts.at[reaction.species[1]];
                add<2, 1>(system, reaction.species, rate * a * b, {rate * b, rate * a});
            }
        }
        Amounts steps = solve(system);
        is_settled = true;
#pragma unroll
        for (int i = 0; i < SPECIES; i++) {
            amounts.at[i] = fmax(amounts.at[i] + steps.at[i], 0.0);
            is_settled &= fabs(steps.at[i]) < 1e-7;
        }
    }
    Amounts result;
#pragma unroll
    for (int i = 0; i < SPECIES; i++) result.at[i] = is_settled ? amounts.at[i] : cell.amounts[i];
    next[own] = result;
}

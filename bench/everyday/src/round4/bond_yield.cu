#include "../common.cuh"

constexpr int MOST_STEPS = 50;

struct Payment {
    double years, amount;
};
struct Bond {
    double price;
    int first, count;
};

__device__ double solve(const Payment *__restrict__ table, Bond bond) {
    double low = -0.05, high = 0.5, rate = 0.1;
    for (int step = 0; step < MOST_STEPS; step++) {
        double value = 0.0, slope = 0.0;
        for (int k = 0; k < bond.count; k++) {
            Payment payment = table[bond.first + k];
            double present = payment.amount * exp(-rate * payment.years);
            value += present;
            slope -= payment.years * present;
        }
        double excess = value - bond.price;
        if (fabs(excess) < 1e-9) return rate;
        if (excess > 0.0) low = rate;
        else high = rate;
        double guess = rate - excess / slope;
        rate = low <= guess && guess < high ? guess : 0.5 * (low + high);
    }
    return NAN;
}

extern "C" __global__ void __launch_bounds__(128)
bond_yield(const Payment *__restrict__ table, const Bond *__restrict__ bonds, int n,
           double *__restrict__ yields) {
    int i = global_index();
    if (i < n) yields[i] = solve(table, bonds[i]);
}

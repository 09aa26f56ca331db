#include <climits>

#include "../common.cuh"

constexpr int SIZE = 12, NONE = -1;

struct __align__(8) Row {
    uint16_t at[SIZE];
};

extern "C" __global__ void __launch_bounds__(128)
hungarian(const Row *__restrict__ scenes, int n, unsigned *__restrict__ totals) {
    int i = global_index();
    if (i >= n) return;
    const Row *costs = scenes + i * SIZE;
    int row_prices[SIZE] = {}, column_prices[SIZE] = {}, owners[SIZE];
#pragma unroll
    for (int k = 0; k < SIZE; k++) owners[k] = NONE;
    for (int newcomer = 0; newcomer < SIZE; newcomer++) {
        int distances[SIZE], parents[SIZE], row = newcomer, via = NONE, reach = 0, column;
        unsigned settled = 0;
#pragma unroll
        for (int k = 0; k < SIZE; k++) distances[k] = INT_MAX;
        while (true) {
            Row own = costs[row];
            int base = reach - row_prices[row];
            column = 0;
            reach = INT_MAX;
#pragma unroll
            for (int k = 0; k < SIZE; k++) {
                if (settled >> k & 1) continue;
                int distance = base + own.at[k] - column_prices[k];
                if (distance < distances[k]) distances[k] = distance, parents[k] = via;
                if (distances[k] < reach) column = k, reach = distances[k];
            }
            row = owners[column];
            if (row == NONE) break;
            settled |= 1u << column;
            via = column;
        }
        row_prices[newcomer] = reach;
#pragma unroll
        for (int k = 0; k < SIZE; k++) {
            if (!(settled >> k & 1)) continue;
            int gain = reach - distances[k];
            column_prices[k] -= gain;
            row_prices[owners[k]] += gain;
        }
        for (int parent; (parent = parents[column]) != NONE; column = parent) owners[column] = owners[parent];
        owners[column] = newcomer;
    }
    unsigned total = 0;
#pragma unroll
    for (int k = 0; k < SIZE; k++) total += costs[owners[k]].at[k];
    totals[i] = total;
}

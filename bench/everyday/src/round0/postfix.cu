#include "../common.cuh"

enum Kind : unsigned { NUMBER, VARIABLE, ADD, MULTIPLY, LEAST, NEGATE };

struct Token {
    Kind kind;
    float number;
};

extern "C" __global__ void __launch_bounds__(256)
postfix(const Token *__restrict__ formula, int tokens, const float *__restrict__ points, int n,
        float *__restrict__ values) {
    int i = global_index();
    if (i >= n) return;
    float x = points[i], stack[16];
    int len = 0;
    for (int t = 0; t < tokens; t++) {
        float value;
        switch (formula[t].kind) {
        case NUMBER: value = formula[t].number; break;
        case VARIABLE: value = x; break;
        case ADD: len -= 2; value = stack[len + 1] + stack[len]; break;
        case MULTIPLY: len -= 2; value = stack[len + 1] * stack[len]; break;
        case LEAST: len -= 2; value = fminf(stack[len + 1], stack[len]); break;
        default: value = -stack[--len];
        }
        stack[len++] = value;
    }
    values[i] = stack[len - 1];
}

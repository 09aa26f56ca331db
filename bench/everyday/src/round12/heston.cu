#include "../common.cuh"

constexpr double PI = 3.141592653589793;

struct Complex {
    double re, im;
};
struct Model {
    double variance, mean_variance, reversion, volatility, correlation;
};
enum Right : unsigned { CALL, PUT };
struct __align__(16) Contract {
    double forward, strike, expiry;
    Right right;
};
static_assert(sizeof(Model) == 40 && sizeof(Contract) == 32);

__device__ inline double norm_squared(Complex a) { return a.re * a.re + a.im * a.im; }
__device__ inline Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
__device__ inline Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
__device__ inline Complex operator-(double a, Complex b) { return {a - b.re, -b.im}; }
__device__ inline Complex operator*(Complex a, double b) { return {a.re * b, a.im * b}; }
__device__ inline Complex operator*(Complex a, Complex b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}
__device__ inline Complex operator/(Complex a, Complex b) { return a * Complex{b.re, -b.im} * (1.0 / norm_squared(b)); }

__device__ inline Complex square_root(Complex a) {
    double re = sqrt(0.5 * (sqrt(norm_squared(a)) + a.re));
    return {re, 0.5 * a.im / re};
}

__device__ inline Complex exponential(Complex a) {
    Complex turn;
    sincos(a.im, &turn.im, &turn.re);
    return turn * exp(a.re);
}

__device__ inline Complex logarithm(Complex a) { return {0.5 * log(norm_squared(a)), atan2(a.im, a.re)}; }

extern "C" __global__ void __launch_bounds__(128)
heston(const Model *__restrict__ models, const Contract *__restrict__ contracts, unsigned count,
       const double2 *__restrict__ nodes, int node_count, int n, double *__restrict__ prices) {
    int i = global_index();
    if (i >= n) return;
    Model model = models[i / count];
    Contract contract = contracts[i % count];
    double skew = model.correlation * model.volatility, square = model.volatility * model.volatility;
    double of_now = model.variance / square, of_later = model.reversion * model.mean_variance / square;
    double moneyness = log(contract.forward / contract.strike), integral = 0.0;
    for (int k = 0; k < node_count; k++) {
        double2 node = nodes[k];
        double u = node.x, shifted = u * u + 0.25;
        Complex drift = {model.reversion - 0.5 * skew, -skew * u}, root = drift * drift;
        root.re += square * shifted;
        root = square_root(root);
        Complex lower = drift - root, decay = exponential(root * -contract.expiry);
        Complex ratio = lower / (drift + root), rest = 1.0 - ratio * decay;
        Complex now = lower * (1.0 - decay) / rest;
        Complex later = lower * contract.expiry - logarithm(rest / (1.0 - ratio)) * 2.0;
        Complex exponent = now * of_now + later * of_later;
        integral += node.y * (exp(exponent.re) * cos(exponent.im + u * moneyness) / shifted);
    }
    double covered = sqrt(contract.forward * contract.strike) * integral * (1.0 / PI);
    prices[i] = (contract.right == CALL ? contract.forward : contract.strike) - covered;
}

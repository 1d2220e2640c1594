// The kernels of kernels.lua in CUDA C, with no index checks. Each takes its arrays, then the
// output's rows and columns, and then the length of its last array or its number.
#define KERNEL extern "C" __global__ void
#define IN(T) const T *__restrict__
#define OUT(T) T *__restrict__
#define ACROSS (int)(blockIdx.x * blockDim.x + threadIdx.x)
#define DOWN (int)(blockIdx.y * blockDim.y + threadIdx.y)

KERNEL mandelbrot(OUT(int) out, int rows, int columns, int iterations) {
    const int i = DOWN, j = ACROSS;
    if (i >= rows || j >= columns) return;
    const double cx = -2 + (double)j / rows * 3, cy = -1.5 + (double)i / rows * 3;
    double x = 0, y = 0;
    int pixel = 0;
    for (int step = 0; step < iterations && x * x + y * y <= 100; step++) {
        const double next = x * x - y * y + cx;
        y = 2 * x * y + cy, x = next, pixel = step;
    }
    out[i * columns + j] = pixel;
}

KERNEL heat(OUT(float) out, IN(float) u, int rows, int columns, int) {
    const int i = DOWN, j = ACROSS, at = i * columns + j;
    if (i < 1 || i >= rows - 1 || j < 1 || j >= columns - 1) return;
    const float around = u[at - columns] + u[at + columns] + u[at - 1] + u[at + 1];
    out[at] = u[at] + 0.2F * (around - 4 * u[at]);
}

KERNEL convolution(OUT(float) out, IN(float) image, IN(float) weights, int rows, int columns,
                   int side) {
    const int i = DOWN, j = ACROSS, width = columns + side - 1;
    if (i >= rows || j >= columns) return;
    float total = 0;
    for (int down = 0; down < side; down++) {
        for (int across = 0; across < side; across++) {
            total += weights[down * side + across] * image[(i + down) * width + j + across];
        }
    }
    out[i * columns + j] = total;
}

__device__ double normal_cdf(double x) {
    const double k = 1 / (1 + 0.2316419 * fabs(x));
    const double high = 1.781477937 + k * (-1.821255978 + k * 1.330274429);
    const double series = k * (0.31938153 + k * (-0.356563782 + k * high));
    const double tail = 0.3989422804014327 * exp(-0.5 * x * x) * series;
    return x > 0 ? 1 - tail : tail;
}

KERNEL black_scholes(OUT(double) out, IN(double) prices, IN(double) strikes, IN(double) years, int,
                     int count, int) {
    const int i = ACROSS;
    if (i >= count) return;
    const double price = 5 + 25 * prices[i], strike = 1 + 99 * strikes[i];
    const double time = 0.25 + 10 * years[i], rate = 0.02, volatility = 0.3;
    const double spread = volatility * sqrt(time);
    const double d = (log(price / strike) + (rate + 0.5 * volatility * volatility) * time) / spread;
    out[i] = price * normal_cdf(d) - strike * exp(-rate * time) * normal_cdf(d - spread);
}

KERNEL interpolation(OUT(float) out, IN(float) x, IN(float) curve, int, int count, int points) {
    const int i = ACROSS;
    if (i >= count) return;
    const float place = x[i] * (points - 2);
    const int below = (int)floorf(place);
    out[i] = curve[below] + (place - below) * (curve[below + 1] - curve[below]);
}

// Philox4x32-10, as luacuda and cuRAND use.
__device__ uint4 philox(uint4 counter, uint2 key) {
    for (int round = 0; round < 10; round++) {
        const unsigned long long first = 0xD2511F53ULL * counter.x;
        const unsigned long long second = 0xCD9E8D57ULL * counter.z;
        counter = make_uint4(second >> 32 ^ counter.y ^ key.x, second,
                             first >> 32 ^ counter.w ^ key.y, first);
        key = make_uint2(key.x + 0x9E3779B9, key.y + 0xBB67AE85);
    }
    return counter;
}

__device__ double uniform(unsigned high, unsigned low) {
    return (((unsigned long long)high << 32 | low) >> 11) * 0x1p-53;
}

KERNEL monte_carlo(OUT(double) out, int rows, int count, int darts) {
    const int i = ACROSS;
    if (i >= count) return;
    int hits = 0;
    for (int dart = 0; dart < darts; dart++) {
        const uint4 bits = philox(make_uint4(i, dart, rows, 0), make_uint2(count, darts));
        const double x = uniform(bits.x, bits.y), y = uniform(bits.z, bits.w);
        hits += x * x + y * y < 1;
    }
    out[i] = 4.0 * hits / darts;
}

KERNEL histogram(OUT(int) out, IN(float) x, int, int bins, int count) {
    const int i = ACROSS;
    if (i < count) atomicAdd(&out[(int)floorf(x[i] * bins)], 1);
}

KERNEL gravity(OUT(float) out, IN(float) x, IN(float) y, IN(float) mass, int, int count, int) {
    const int i = ACROSS;
    if (i >= count) return;
    float pull = 0;
    for (int j = 0; j < count; j++) {
        const float dx = x[j] - x[i], dy = y[j] - y[i];
        const float squared = dx * dx + dy * dy + 0.01F;
        pull += mass[j] * dx / (squared * sqrtf(squared));
    }
    out[i] = pull;
}

constexpr int TILE = 32;

KERNEL tiled_product(OUT(float) out, IN(float) a, IN(float) b, int rows, int columns, int inner) {
    __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
    const int x = threadIdx.x, y = threadIdx.y, row = DOWN, column = ACROSS;
    float total = 0;
    for (int start = 0; start < inner; start += TILE) {
        a_tile[y][x] = row < rows && start + x < inner ? a[row * inner + start + x] : 0;
        b_tile[y][x] =
            column < columns && start + y < inner ? b[(start + y) * columns + column] : 0;
        __syncthreads();
        for (int step = 0; step < TILE; step++) total += a_tile[y][step] * b_tile[step][x];
        __syncthreads();
    }
    if (row < rows && column < columns) out[row * columns + column] = total;
}

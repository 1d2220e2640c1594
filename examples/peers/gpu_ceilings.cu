// Prints the least time that the first GPU takes for a launch, a byte and an operation.
#include <cublas_v2.h>
#include <cuda.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>

static void require(int status) {
    if (status == 0) return;
    fprintf(stderr, "a CUDA call failed with %d\n", status);
    exit(1);
}

// The shortest of `trials` runs of `work`, each waited for.
template <class Work> static double best_of(int trials, Work work) {
    double least = 1e9;
    for (int trial = 0; trial < trials; trial++) {
        const auto start = std::chrono::steady_clock::now();
        work();
        require(cudaDeviceSynchronize());
        const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
        least = std::min(least, taken.count());
    }
    return least;
}

static int attribute(cudaDeviceAttr which) {
    int value = 0;
    require(cudaDeviceGetAttribute(&value, which, 0));
    return value;
}

__global__ void signal(volatile int *flag, int value) {
    if (value) *flag = value;
}

enum { CHAINS = 8, STEPS = 256, TURNS = 128 };

__global__ void multiply_add(float *sink, float y) {
    float x[CHAINS], sum = 0;
    for (int i = 0; i < CHAINS; i++) x[i] = threadIdx.x + i;
    for (int turn = 0; turn < TURNS; turn++) {
#pragma unroll
        for (int i = 0; i < STEPS; i++) x[i % CHAINS] = fmaf(x[i % CHAINS], y, y);
    }
    for (int i = 0; i < CHAINS; i++) sum += x[i];
    if (sum < 0) *sink = 1;
}

// Through the driver itself. A round trip ends when the host sees what the kernel wrote.
static void time_launches() {
    constexpr int run = 500;
    cudaFunction_t function;
    cudaStream_t stream;
    volatile int *flag;
    int value = 0;
    require(cudaGetFuncBySymbol(&function, (const void *)signal));
    require(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    require(cudaMallocHost((void **)&flag, sizeof(int)));
    void *arguments[] = {&flag, &value};
    const auto launch = [&] {
        require(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, arguments, nullptr));
    };
    const double queued = best_of(200, [&] {
        for (int i = 0; i < run; i++) launch();
    });
    const double answered = best_of(100, [&] {
        for (int i = 0; i < run; i++) {
            value++;
            launch();
            while (*flag != value) {
            }
        }
    });
    printf("launch %g\nround trip %g\n", queued / run, answered / run);
}

static void time_link(void *there, size_t bytes) {
    void *here;
    require(cudaMallocHost(&here, bytes));
    const double up = best_of(60, [&] { cudaMemcpyAsync(there, here, bytes, cudaMemcpyDefault); });
    const double down =
        best_of(60, [&] { cudaMemcpyAsync(here, there, bytes, cudaMemcpyDefault); });
    printf("link %g\n", std::min(up, down) / bytes);
}

// On zeros, which draw the least power and so run at the highest clock.
static void time_tensor_cores(char *space, size_t bytes) {
    constexpr int n = 8192;
    const size_t matrix = bytes / 4;
    const float one = 1, zero = 0;
    cublasHandle_t blas;
    require(cudaMemset(space, 0, bytes));
    require(cublasCreate(&blas));
    const double seconds = best_of(10, [&] {
        require(cublasGemmEx(blas, CUBLAS_OP_T, CUBLAS_OP_N, n, n, n, &one, space, CUDA_R_16F, n,
                             space + matrix, CUDA_R_16F, n, &zero, space + 2 * matrix, CUDA_R_16F,
                             n, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
    });
    printf("float16 %g\n", seconds / (2.0 * n * n * n));
}

int main() {
    constexpr size_t bytes = 512 << 20;
    constexpr int blocks = 1 << 14, threads = 256;
    char *space;
    require(cudaMalloc(&space, bytes));
    time_launches();
    time_link(space, bytes / 4);
    time_tensor_cores(space, bytes);
    const double seconds =
        best_of(10, [&] { multiply_add<<<blocks, threads>>>((float *)space, 0.5); });
    printf("float32 %g\n", seconds / (2.0 * blocks * threads * TURNS * STEPS));
    const double transfers = 2e3 * attribute(cudaDevAttrMemoryClockRate); // two a cycle
    printf("memory %g\n", 8 / (transfers * attribute(cudaDevAttrGlobalMemoryBusWidth)));
}

// A simulator that keeps its field on the GPU, and lets a Lua script work on it between its own
// steps. Usage: embed SCRIPT. The script returns a function, which is given the field and the
// step's number.
#include <cuda_runtime_api.h>
#include <lauxlib.h>
#include <luacuda.h>
#include <lualib.h>
#include <stdio.h>

enum { SIDE = 256, STEPS = 100 };

static void require(bool holds, const char *problem) {
    if (holds) return;
    fprintf(stderr, "embed: %s\n", problem);
    exit(1);
}

static void check_cuda(cudaError_t status) {
    require(status == cudaSuccess, cudaGetErrorString(status));
}

static void check_luacuda(bool succeeded) { require(succeeded, luacuda_error()); }

static void call(lua_State *L, int arguments, int results) {
    if (lua_pcall(L, arguments, results, 0) != LUA_OK) require(false, lua_tostring(L, -1));
}

static void free_field(void *field) {
    check_cuda(cudaFree(field));
    puts("Lua has let go of the field.");
}

int main(int count, char **arguments) {
    require(count == 2, "name a script");
    static float hot_row[SIDE];
    static float result[SIDE][SIDE];
    for (int i = 0; i < SIDE; i++) hot_row[i] = 100;
    void *field = NULL;
    cudaStream_t stream = NULL;
    check_cuda(cudaMalloc(&field, sizeof result));
    check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    check_cuda(cudaMemsetAsync(field, 0, sizeof result, stream));

    lua_State *L = luaL_newstate();
    luaL_openlibs(L);
    check_luacuda(luacuda_preload(L));
    if (luaL_loadfile(L, arguments[1]) != LUA_OK) require(false, lua_tostring(L, -1));
    call(L, 0, 1);

    int64_t shape[] = {SIDE, SIDE};
    const DLTensor tensor = {field, {kDLCUDA, 0}, 2, {kDLFloat, 32, 1}, shape, NULL, 0};
    check_luacuda(luacuda_push_memory(L, &tensor, false, free_field, field));

    // Nothing in this loop waits: the GPU takes the two sides' work in turn.
    for (int step = 1; step <= STEPS; step++) {
        check_cuda(cudaMemcpyAsync(field, hot_row, sizeof hot_row, cudaMemcpyHostToDevice, stream));
        check_luacuda(luacuda_wait_for_stream(L, 0, stream));
        lua_pushvalue(L, 1);
        lua_pushvalue(L, 2);
        lua_pushinteger(L, step);
        call(L, 2, 0);
        check_luacuda(luacuda_make_stream_wait(L, 0, stream));
    }

    check_cuda(cudaMemcpyAsync(result, field, sizeof result, cudaMemcpyDeviceToHost, stream));
    check_cuda(cudaStreamSynchronize(stream));
    printf("The host reads %.3f in row 6.\n", result[5][SIDE / 2]);
    lua_close(L);
    check_cuda(cudaStreamDestroy(stream));
    return 0;
}

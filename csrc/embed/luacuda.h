// luacuda for programs that embed Lua. Tensors are DLPack's; docs/embedding.md has the rules.
// Build with `pkg-config --cflags --libs luacuda lua5.4`.
//
// The functions that return bool never raise a Lua error. After a failure they leave the stack as
// it was, and luacuda_error says why. They open the module if the state has not yet done so.
#ifndef LUACUDA_H
#define LUACUDA_H

#include <dlpack/dlpack.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#ifdef __cplusplus
extern "C" {
#endif

#include <lua.h>

#pragma GCC visibility push(default)

// Pushes the `cu` table. Its Lua parts are built in; luaL_requiref needs no `package` library.
int luaopen_luacuda(lua_State *L);

// Makes `require "luacuda"` give the built-in module.
bool luacuda_preload(lua_State *L);

// The calling thread's last failure.
const char *luacuda_error(void);

// Pushes an array of the host's own memory, with no copy. `tensor` itself is not kept. `release`,
// if not NULL, is called exactly once: when nothing uses the memory any more, or before a failure
// returns.
bool luacuda_push_memory(lua_State *L, const DLTensor *tensor, bool read_only,
                         void (*release)(void *owner), void *owner);

// The same, with the tensor's deleter as `release`.
bool luacuda_push_dlpack(lua_State *L, DLManagedTensor *tensor, bool read_only);

#define LUACUDA_MAX_DIMS 8

typedef struct {
    DLTensor tensor; // its shape and strides point into this struct; its byte_offset is 0
    int64_t shape[LUACUDA_MAX_DIMS], strides[LUACUDA_MAX_DIMS]; // strides count elements
    bool read_only;
} luacuda_view;

// Describes the array at `index`. The pointer holds until the array is freed or collected.
bool luacuda_to_view(lua_State *L, int index, luacuda_view *view);

// Shares the array at `index` until the tensor's deleter is called, which any thread may do, even
// after lua_close. With `read_only` NULL, a read-only array is refused, since this tensor cannot
// say so.
bool luacuda_to_dlpack(lua_State *L, int index, DLManagedTensor **tensor, bool *read_only);

// Neither of the next two blocks. `stream` is a cudaStream_t or CUstream of GPU number `gpu`, or
// NULL for the default stream.

// What Lua queues from now on starts after all that `stream` holds now.
bool luacuda_wait_for_stream(lua_State *L, int gpu, void *stream);
// What `stream` is given from now on starts after all that Lua has queued.
bool luacuda_make_stream_wait(lua_State *L, int gpu, void *stream);

// Blocks until all that Lua has queued is done, and fails if a kernel did.
bool luacuda_sync(lua_State *L);

// Sets what luacuda_error gives, for the functions below. Returns false.
bool luacuda_fail(const char *message);

#pragma GCC visibility pop

// DLPack 1's tensors. These are inline so that one library serves hosts with either header.
#if defined(DLPACK_MAJOR_VERSION) && DLPACK_MAJOR_VERSION == 1

static inline void luacuda_delete_versioned_(void *owner) {
    struct DLManagedTensorVersioned *tensor = (struct DLManagedTensorVersioned *)owner;
    if (tensor && tensor->deleter) tensor->deleter(tensor);
}

static inline void luacuda_delete_export_(struct DLManagedTensorVersioned *tensor) {
    DLManagedTensor *plain = (DLManagedTensor *)tensor->manager_ctx;
    plain->deleter(plain);
    free(tensor);
}

static inline bool luacuda_push_dlpack_versioned(lua_State *L,
                                                 struct DLManagedTensorVersioned *tensor) {
    if (!tensor || tensor->version.major != DLPACK_MAJOR_VERSION) {
        luacuda_delete_versioned_(tensor);
        return luacuda_fail("the tensor is NULL, or its DLPack version is not 1");
    }
    const bool read_only = (tensor->flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0;
    if (tensor->deleter != luacuda_delete_export_) {
        return luacuda_push_memory(L, &tensor->dl_tensor, read_only, luacuda_delete_versioned_,
                                   tensor);
    }
    DLManagedTensor *plain = (DLManagedTensor *)tensor->manager_ctx; // ours, come back
    plain->dl_tensor = tensor->dl_tensor;
    free(tensor);
    return luacuda_push_dlpack(L, plain, read_only);
}

static inline bool luacuda_to_dlpack_versioned(lua_State *L, int index,
                                               struct DLManagedTensorVersioned **tensor) {
    DLManagedTensor *plain = NULL;
    bool read_only = false;
    if (!tensor) return luacuda_fail("the pointer for the result is NULL");
    *tensor = NULL;
    if (!luacuda_to_dlpack(L, index, &plain, &read_only)) return false;
    *tensor = (struct DLManagedTensorVersioned *)calloc(1, sizeof **tensor);
    if (!*tensor) {
        plain->deleter(plain);
        return luacuda_fail("out of memory on cpu");
    }
    (*tensor)->version.major = DLPACK_MAJOR_VERSION;
    (*tensor)->version.minor = DLPACK_MINOR_VERSION;
    (*tensor)->manager_ctx = plain;
    (*tensor)->deleter = luacuda_delete_export_;
    (*tensor)->flags = read_only ? DLPACK_FLAG_BITMASK_READ_ONLY : 0;
    (*tensor)->dl_tensor = plain->dl_tensor;
    return true;
}

#endif

#ifdef __cplusplus
}
#endif

#endif

"""Hands a tensor to Lua, and takes two arrays back, with no copy. Python is the host program here.

Usage: make libluacuda.so && python3 tensors.py [numpy] [torch] [cupy]
"""

import ctypes
import importlib
import sys
from ctypes import c_bool, c_char_p, c_int, c_void_p, py_object
from pathlib import Path
from typing import Any

SCRIPT = b"""
local cu, tensor = require "luacuda", ...
tensor:mul(2, { out = tensor })
return tensor.T, cu.matmul(tensor, tensor.T)
"""
CUDA, LEGACY_DEFAULT_STREAM = 2, 1  # DLPack's numbers
UNUSED, USED = b"dltensor", b"used_dltensor"  # a capsule's names

library = ctypes.CDLL(str(Path(__file__).with_name("libluacuda.so").resolve()))


def bind(owner: Any, name: str, result: Any, *parameters: Any) -> Any:
    function = getattr(owner, name)
    function.restype, function.argtypes = result, parameters
    return function


def bind_checked(name: str, *parameters: Any) -> Any:
    def check(succeeded: bool, *_: Any) -> None:
        if not succeeded:
            raise RuntimeError(bind(library, "luacuda_error", c_char_p)().decode())

    function = bind(library, name, c_bool, c_void_p, *parameters)
    function.errcheck = check
    return function


push_dlpack = bind_checked("luacuda_push_dlpack", c_void_p, c_bool)
to_dlpack = bind_checked("luacuda_to_dlpack", c_int, c_void_p, c_void_p)
wait_for_stream = bind_checked("luacuda_wait_for_stream", c_int, c_void_p)
make_stream_wait = bind_checked("luacuda_make_stream_wait", c_int, c_void_p)
new_capsule = bind(ctypes.pythonapi, "PyCapsule_New", py_object, c_void_p, c_char_p, c_void_p)
open_capsule = bind(ctypes.pythonapi, "PyCapsule_GetPointer", c_void_p, py_object, c_char_p)
rename_capsule = bind(ctypes.pythonapi, "PyCapsule_SetName", c_int, py_object, c_char_p)


def push(state: c_void_p, tensor: Any) -> None:
    kind, gpu = tensor.__dlpack_device__()
    capsule = tensor.__dlpack__(stream=LEGACY_DEFAULT_STREAM if kind == CUDA else None)
    managed = open_capsule(capsule, UNUSED)
    rename_capsule(capsule, USED)  # Lua calls its deleter now
    push_dlpack(state, managed, False)
    if kind == CUDA:
        wait_for_stream(state, gpu, LEGACY_DEFAULT_STREAM)


class LuaArray:
    """An array on Lua's stack, as any library's from_dlpack takes it."""

    def __init__(self, state: c_void_p, index: int, device: tuple[int, int]) -> None:
        self.state, self.index, self.device, self.address = state, index, device, 0

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.device

    def __dlpack__(self, stream: int | None = None, **_: Any) -> Any:
        managed = c_void_p()
        to_dlpack(self.state, self.index, ctypes.byref(managed), None)
        self.address = ctypes.cast(managed, ctypes.POINTER(c_void_p))[0]
        if self.device[0] == CUDA:
            make_stream_wait(self.state, self.device[1], stream)
        return new_capsule(managed, UNUSED, None)


def address_of(tensor: Any) -> int:
    if hasattr(tensor, "data_ptr"):
        return tensor.data_ptr()
    return tensor.data.ptr if hasattr(tensor.data, "ptr") else tensor.ctypes.data


def exchange(name: str) -> None:
    peer = importlib.import_module(name)
    placement = {"device": "cuda"} if name == "torch" and peer.cuda.is_available() else {}
    tensor = peer.arange(6, dtype=peer.float32, **placement).reshape(2, 3)

    state = c_void_p(bind(library, "luaL_newstate", c_void_p)())
    if hasattr(library, "luaL_openlibs"):
        library.luaL_openlibs(state)
    else:  # in Lua 5.5 that is a macro
        library.luaL_openselectedlibs(state, ~0, 0)
    bind_checked("luacuda_preload")(state)
    library.luaL_loadstring(state, SCRIPT)
    push(state, tensor)
    if library.lua_pcallk(state, 1, 2, 0, None, None) != 0:
        raise RuntimeError(bind(library, "lua_tolstring", c_char_p)(state, -1, None).decode())
    arrays = [LuaArray(state, index, tensor.__dlpack_device__()) for index in (1, 2)]
    same, product = (peer.from_dlpack(array) for array in arrays)
    library.lua_close(state)  # what was exported lives on

    shared = address_of(same) == address_of(tensor) and address_of(product) == arrays[1].address
    place = "cuda" if arrays[0].device[0] == CUDA else "cpu"
    print(name, place, "no copy" if shared else "COPIED", tensor.tolist(), product.tolist())


if __name__ == "__main__":
    for library_name in sys.argv[1:] or ["numpy"]:
        exchange(library_name)

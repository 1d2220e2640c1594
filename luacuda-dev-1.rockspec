rockspec_format = "3.0"
package = "luacuda"
version = "dev-1"
source = {
  -- `make rock` and `luarocks make` use the checkout. To install from git, put its URL here.
  url = "git+file://.",
}
description = {
  summary = "Arrays on the CPU and on NVIDIA GPUs, with timings that are right by default",
  detailed = [[
    Arrays, products, random numbers and your own CUDA kernels for Lua 5.4 and 5.5, on OpenBLAS and CUDA,
    and a timer that waits for the GPU. It builds without the CUDA Toolkit, for the CPU only.
  ]],
  license = "MIT",
}
supported_platforms = { "linux" }
dependencies = { "lua >= 5.4, < 5.6" }
external_dependencies = { OPENBLAS = { library = "openblas" } }
build = {
  type = "make",
  build_target = "build",
  install_target = "install-module",
  variables = { BUILD = "build/rock", LUA = "$(LUA)" },
  build_variables = {
    CFLAGS = "$(CFLAGS)",
    LUA_INCDIR = "$(LUA_INCDIR)",
    OPENBLAS_LIBDIR = "$(OPENBLAS_LIBDIR)",
  },
  install_variables = { INST_LIBDIR = "$(LIBDIR)", INST_LUADIR = "$(LUADIR)" },
  install = { bin = { luacuda = "lua/bin/luacuda" } },
  copy_directories = { "docs", "examples" },
}
test = { type = "command", command = "make test" }

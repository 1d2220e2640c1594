-- The installed library, used as docs/embedding.md and examples/embed do, with no checkout in sight.
local cu = require("luacuda")
local hosted = require("spec.support.hosted")
local support = require("spec.support")

local it = hosted.it(it, pending)
local BUILD = package.searchpath("luacuda.core", package.cpath):match("^(.*)/luacuda/core%.so$")

describe("the installed library #build #process", function()
  local folder

  local function run(command)
    local output, ok = support.shell(([[unset LUA_PATH LUA_CPATH LUA_PATH_5_4 LUA_CPATH_5_4
      cd %s && export PKG_CONFIG_PATH=$PWD/prefix/lib/pkgconfig:$PKG_CONFIG_PATH && %s]]):format(folder.path, command))
    assert.is_true(ok, output)
    return output
  end

  setup(function()
    folder = support.folder()
    if hosted.host then
      local install = "make -s install BUILD=%s PREFIX=%s/prefix && cp -R examples/embed/. %s"
      local output, ok = support.shell(install:format(BUILD:gsub("^.*/(build)", "%1"), folder.path, folder.path))
      assert.is_true(ok, output)
    end
  end)
  teardown(function() getmetatable(folder).__close() end)

  it("exports its header's functions and luaopen_*, and nothing else", function()
    local declared = { "luaopen_luacuda", "luaopen_luacuda_core" }
    for name in support.read_file("csrc/embed/luacuda.h"):gmatch("\n%a[%a ]-[ *](luacuda_[%w_]+)%([^{;]*;") do
      declared[#declared + 1] = name
    end
    table.sort(declared)
    local names = " --defined-only -j %s | grep ^[^:]*$ | LC_ALL=C sort | xargs"
    assert.equal(table.concat(declared, " ") .. "\n", run("nm -g" .. names:format("prefix/lib/libluacuda.a")))
    assert.equal("luaopen_luacuda_core\n", run("nm -D" .. names:format(BUILD .. "/luacuda/core.so")))
  end)

  it("runs the manual's program, which opens no Lua file", function()
    support.write_file(folder.path .. "/host.c", support.read_file("docs/embedding.md"):match("```c\n(.-)```"))
    local build = "cc -Wall -Wextra -Werror host.c $(pkg-config --cflags --libs luacuda lua5.4)"
    assert.equal("6 12 18\n", run(build .. " && LUA_PATH= LUA_CPATH= ./a.out"))
  end)

  local with_cxx = select(2, support.shell("command -v c++")) and it or pending
  with_cxx("links into C++", function()
    support.write_file(folder.path .. "/host.cc", '#include <luacuda.h>\nint main() { return *luacuda_error(); }')
    assert.equal("", run("c++ -Wall -Werror host.cc $(pkg-config --cflags --libs luacuda lua5.4) && ./a.out"))
  end)

  support.it_on("cuda:0", it, pending)("lets a script compute on a CUDA program's field", function()
    local field = cu.zeros({ 256, 256 }, { dtype = "float32" })
    local step = dofile("examples/embed/step.lua")
    for _ = 1, 100 do
      field[1] = 100
      step(field, 1)
    end
    local value = ("%.3f in row 6.\n"):format(field:get(6, 129))
    local ending = "Step 100 on cuda:0: Lua reads %sThe host reads %sLua has let go of the field.\n"
    assert.equal(ending:format(value, value), run("make -s embed && ./embed step.lua"):match("Step 100.*"))
  end)

  for peer, device in pairs({ numpy = "cpu", torch = "cuda:0", cupy = "cuda:0" }) do
    local find = "${PYTHON:-python3} -c 'import importlib.util as u; assert u.find_spec(\"%s\")'"
    local it_with_peer = select(2, support.shell("unset LD_PRELOAD; " .. find:format(peer))) and it or pending
    support.it_on(device, it_with_peer, pending)(("takes a tensor of %s and gives it back"):format(peer), function()
      local wanted = "%s %s no copy [[0.0, 2.0, 4.0], [6.0, 8.0, 10.0]] [[20.0, 56.0], [56.0, 200.0]]\n"
      local output = run("make -s libluacuda.so && ${PYTHON:-python3} tensors.py " .. peer)
      assert.equal(wanted:format(peer, device:match("%a+")), output)
    end)
  end
end)

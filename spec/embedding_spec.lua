-- The installed library, used as docs/embedding.md and examples/embed do, with no checkout in sight.
local cu = require("luacuda")
local hosted = require("spec.support.hosted")
local support = require("spec.support")

local it = hosted.it(it, pending)
local BUILD = package.searchpath("luacuda.core", package.cpath):match("^(.*)/luacuda/core%.so$")
local LUA_RELEASE = _VERSION:match("[%d.]+")

describe("the installed library #build #process", function()
  local folder, installing

  local function run(command)
    local output, ok = support.shell(([[unset LUA_PATH LUA_CPATH LUA_PATH_5_4 LUA_CPATH_5_4
      unset LUA_PATH_5_5 LUA_CPATH_5_5 MAKEFLAGS MAKELEVEL
      cd %s && export LUA_PACKAGE=lua%s PKG_CONFIG_PATH=$PWD/prefix/lib/pkgconfig:$PKG_CONFIG_PATH &&
      %s]]):format(folder.path, LUA_RELEASE, command))
    assert.is_true(ok, output)
    return output
  end

  setup(function()
    folder = support.folder()
    if hosted.host then
      local install = "make -s install BUILD=%s PREFIX=%s/prefix && cp -R examples/embed/. %s"
      local output, ok = support.shell(install:format(BUILD:gsub("^.*/(build)", "%1"), folder.path, folder.path))
      assert.is_true(ok, output)
      installing = output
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
    assert.equal(table.concat(declared, " ") .. "\n", run("nm -D" .. names:format("prefix/lib/libluacuda.so.1")))
    assert.equal("luaopen_luacuda_core\n", run("nm -D" .. names:format(BUILD .. "/luacuda/core.so")))
  end)

  it("runs the manual's program, which opens no Lua file", function()
    support.write_file(folder.path .. "/host.c", support.read_file("docs/embedding.md"):match("```c\n(.-)```"))
    local build = "cc -Wall -Wextra -Werror host.c $(pkg-config --cflags --libs luacuda $LUA_PACKAGE)"
    assert.equal("6 12 18\n", run(build .. " && LUA_PATH= LUA_CPATH= ./a.out"))
    assert.not_matches("libluacuda", run("readelf -d a.out"))
  end)

  it("runs it from the shared library too, by its soname", function()
    support.write_file(folder.path .. "/host.c", support.read_file("docs/embedding.md"):match("```c\n(.-)```"))
    assert.equal("6 12 18\n", run("cc host.c $(pkg-config --cflags --libs luacuda-shared $LUA_PACKAGE) && ./a.out"))
    assert.matches("NEEDED[^\n]*%[libluacuda%.so%.1%]", run("readelf -d a.out"))
    assert.matches("SONAME[^\n]*%[libluacuda%.so%.1%]", run("readelf -d prefix/lib/libluacuda.so.1"))
    assert.equal(cu.version .. "\n", run("pkg-config --modversion luacuda-shared"))
  end)

  it("refuses a host of another Lua", function()
    support.write_file(folder.path .. "/other.c", [[
      #include <lauxlib.h>
      #include <luacuda.h>
      lua_Number lua_version(lua_State *L) { return 503; }
      int main(void) { return luacuda_preload(luaL_newstate()) || puts(luacuda_error()) < 0; }]])
    local output = run("cc other.c $(pkg-config --cflags --libs luacuda $LUA_PACKAGE) && ./a.out")
    assert.equal(("this luacuda was built for %s, and the host has another Lua\n"):format(_VERSION), output)
  end)

  it("comes with the command, and with the module where its message says", function()
    assert.matches("^luacuda " .. cu.version .. "\n.*two%svectors.*the graph against",
      run("PATH=$PWD/prefix/bin:$PATH; luacuda --version && echo '?cu.dot' | luacuda && luacuda run heat --quick"))
    local use = " -e 'print(require(\"luacuda\").ones(3):sum())'"
    assert.equal("3.0\n", run(installing:match("  export .*") .. support.lua .. use))
  end)

  local with_cxx = select(2, support.shell("command -v c++")) and it or pending
  with_cxx("links into C++", function()
    support.write_file(folder.path .. "/host.cc", '#include <luacuda.h>\nint main() { return *luacuda_error(); }')
    assert.equal("", run("c++ -Wall -Werror host.cc $(pkg-config --cflags --libs luacuda $LUA_PACKAGE) && ./a.out"))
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

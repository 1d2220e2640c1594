-- Each way to install gives a module that runs with no checkout in sight.
local cu = require("luacuda")
local support = require("spec.support")

local CLEAN = "unset LUA_PATH LUA_CPATH LUA_PATH_5_4 LUA_CPATH_5_4 MAKEFLAGS MAKELEVEL; "
local RELEASE = cu.version .. "-1"
local QUICKLY = "export VECTOR_OPTIMIZE=-O0; " -- optimised, the inner loops are two thirds of a build
local UNOPTIMISED = " CFLAGS='-O0 -fPIC'" -- one way in is enough to try LuaRocks's own flags

local function run(folder, command)
  local output, ok = support.shell(CLEAN .. "cd " .. support.quote(folder) .. " && " .. command)
  assert.is_true(ok, output)
  return output
end

-- Installs from a copy of the project, removes the copy, and uses the module.
local function installs_by(command)
  local folder <close> = support.folder()
  local source, luarocks = folder.path .. "/source", "luarocks --lua-version 5.4 --tree " .. folder.path .. "/tree"
  run(".", ("mkdir %s && tar -c --exclude=./build --exclude=./.git . | tar -xC %s"):format(source,
    source))
  run(source, (command:gsub("LUAROCKS", luarocks)))
  return run(folder.path, ([[rm -rf source && eval "$(%s path)" && %s -e '
    local cu = require "luacuda"
    local a = cu.ones({ 99, 99 }, { device = cu.gpu() })
    print(cu.matmul(a, a)[1][1], cu.info().toolkit)
    print(pcall(cu.kernel, "__global__ void k() {}", "k"))' &&
    echo '?cu.dot' | luacuda && luacuda run heat --quick && echo '?tutorial' | luacuda &&
    ls "$(luacuda definitions)"]]):format(luarocks, support.lua))
end

describe("the rock #build", function()
  local working = "^99.0\t" .. tostring(cu.info().toolkit) .. "\n" .. tostring(cu.info().toolkit ~= nil)
    .. ".*two%svectors.*the graph against.*# Tutorial.*measuring%.lua"

  it("installs by luarocks make, here with no toolkit", function()
    local output = installs_by(QUICKLY .. "CUDA=none LUAROCKS make" .. UNOPTIMISED)
    assert.matches("^99.0\tnil\nfalse\t.*built without the CUDA Toolkit", output)
  end)

  it("installs from a source rock", function()
    local command = "make rock && cd build && unzip -tq luacuda-dev-1.src.rock && LUAROCKS install luacuda-%s.src.rock"
    assert.matches(working, installs_by(QUICKLY .. command:format(RELEASE)))
  end)

  it("installs from a git URL", function()
    assert.matches(working, installs_by(QUICKLY .. [[
      git init -q . && git add -A && git -c user.name=spec -c user.email=spec@example.invalid commit -qm spec &&
      sed "s,git+file://\.,git+file://$PWD," luacuda-dev-1.rockspec >../luacuda-dev-1.rockspec &&
      cd .. && LUAROCKS install luacuda-dev-1.rockspec]] .. UNOPTIMISED))
  end)
end)

describe("the release's rockspec #build", function()
  local function read_rockspec(version)
    local fields = {}
    assert(loadfile(("luacuda-%s.rockspec"):format(version), "t", fields))()
    return fields
  end

  it("is the development one, but for the module's version and its tag", function()
    local wanted = read_rockspec("dev-1")
    wanted.version, wanted.source.tag = RELEASE, "v" .. cu.version
    assert.same(wanted, read_rockspec(RELEASE))
    assert.equal(("luacuda-%s.rockspec luacuda-dev-1.rockspec\n"):format(RELEASE), run(".", "echo *.rockspec"))
  end)
end)

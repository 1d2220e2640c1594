-- What every spec shares.
local assert = require("luassert")
local cu = require("luacuda")

local support = {}

-- Calls body(device, it) for the CPU and a GPU. With no GPU, its `it` counts each case as skipped.
function support.each_device(it, pending, body)
  for _, device in ipairs({ "cpu", "cuda:0" }) do
    body(device, support.it_on(device, it, pending))
  end
end

function support.it_on(device, it, pending)
  return function(name, case)
    if device == "cpu" then
      return it(name .. " on cpu", case)
    end
    return (cu.gpu() and it or pending)(name .. " on #gpu", case)
  end
end

-- The call must raise, with each of the fragments in its message.
function support.raises(fn, ...)
  local ok, message = pcall(fn)
  assert.is_false(ok, "no error was raised; wanted one with: " .. table.concat({ ... }, ", "))
  for _, fragment in ipairs({ ... }) do
    assert.is_truthy(message:find(fragment, 1, true), ("'%s' is not in: %s"):format(fragment, message))
  end
  return message
end

-- Gives array(values, dtype), which makes one on the device, and gives(dtype, values, result), which checks one.
function support.arrays_on(device)
  local function array(values, dtype)
    return cu.array(values, { dtype = dtype, device = device })
  end
  local function gives(dtype, values, result)
    assert.same({ dtype, values, device }, { result.dtype, result:totable(), result.device })
  end
  return array, gives
end

-- 90 for sm_90.
function support.gpu_arch()
  return tonumber(cu.info().gpus[1].arch:match("%d+"))
end

-- The algorithms of the products in a call, in order. Other work leaves no entry.
function support.algorithms_in(fn)
  local names = {}
  for _, event in ipairs((require("luacuda.core").trace(fn))) do
    names[#names + 1] = event.algorithm
  end
  return names
end

-- The other builds' files have a letter before the version.
function support.has_serial_openblas()
  cu.info() -- which loads it
  return support.read_file("/proc/self/maps"):find("libopenblas%-r") ~= nil
end

function support.live_bytes(device)
  collectgarbage()
  collectgarbage()
  return cu.memory(device).live
end

function support.quote(text)
  return "'" .. text:gsub("'", [['\'']]) .. "'"
end

-- Returns the command's output, errors included, and whether it succeeded.
function support.shell(command)
  local pipe = assert(io.popen("{ " .. command .. "\n} 2>&1"))
  local output = pipe:read("a")
  return output, pipe:close() == true
end

support.lua = arg and arg[-1] -- a hosted state has none

-- Runs Lua source in a new process, where `cu` is a local.
function support.run_lua(source, environment)
  local code = support.quote("local cu = require 'luacuda' " .. source)
  return support.shell(("%s %s -e %s"):format(environment or "", support.lua, code))
end

-- A new folder, removed when its <close> variable goes out of scope.
function support.folder()
  local path = support.shell("unset LD_PRELOAD; mktemp -d"):gsub("\n", "")
  return setmetatable({ path = path }, {
    __close = function()
      support.shell("unset LD_PRELOAD; rm -rf " .. support.quote(path))
    end,
  })
end

function support.write_file(path, bytes)
  local file <close> = assert(io.open(path, "wb"))
  assert(file:write(bytes))
end

function support.read_file(path)
  local file <close> = assert(io.open(path, "rb"))
  return file:read("a")
end

return support

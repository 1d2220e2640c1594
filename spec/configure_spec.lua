-- What .tools/configure says of the toolkits and the Lua that it is shown.
local support = require("spec.support")

local CLEAN = "unset LD_PRELOAD CUDA CUDA_HOME CUDA_PATH CONDA_PREFIX LUA_INCDIR; "

local function configure(variables)
  return support.shell(("%s LUA=%s %s sh .tools/configure"):format(CLEAN, support.lua, variables))
end

local function refuses(variables, ...)
  local output, ok = configure(variables)
  assert.is_false(ok, output)
  for _, fragment in ipairs({ ... }) do
    assert.matches(fragment, output, 1, true)
  end
end

-- A folder with just enough of a toolkit's headers, less the one named.
local function toolkit(version, without)
  local folder = support.folder()
  support.shell(CLEAN .. "mkdir " .. folder.path .. "/include")
  local headers = { ["cuda.h"] = ("#define CUDA_VERSION %d\n"):format(version), ["nvrtc.h"] = "", ["cublas_v2.h"] = "" }
  for name, text in pairs(headers) do
    if name ~= without then
      support.write_file(folder.path .. "/include/" .. name, text)
    end
  end
  return folder
end

-- Sets CC to a compiler that takes no toolkit's headers, which hides any that this machine has.
local function blind_compiler(folder)
  support.write_file(folder.path .. "/cc",
    '#!/bin/sh\ncase "$*" in *-I*/include\\ -fsyntax-only*) exit 1;; esac\nexec cc "$@"\n')
  support.shell(CLEAN .. "chmod +x " .. folder.path .. "/cc")
  return ("CC=%s/cc"):format(folder.path)
end

describe("configuring #build", function()
  it("takes the toolkit in CUDA_HOME", function()
    local home <close> = toolkit(12000)
    assert.matches("\nCUDA_INCLUDE_DIR := " .. home.path .. "/include\n", configure("CUDA_HOME=" .. home.path), 1, true)
  end)

  it("names a CUDA_HOME that is too old, and takes no other in its place", function()
    local home <close> = toolkit(11050)
    local other <close> = toolkit(13000)
    refuses(("CUDA_HOME=%s CUDA_PATH=%s"):format(home.path, other.path),
      "CUDA_HOME=" .. home.path .. " has CUDA Toolkit 11.5, which is too old: 12.0 or later is needed", "CUDA=none")
  end)

  it("says what an unusable CUDA_HOME lacks", function()
    for header, fault in pairs({ ["cuda.h"] = "no CUDA Toolkit", ["nvrtc.h"] = "NVRTC", ["cublas_v2.h"] = "cuBLAS" }) do
      local home <close> = toolkit(12040, header)
      refuses("CUDA_HOME=" .. home.path, "CUDA_HOME=" .. home.path, fault, header)
    end
    local home <close> = toolkit(12040)
    refuses(blind_compiler(home) .. " CUDA_HOME=" .. home.path, "do not compile with " .. home.path .. "/cc")
  end)

  it("ignores CUDA_HOME when CUDA is none", function()
    local output, ok = configure("CUDA=none CUDA_HOME=/no/such/folder")
    assert.is_true(ok, output)
    assert.matches("\nCUDA_INCLUDE_DIR := \n", output)
  end)

  it("names an old toolkit that it finds by itself, and builds for the CPU unless CUDA is required", function()
    local old <close> = toolkit(11080)
    local variables = blind_compiler(old) .. " CUDA_PATH=" .. old.path
    local fault = old.path .. " has CUDA Toolkit 11.8, which is too old: 12.0 or later is needed"
    local output, ok = configure(variables)
    assert.is_true(ok, output)
    assert.matches(fault .. ". Building for the CPU alone", output, 1, true)
    assert.matches("\nCUDA_INCLUDE_DIR := \n", output)
    refuses(variables .. " CUDA=required", "CUDA=required, but " .. fault)
  end)

  it("refuses to build for the CPU alone when CUDA is required", function()
    local folder <close> = support.folder()
    refuses(blind_compiler(folder) .. " CUDA=required", "CUDA=required, but ")
  end)

  it("refuses a Lua that is missing, too old, or not the headers' own", function()
    local folder <close> = support.folder()
    support.write_file(folder.path .. "/lua", "#!/bin/sh\nprintf 5.3\n")
    support.write_file(folder.path .. "/lua.h", "#define LUA_VERSION_NUM 503\n")
    support.shell(CLEAN .. "chmod +x " .. folder.path .. "/lua")
    refuses("LUA=/no/such/lua", "LUA=/no/such/lua was not found")
    refuses("LUA=" .. folder.path .. "/lua", "is Lua 5.3, and 5.4 or 5.5 is needed")
    refuses("LUA_INCDIR=" .. folder.path, "does not have " .. _VERSION .. "'s headers")
  end)
end)

--- From a kernel's IR to its source: the passes in order, and the choice of a back end.
local blocks = require("luacuda.jit.passes.blocks")
local checks_first = require("luacuda.jit.passes.checks_first")
local core = require("luacuda.core")
local cpu = require("luacuda.jit.back.cpu")
local cpu_blocks = require("luacuda.jit.back.cpu_blocks")
local cuda = require("luacuda.jit.back.cuda")
local dead_code = require("luacuda.jit.passes.dead_code")
local find_usage = require("luacuda.jit.passes.usage")
local float_indexes = require("luacuda.jit.passes.float_indexes")
local flow = require("luacuda.jit.ir.flow")
local lane_costs = require("luacuda.jit.passes.lane_costs")
local lanes = require("luacuda.jit.back.lanes")
local loop_checks = require("luacuda.jit.passes.loop_checks")
local narrow = require("luacuda.jit.passes.narrow")
local ranges = require("luacuda.jit.passes.ranges")
local simplify = require("luacuda.jit.passes.simplify")
local sizes = require("luacuda.jit.passes.sizes")
local varying = require("luacuda.jit.passes.varying")

local compiler = {}

---@class luacuda.Level
---@field bytes integer in a vector
---@field gathers boolean?
---@field flags string[] for the C compiler, which starts from AVX2 and FMA where the CPU has them

---@type table<string, luacuda.Level>
local LEVELS = {
  avx512 = { bytes = 64, gathers = true, flags = { "-mavx512f", "-mavx512dq", "-mavx512bw", "-mavx512vl" } },
  avx2 = { bytes = 32, gathers = true, flags = {} },
  portable = { bytes = 16, flags = {} },
}

---@class luacuda.Translation
---@field program luacuda.Program
---@field usage luacuda.Usage
---@field source string
---@field flags string[]
---@field lanes integer? on the CPU
---@field scalar_because string? why it has only one

---@param ir luacuda.Ir
---@param ... fun(ir: luacuda.Ir)
local function run(ir, ...)
  for _, pass in ipairs({ ... }) do
    pass(ir)
  end
end

---@param program luacuda.Program
---@param manner "scalar"|"lanes"|"gpu"
local function optimise(program, manner)
  local ir = program.ir
  flow.analyse(ir)
  dead_code(ir)
  simplify(ir)
  sizes.settle(ir, function(leaf) program:pin(leaf) end)
  run(ir, ranges, simplify, dead_code, ranges, simplify, dead_code)
  if manner ~= "lanes" and program.checked then
    loop_checks(ir)
  end
  run(ir, ranges, simplify, dead_code)
  if manner ~= "scalar" then
    float_indexes(ir)
  end
  run(ir, ranges, blocks.drop_empty, narrow, dead_code)
end

---@param program luacuda.Program
---@param fma boolean
---@return luacuda.Translation
local function for_gpu(program, fma)
  optimise(program, "gpu")
  checks_first(program.ir)
  local usage = find_usage(program.ir)
  local flags = { "--fmad=" .. tostring(fma) }
  return { program = program, usage = usage, source = cuda.source(program, usage), flags = flags }
end

---@param fma boolean?
---@param ... string
---@return string[]
local function cpu_flags(fma, ...)
  local flags = { "-ffp-contract=" .. (fma and "fast" or "off"), "-fno-trapping-math", "-pipe", ... }
  local level, best = core.vector_level()
  flags[#flags + 1] = level == "portable" and best ~= level and "-mno-sse3" or nil
  return flags
end

--- Nil and the reason if lanes will not do.
---@param program luacuda.Program
---@param options luacuda.JitOptions
---@param level luacuda.Level
---@return luacuda.Translation?
---@return string?
local function in_lanes(program, options, level)
  local ir = program.ir
  optimise(program, "lanes")
  local usage = find_usage(ir)
  local obstacle = lane_costs.obstacle(ir, usage, options.lanes)
  if obstacle then
    return nil, obstacle
  end
  varying(ir, math.max(program.form.rank, 1) - 1)
  local width = level.bytes // lane_costs.widest(ir)
  local drawback = lane_costs.drawback(ir, width, not level.gathers, options.lanes)
  if drawback then
    return nil, drawback
  end
  local flags = cpu_flags(options.fma, "-O2", "-fwrapv", "-fopenmp-simd", "-fno-tree-slp-vectorize",
    table.unpack(level.flags))
  return { program = program, usage = usage, source = lanes(program, usage, level, width), flags = flags,
    lanes = 2 * width }
end

---@param make fun(): luacuda.Program
---@param program luacuda.Program
---@param options luacuda.JitOptions
---@return luacuda.Translation
local function for_cpu(make, program, options)
  local level, best = core.vector_level()
  local form, fma = program.form, options.fma
  local reason = form.block and "it has blocks" or options.lanes == false and "lanes = false"
    or form.is_short and not options.lanes and "its rows are short, or its indexes few" or nil
  if not reason then
    local translation
    translation, reason = in_lanes(program, options, LEVELS[level])
    if translation then
      return translation
    end
    program = make()
  end
  optimise(program, "scalar")
  local usage = find_usage(program.ir)
  local source = (form.block and cpu_blocks or cpu.scalar)(program, usage, LEVELS[level].bytes)
  -- Given FMA, GCC 12 fuses a difference beside a sum whatever -ffp-contract says.
  local flags = cpu_flags(fma, not fma and best ~= "portable" and "-mno-fma" or "-O3")
  return { program = program, usage = usage, source = source, flags = flags, lanes = 1, scalar_because = reason }
end

--- `make` gives the kernel's IR, afresh at each call.
---@param make fun(): luacuda.Program
---@param options luacuda.JitOptions
---@return luacuda.Translation
function compiler.translate(make, options)
  local program = make()
  program:check_words()
  return program.device == "cpu" and for_cpu(make, program, options) or for_gpu(program, options.fma == true)
end

--- The source with the support's headers written into it, which the C compiler cannot find on disk.
---@param source string
---@return string
function compiler.with_headers(source)
  local included = {}
  local function expand(text)
    return (text:gsub('#include "([^"]+)"', function(path)
      local is_new = not included[path]
      included[path] = true
      return is_new and expand(core.embedded_header(path)) or ""
    end))
  end
  return expand(source)
end

return compiler

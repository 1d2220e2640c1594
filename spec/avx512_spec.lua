-- Kernels for AVX-512 name its instructions themselves. This holds them to the C compiler on CPUs that cannot run them.
local core = require("luacuda.core")
local cu = require("luacuda")
local support = require("spec.support")

local COMPILER = os.getenv("LUACUDA_CC") or "cc"
local OPTIONS = "-O2 -fwrapv -fopenmp-simd -mavx512f -mavx512dq -mavx512bw -mavx512vl"

-- The assembly of a kernel's source for that level, which has also been through the assembler.
local function assembly_of(kernel, ...)
  local vector_level = core.vector_level
  core.vector_level = function() return "avx512", "avx512" end
  local ok, source = pcall(kernel.source, kernel, ...)
  core.vector_level = vector_level
  assert.is_true(ok, source)
  local folder <close> = support.folder()
  local stem = folder.path .. "/kernel"
  support.write_file(stem .. ".c", source)
  local steps = ("unset LD_PRELOAD; $CC %s -Icsrc -S -o $STEM.s $STEM.c && $CC -c -o $STEM.o $STEM.s"):format(OPTIONS)
  local output, compiled = support.shell(("CC=%s STEM=%s; %s"):format(support.quote(COMPILER), stem, steps))
  assert.is_true(compiled, output)
  return support.read_file(stem .. ".s")
end

local function assert_has(assembly, ...)
  for _, instruction in ipairs({ ... }) do
    assert.is_truthy(assembly:find(instruction, 1, true), "there is no " .. instruction)
  end
end

local function zeros(dtype)
  return cu.zeros(1000, { dtype = dtype })
end

describe("a kernel for AVX-512 #build", function()
  local on_x86 = support.shell("unset LD_PRELOAD; " .. COMPILER .. " -dumpmachine"):find("^x86_64") and it or pending

  on_x86("compiles with narrow lanes, gathers and masks", function()
    local kernel = cu.jit(function(floats, bytes, shorts, places)
      local i = cu.index()
      local x = floats[places[i]]
      if x < floats[i] then
        floats[i], bytes[i], shorts[i] = math.sqrt(x), shorts[i], bytes[i]
      end
    end, { lanes = true })
    local assembly = assembly_of(kernel, zeros("float32"), zeros("int8"), zeros("uint16"), zeros("int32"))
    assert_has(assembly, "zmm", "vpgather", "vsqrtps", "vpmovsxbd", "vpmovzxwd", "vpmovdb", "vpmovdw")
  end)

  on_x86("compiles with wide lanes, loops that part, rounding and random numbers", function()
    local kernel = cu.jit(function(floats, integers)
      local i = cu.index()
      local x, n = floats[integers[i]], integers[i]
      while x < 100 and n > 0 do
        x, n = x + math.exp(math.random()), n - 1
      end
      floats[i], integers[i] = x // 3, n
    end, { lanes = true })
    local assembly = assembly_of(kernel, zeros("float64"), zeros("int64"))
    assert_has(assembly, "zmm", "vpgatherqq", "vblendmpd", "vpblendmq", "vrndscalepd", "vpmuludq")
  end)
end)

--- Writes a kernel as CUDA.
local c_text = require("luacuda.jit.back.c_text")
local scalar = require("luacuda.jit.back.scalar")

local cuda = { THREADS = 256 } -- in a block of an index space: LC_BLOCK in kernels/arguments.h

local KERNEL = [[
#include <kernels/jit.cuh>
$includes$atomics
extern "C" __global__ void __launch_bounds__($threads) lua_kernel(const lc_parameters<$words> given) {
$start$leaves    lc_failure failure;
$declarations$body
failed:
    lc_raise(given.launch.fault, failure.text, failure.position, failure.extent);
done:;
}
]]

local BY_INDEX = [[
    const $P place = ($P)blockIdx.x * LC_BLOCK + threadIdx.x;
    if (place >= ($P)given.launch.count) return;
    $P at[$rank];
    lc_locate(at, given.launch, place);
]]

local RANDOM = "    lc_thread_random stream = lc_start_random(&given.launch, %s), *const random = &stream;\n"

---@param form luacuda.Form
---@return integer
function cuda.threads_in_block(form)
  local block = form.block
  return block and block[1] * block[2] * block[3] or cuda.THREADS
end

---@param threads integer in a block
---@return luacuda.Target
local function target_for(threads)
  local target = {}

  function target.is_own(base)
    local is_chosen = base.op ~= "word" and base.op ~= "allocate"
    return is_chosen and ("__isLocal(%s)"):format(c_text.name(base)) or tostring(base.space == "private")
  end

  function target.allocate(node)
    local declaration, address = scalar.local_array(node)
    return (node.space == "shared" and "__shared__ __align__(16) " or "") .. declaration, address
  end

  function target.wait(node)
    return node.op == "barrier" and "__syncthreads();"
      or ("%s = lc_block_reduce<%d, lc_block_%s>(%s);"):format(c_text.name(node), threads, node.detail,
        c_text.name(node[1]))
  end

  return target
end

---@param program luacuda.Program
---@param usage luacuda.Usage
---@return string
function cuda.source(program, usage)
  local ir, form = program.ir, program.form
  local threads, place_type = cuda.threads_in_block(form), form.is_huge and "int64_t" or "uint32_t"
  local start = c_text.fill(BY_INDEX, {}, { P = place_type, rank = math.max(form.rank, 1) })
  local random = usage.counts.random and RANDOM:format(form.block and "lc_place_in_grid()" or "place") or ""
  local declarations, body = scalar.body(ir, target_for(threads))
  return c_text.fill(KERNEL, {}, {
    includes = (usage.counts.map or usage.counts.complex_map) and '#include <kernels/jit_maps.cuh>\n' or "",
    atomics = c_text.atomics(ir),
    threads = threads,
    words = math.max(program.words, 1),
    start = (form.block and "" or start) .. random,
    leaves = c_text.leaves(ir, "word", "given.words[$1]") .. c_text.leaves(ir, "extent", "given.launch.extents[$1]")
      .. c_text.leaves(ir, "position", "at[$1]") .. c_text.leaves(ir, "thread", "threadIdx.$axis")
      .. c_text.leaves(ir, "block", "blockIdx.$axis"),
    declarations = declarations,
    body = body,
  })
end

return cuda

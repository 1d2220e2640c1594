--- Writes a kernel with blocks as C. A thread is a function that returns at each barrier and is called again to go
--- on; csrc/ops/jit/support/blocks.h loops over the block's threads, from one barrier to the next.
local c_text = require("luacuda.jit.back.c_text")
local cpu = require("luacuda.jit.back.cpu")
local flow = require("luacuda.jit.ir.flow")
local ops = require("luacuda.jit.ir.ops")
local scalar = require("luacuda.jit.back.scalar")
local sizes = require("luacuda.jit.passes.sizes")

local name = c_text.name

local THREAD = [[
$head
static const lc_stop *lc_stop_numbered(int number) {
    static const lc_stop stops[] = {{0}$stops};
    return &stops[number];
}

LC_INLINE int lc_advance(const lc_launch_head *launch, lc_worker *worker, lc_block *block, const int thread[3],
                         lc_frame *frame, int from) {
$inputs$places    lc_thread_random *const random = &frame->random;
    lc_failure failure;
$declarations    switch (from) {$resumes }
$body
failed:
    lc_raise(&worker->fault, failure);
    return LC_THREAD_FAILED;
done:
    return LC_THREAD_ENDED;
}
]]

--- The values that are used beyond the stretch of code that makes them, which ends at a wait or with its block.
---@param ir luacuda.Ir
---@return luacuda.Node[] values
---@return table<luacuda.Node, integer> stretches numbered in order, by node
local function find_lasting(ir)
  local stretches, last_of, lasts, count = {}, {}, {}, 0
  for _, block in ipairs(ir.blocks) do
    count = count + 1
    for _, nodes in ipairs({ block.phis, block.nodes }) do
      for _, node in ipairs(nodes) do
        count = count + (ops[node.op].waits and 1 or 0)
        stretches[node] = count
      end
    end
    last_of[block] = count
  end
  local function use(node, stretch)
    lasts[node] = lasts[node] or stretches[node] ~= stretch
  end
  ir:each(function(node)
    for place, operand in ipairs(node) do
      local before_wait = ops[node.op].waits and 1 or 0
      use(operand, node.op == "phi" and last_of[node.block.sources[place]] or stretches[node] - before_wait)
    end
  end)
  for _, block in ipairs(ir.blocks) do
    use(block.condition or block, last_of[block])
  end
  return ir:find(function(node) return lasts[node] end), stretches
end

--- Saves what outlives a wait, returns, and picks up again.
---@param wait luacuda.Node
---@param number integer
---@param lasting luacuda.Node[]
---@param stretches table<luacuda.Node, integer>
---@return string
local function wait_text(wait, number, lasting, stretches)
  local saves, loads = {}, {}
  for slot, node in ipairs(lasting) do
    if flow.dominates(node.block, wait.block) and stretches[node] < stretches[wait] then
      local saved = ("frame->saved[%d].%s_value"):format(slot - 1, node.type)
      saves[#saves + 1] = ("%s = %s;"):format(saved, name(node))
      loads[#loads + 1] = ("%s = %s;"):format(name(node), saved)
    end
  end
  if wait.op == "reduce" then
    saves[#saves + 1] = ("block->offered[frame - block->frames].%s_value = %s;"):format(wait.type, name(wait[1]))
    loads[#loads + 1] = ("%s = block->reduced.%s_value;"):format(name(wait), wait.type)
  end
  return ("%s\n    return %d;\nresume%d:;\n    %s"):format(table.concat(saves, " "), number, number,
    table.concat(loads, " "))
end

---@param program luacuda.Program
---@param usage luacuda.Usage
---@param vector_bytes integer
---@return string
return function(program, usage, vector_bytes)
  local ir, block = program.ir, program.form.block --[[@as integer[] ]]
  local lasting, stretches = find_lasting(ir)
  local stops, resumes, addresses, taken = {}, {}, {}, { shared = 0, private = 0 }
  for _, node in ipairs(ir:find(function(candidate) return candidate.op == "allocate" end)) do
    addresses[node] = ("%s + %d"):format(node.space == "shared" and "block->shared" or "frame->own", taken[node.space])
    taken[node.space] = taken[node.space] + sizes.bytes_of(node)
  end
  local target = { is_own = cpu.is_own }

  function target.allocate(node)
    return nil, addresses[node]
  end

  function target.wait(node)
    local number = #stops + 1
    local problem = c_text.quoted(node.site .. ": not all threads reach this barrier; k:interpret names them")
    local combine = node.op == "reduce" and ("lc_block_%s_%s"):format(node.detail, node.type) or "0"
    stops[number] = (",\n        {%s, %s}"):format(problem, combine)
    resumes[number] = (" case %d: goto resume%d;"):format(number, number)
    return wait_text(node, number, lasting, stretches)
  end

  local declarations, body = scalar.body(ir, target)
  local settings = { VECTOR_BYTES = vector_bytes, THREADS_X = block[1], THREADS_Y = block[2], THREADS_Z = block[3],
    SHARED_BYTES = usage.shared, PRIVATE_BYTES = usage.private_bytes, SAVED = stops[1] and #lasting or 0 }
  return c_text.fill(THREAD, {}, {
    head = cpu.head(ir, usage, settings, "blocks"),
    stops = table.concat(stops),
    inputs = cpu.inputs(ir),
    places = c_text.leaves(ir, "thread", "thread[$1]") .. c_text.leaves(ir, "block", "block->at[$1]"),
    declarations = declarations,
    resumes = table.concat(resumes),
    body = body,
  })
end

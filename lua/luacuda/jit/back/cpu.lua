--- Writes a kernel as C for an index space: a loop over a run of indexes, one at a time or in lanes.
local c_text = require("luacuda.jit.back.c_text")
local scalar = require("luacuda.jit.back.scalar")

local cpu = {}

local ENTRY = [[
$head
void lc_run(const lc_launch_head *launch, lc_worker *worker, int64_t begin, int64_t end) {
$inputs    lc_failure failure = {0};
    int64_t at[$rank];
    lc_locate(at, launch->extents, $rank, begin);
    for (int64_t row = begin; row < end; row = lc_next_row(at, launch->extents, $rank, row)) {
    const int64_t stop = lc_row_end(at, launch->extents, $rank, row, end);
    for (int64_t place = row; place < stop; place += $lanes) {
$positions$body
    }
    }
    return;
failed:
    lc_raise(&worker->fault, failure);
}
]]

local ONE_AT_A_TIME = [[
    lc_thread_random stream = lc_start_random(launch, place), *const random = &stream;
$1$2
done:;]]

--- Whether no other thread can reach an array: its own, or the copy of one that it only adds to.
---@param base luacuda.Node
---@return string
function cpu.is_own(base)
  return base.op == "word" and ("owns >> %d & 1"):format(base.detail) or tostring(base.op == "allocate")
end

--- What a source starts with.
---@param ir luacuda.Ir
---@param usage luacuda.Usage
---@param settings table<string, integer> macros for the headers
---@param ... string the headers that it needs beyond the usual
---@return string
function cpu.head(ir, usage, settings, ...)
  local lines = {}
  for _, macro in ipairs({ "VECTOR_BYTES", "WIDTH", "THREADS_X", "THREADS_Y", "THREADS_Z", "SHARED_BYTES",
    "PRIVATE_BYTES", "SAVED" }) do
    lines[#lines + 1] = settings[macro] and ("#define LC_%s %d\n"):format(macro, settings[macro])
  end
  for _, header in ipairs({ (usage.counts.map or usage.counts.complex_map) and "maps" or "cpu", ... }) do
    lines[#lines + 1] = ('#include "ops/jit/support/%s.h"\n'):format(header)
  end
  return table.concat(lines) .. c_text.atomics(ir)
end

--- Declares what is the same for every index.
---@param ir luacuda.Ir
---@return string
function cpu.inputs(ir)
  return c_text.leaves(ir, "word", "worker->words[$1]") .. c_text.leaves(ir, "extent", "launch->extents[$1]")
    .. "    const uint64_t owns = worker->owns;\n"
end

--- Puts a body in the loop.
---@param program luacuda.Program
---@param head string
---@param lanes integer how many indexes the body does
---@param body string
---@return string
function cpu.entry(program, head, lanes, body)
  local rank = math.max(program.form.rank, 1)
  local positions = c_text.leaves(program.ir, "position", ("(at[$1] + ($1 == %d ? place - row : 0))"):format(rank - 1))
  return c_text.fill(ENTRY, {}, { head = head, inputs = cpu.inputs(program.ir), rank = rank, lanes = lanes,
    positions = positions, body = body })
end

---@param program luacuda.Program
---@param usage luacuda.Usage
---@param vector_bytes integer
---@return string
function cpu.scalar(program, usage, vector_bytes)
  local ir = program.ir
  local body = c_text.fill(ONE_AT_A_TIME, { scalar.body(ir, { is_own = cpu.is_own, allocate = scalar.local_array }) })
  return cpu.entry(program, cpu.head(ir, usage, { VECTOR_BYTES = vector_bytes }), 1, body)
end

return cpu

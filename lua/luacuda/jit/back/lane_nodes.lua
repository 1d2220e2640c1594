--- Writes the nodes of a kernel that runs in lanes. A value that differs between lanes is two vectors, "a" and "b",
--- whose chains of dependent instructions overlap. One with a step is a scalar: its first lane.
--- What these call is in csrc/ops/jit/support/lanes.h.
local c_text = require("luacuda.jit.back.c_text")
local cpu = require("luacuda.jit.back.cpu")
local dtypes = require("luacuda.jit.ir.dtypes")
local ops = require("luacuda.jit.ir.ops")
local scalar = require("luacuda.jit.back.scalar")

local name, fill = c_text.name, c_text.fill

--- Where a node is written.
---@class luacuda.LanePlace
---@field mask string the active lanes' variable, less its half's letter
---@field skip string the label for when a failure has left none
---@field can_gather boolean
---@field is_full boolean? every lane is active

local lane_nodes = {}

local HALVES = { "a", "b" }
local FIRST_LANE = { a = "0", b = "LC_WIDTH" }
lane_nodes.HALVES = HALVES

---@type luacuda.Target
lane_nodes.TARGET = {
  is_own = cpu.is_own,
  allocate = function(node)
    local array = "space" .. node.id
    return ("%s %s[%d * LC_LANES];"):format(dtypes[node.detail].c, array, node.size), "(char *)" .. array
  end,
}

--- One half of a node's lanes.
---@param node luacuda.Node
---@param half string
---@return string
local function vector(node, half)
  if node.step == false then
    return name(node) .. half
  elseif node.step ~= 0 then
    return ("LC_STEPPING(%s, %s, %d, %s)"):format(node.type, name(node), node.step, FIRST_LANE[half])
  end
  return node.type == "bool" and ("lc_mask_of(%s)"):format(name(node))
    or ("LC_SPLAT(%s, %s)"):format(node.type, name(node))
end

lane_nodes.vector = vector

---@param node luacuda.Node
---@param half string
---@return string[]
local function vectors(node, half)
  local texts = {}
  for i, operand in ipairs(node) do
    texts[i] = operand.type == "ptr" and name(operand) or vector(operand, half)
  end
  return texts
end

--- The statement for each half.
---@param write fun(half: string): string
---@return string
local function both(write)
  return write("a") .. "\n    " .. write("b")
end

lane_nodes.both = both

--- $T is the result's type and $S the first operand's, as the headers spell them.
local TEMPLATES = {
  add = "$1 + $2",
  sub = "$1 - $2",
  mul = "$1 * $2",
  div = "$1 / $2",
  neg = "-$1",
  offset = "$1 + $2 * $3",
  band = "$1 & $2",
  bor = "$1 | $2",
  bxor = "$1 ^ $2",
  shl = "$1 << $2",
  sar = "$1 >> $2",
  shr = "lc_shr_$T($1, $2)",
  select = "lc_select_$T($1, $2, $3)",
  keep = "lc_select_$T($mask, $1, $self)",
  imaginary = "$1_imaginary",
  random = "lc_random_lanes_below(&random$half, $1, $mask)",
}
for _, op in ipairs({ "eq", "ne", "lt", "le", "ult", "min", "max" }) do
  TEMPLATES[op] = ("lc_%s_$S($1, $2)"):format(op)
end
for _, op in ipairs({ "abs", "sqrt", "floor", "ceil", "trunc", "rint" }) do
  TEMPLATES[op] = ("lc_%s_$S($1)"):format(op)
end

local DIVISIONS = {
  quotient = "$quotient",
  remainder = "$1 - $quotient * $2",
  idiv = "lc_floored_$T($1, $2, $quotient)",
  mod = "$1 - lc_floored_$T($1, $2, $quotient) * $2",
}

--- Nil if it must go lane by lane.
---@param node luacuda.Node
---@return string?
local function template_of(node)
  if node.op == "convert" then
    return node[1].type == "bool" and "lc_select_$T($1, LC_SPLAT($T, 1), LC_SPLAT($T, 0))" or "LC_CONVERT($T, $1)"
  elseif node.op == "random" and node[1].value == 0 then
    return "(lc_i64)lc_next_lanes(&random$half, $mask)"
  elseif DIVISIONS[node.op] then
    local quotient = node[2].value and "($1 / $2)" or node.type == "i32" and "lc_quotient_i32($1, $2)"
    return quotient and fill(DIVISIONS[node.op], {}, { quotient = quotient }) or nil
  end
  return TEMPLATES[node.op]
end

--- An access's offsets. Each element of a private array has a place for every lane.
---@param node luacuda.Node
---@param half string
---@return string
local function offsets_of(node, half)
  local offsets = vector(node[2], half)
  return node[1].space == "private" and ("LC_INTERLEAVED(%s, %s, %s)"):format(node[2].type, offsets, FIRST_LANE[half])
    or offsets
end

--- The scalar statement, for each lane in turn.
---@param node luacuda.Node
---@param half string
---@param loop string
---@return string
local function lane_by_lane(node, half, loop)
  local parts, operands = { "{" }, {}
  for i, operand in ipairs(node) do
    local is_offset = i == 2 and node[1].type == "ptr"
    operands[i] = name(operand)
    if operand.step ~= 0 or is_offset and node[1].space then
      local lanes = is_offset and offsets_of(node, half) or vector(operand, half)
      parts[#parts + 1] = ("LC_SPREAD(%s, in%d, %s);"):format(operand.type, i, lanes)
      operands[i] = ("in%d.at[lane]"):format(i)
    end
  end
  local work = c_text.expression(node, operands, node.op == "atomic" and cpu.is_own(node[1]) or nil)
  if node.type == "none" then
    return ("%s %s %s; }"):format(table.concat(parts, " "), loop, work)
  end
  return ("%s LC_SPREAD(%s, out, (lc_%s){0}); %s out.at[lane] = %s; %s%s = out.all; }"):format(table.concat(parts, " "),
    node.type, node.type, loop, work, name(node), half)
end

--- The address of a half's first element, if its elements lie side by side.
---@param node luacuda.Node
---@param half string
---@return string?
local function run_start(node, half)
  local is_private = node[1].space == "private"
  if node[2].step ~= (is_private and 0 or 1) then
    return nil
  end
  return ("(%s *)%s + %s%s + %s"):format(dtypes[node.detail].c, name(node[1]), name(node[2]),
    is_private and " * LC_LANES" or "", FIRST_LANE[half])
end

---@type table<string, fun(node: luacuda.Node, place: luacuda.LanePlace, half: string): string?>
local BY_HALF = {}

function BY_HALF.load(node, place, half)
  local element, start, mask = dtypes[node.detail], run_start(node, half), place.mask .. half
  local loaded = start and ("lc_load_%s(%s, %s)"):format(element.c, start, mask)
  if start and place.is_full and element.bytes >= 4 then
    loaded = ("lc_load_all_%s(%s)"):format(element.c, start)
  end
  if not start and place.can_gather and element.bytes >= 4 then
    loaded = ("lc_gather_%s_%s((%s *)%s, %s, %s)"):format(element.c, node[2].type, element.c, name(node[1]),
      offsets_of(node, half), mask)
  end
  return loaded and ("%s%s = LC_CONVERT(%s, %s);"):format(name(node), half, node.type, loaded)
end

function BY_HALF.store(node, place, half)
  local element, start, values = dtypes[node.detail], run_start(node, half), vector(node[3], half)
  if start and place.is_full and element.bytes >= 4 then
    return ("lc_store_all_%s(%s, %s);"):format(element.c, start, values)
  end
  return start and ("lc_store_%s(%s, %s, %s%s);"):format(element.c, start, values, place.mask, half)
end

function BY_HALF.clear(node, place, half)
  local allocation = node[1]
  local element = dtypes[allocation.detail]
  local stored = element.type == "i64" and element.bytes < 8 and "i32" or element.type
  return ("LC_CLEAR_LANES(%s, %s, %s, %d, %s, %s%s);"):format(element.c, stored, name(allocation), allocation.size,
    FIRST_LANE[half], place.mask, half)
end

function BY_HALF.from_half(node, _, half)
  return lane_by_lane(node, half, "LC_EVERY_LANE")
end

BY_HALF.to_half = BY_HALF.from_half

---@param node luacuda.Node
---@param place luacuda.LanePlace
---@param half string
---@return string
local function half_statement(node, place, half)
  local special, template = BY_HALF[node.op] and BY_HALF[node.op](node, place, half), template_of(node)
  if special or not template then
    return special or lane_by_lane(node, half, ("LC_EACH_LANE(%s%s)"):format(place.mask, half))
  end
  local own = name(node) .. half
  local named = { T = node.type, S = node[1].type, mask = place.mask .. half, self = own, half = half }
  return ("%s = %s;"):format(own, fill(template, vectors(node, half), named))
end

--- A scalar operand's value in the lane that has failed.
---@param node luacuda.Node
---@return string
local function in_failed_lane(node)
  if node.step == false then
    return ("LC_AT_LANE(%sa, %sb)"):format(name(node), name(node))
  end
  return node.step == 0 and name(node) or ("%s + (int64_t)%d * lane"):format(name(node), node.step)
end

--- The bits of the active lanes that fail a check.
---@param node luacuda.Node
---@param mask string
---@return string rough_test which holds if any does
---@return string bits
function lane_nodes.failing_lanes(node, mask)
  local active, operands = ("lc_both(%sa, %sb)"):format(mask, mask), c_text.operands(node)
  if node.step == 0 then
    return ("!(%s)"):format(scalar.passes(node, operands)), active
  elseif node.op == "index" and node[1].step == 1 and node[2].step == 0 then
    return fill("!lc_all_within($1, $2)", operands), fill("$active & ~lc_within($1, $2)", operands, { active = active })
  end
  local failing = {}
  for i, half in ipairs(HALVES) do
    local passing = fill(node.op == "index" and "lc_ult_$S($1, $2)" or "$1", vectors(node, half), { S = node[1].type })
    failing[i] = ("(%s%s & ~%s)"):format(mask, half, passing)
  end
  return fill("lc_any($1 | $2)", failing), fill("lc_both($1, $2)", failing)
end

---@type table<string, fun(node: luacuda.Node, place: luacuda.LanePlace): string>
local WHOLE = {}

function WHOLE.index(node, place)
  local rough_test, bits = lane_nodes.failing_lanes(node, place.mask)
  local operands = {}
  for i, operand in ipairs(node) do
    operands[i] = in_failed_lane(operand)
  end
  local failure = c_text.failure(node, operands)
  if node.step == 0 and not node.block.masked then
    return ("LC_CHECK(!%s, %s);"):format(rough_test, failure)
  end
  return ("LC_CHECK_LANES(%s, %s, %s, %s, %s);"):format(rough_test, bits, failure, place.mask, place.skip)
end

WHOLE.far_index, WHOLE.require = WHOLE.index, WHOLE.index

function WHOLE.map(node, place)
  local last = node[#node]
  return ("LC_MAP_LANES(%s, %s, %s, %s, %s, %s, %s, %s);"):format(node.type, node.detail, name(node), place.mask,
    vector(node[1], "a"), vector(node[1], "b"), vector(last, "a"), vector(last, "b"))
end

function WHOLE.complex_map(node)
  local parts = {}
  for _, operand in ipairs({ node[1], node[2], node[#node - 1], node[#node] }) do
    parts[#parts + 1] = vector(operand, "a") .. ", " .. vector(operand, "b")
  end
  return ("LC_COMPLEX_MAP_LANES(%s, %s, %s, %s, %s);"):format(node.type, node.detail, node.how, name(node),
    table.concat(parts, ", "))
end

--- Whether all lanes can share one scalar statement.
---@param node luacuda.Node
---@return boolean
local function is_scalar(node)
  local is_private = node[1] and node[1].space == "private" and node.op ~= "keep"
  return node.step ~= false and not is_private and not ops[node.op].checks
end

---@param node luacuda.Node
---@param place luacuda.LanePlace
---@return string
function lane_nodes.statement(node, place)
  if is_scalar(node) then
    return scalar.statement(node, lane_nodes.TARGET)
  elseif WHOLE[node.op] then
    return WHOLE[node.op](node, place)
  end
  return both(function(half) return half_statement(node, place, half) end)
end

---@param node luacuda.Node
---@return string?
function lane_nodes.declaration(node)
  if node.step ~= false or node.type == "none" then
    return scalar.declaration(node, lane_nodes.TARGET)
  end
  local suffix = node.op == "phi" and "_next" or node.op == "complex_map" and "_imaginary"
  local names = suffix and "$1a, $1b, $1a$2 = {0}, $1b$2 = {0}" or node.op == "keep" and "$1a = {0}, $1b = {0}"
    or "$1a, $1b"
  return ("lc_%s %s;"):format(node.type, (names:gsub("%$(%d)", { ["1"] = name(node), ["2"] = suffix })))
end

return lane_nodes

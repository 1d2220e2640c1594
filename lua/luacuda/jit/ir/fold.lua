--- Finds something simpler with a node's value. It runs as nodes are made, and again as passes learn more.
local ops = require("luacuda.jit.ir.ops")

---@param x number
---@return number
local function floor(x)
  return x // 1
end

---@param integers fun(a: integer, b: integer): integer
---@param booleans fun(a: boolean, b: boolean): boolean
---@return function
local function bitwise(integers, booleans)
  return function(a, b)
    return (type(a) == "boolean" and booleans or integers)(a, b)
  end
end

local ROWS = {
  POW = function(a, b) return a ^ b end,
  LOG2 = function(a) return math.log(a, 2) end,
}

--- Of constants' values. Nil leaves the node as it is.
---@type table<string, fun(a: any, b: any, node: luacuda.Node): any>
local EVALUATE = {
  add = function(a, b) return a + b end,
  sub = function(a, b) return a - b end,
  mul = function(a, b) return a * b end,
  div = function(a, b) return a / b end,
  idiv = function(a, b) return b ~= 0 and a // b or nil end,
  mod = function(a, b) return b ~= 0 and a % b or nil end,
  eq = function(a, b) return a == b end,
  ne = function(a, b) return a ~= b end,
  lt = function(a, b) return a < b end,
  le = function(a, b) return a <= b end,
  ult = math.ult,
  band = bitwise(function(a, b) return a & b end, function(a, b) return a and b end),
  bor = bitwise(function(a, b) return a | b end, function(a, b) return a or b end),
  bxor = bitwise(function(a, b) return a ~ b end, function(a, b) return a ~= b end),
  shl = function(a, b) return a << b end,
  shr = function(a, b) return a >> b end,
  sar = function(a, b) return a < 0 and ~(~a >> b) or a >> b end,
  min = function(a, b) return math.min(a, b) end,
  max = function(a, b) return math.max(a, b) end,
  neg = function(a) return -a end,
  abs = math.abs,
  sqrt = math.sqrt,
  floor = floor,
  ceil = function(a) return -floor(-a) end,
  map = function(a, b, node) return ROWS[node.detail] and ROWS[node.detail](a, b) end,
}

function EVALUATE.convert(a, _, node)
  if type(a) == "boolean" then
    return a and 1 or 0
  elseif node.type == "i64" then
    return math.tointeger(a < 0 and -floor(-a) or floor(a))
  end
  local rounds_twice = node.type == "f32" and a + 0.0 ~= a
  return not rounds_twice and a or nil
end

---@param value any
---@return integer? exponent if it is a power of two
local function log2(value)
  if math.type(value) ~= "integer" or value <= 0 or value & value - 1 ~= 0 then
    return nil
  end
  return math.floor(math.log(value, 2) + 0.5)
end

--- Each takes the node and its first operands. A constant that commutes comes last.
---@alias luacuda.Rule fun(ir: luacuda.Ir, node: luacuda.Node, a: luacuda.Node, b: luacuda.Node): any
---@type table<string, luacuda.Rule>
local ON_INTEGERS = {}

function ON_INTEGERS.add(ir, _, a, b)
  if b.value and a.op == "add" and a[2].value then
    return ir:op("add", a[1], ir:integer(a[2].value + b.value))
  end
  return b.value == 0 and a
end

function ON_INTEGERS.sub(ir, _, a, b)
  return b.value and ir:op("add", a, ir:integer(-b.value)) or a == b and ir:integer(0)
end

function ON_INTEGERS.mul(_, _, a, b)
  return b.value == 0 and b or b.value == 1 and a
end

function ON_INTEGERS.idiv(ir, _, a, b)
  local bits = log2(b.value)
  return bits and ir:op("sar", a, ir:integer(bits))
end

function ON_INTEGERS.mod(ir, _, a, b)
  return log2(b.value) and ir:op("band", a, ir:integer(b.value - 1))
end

function ON_INTEGERS.offset(ir, node, offset, position)
  if position.value == 0 or node[3].value == 0 then
    return offset
  elseif position.value and node[3].value then
    return ir:op("add", offset, ir:integer(position.value * node[3].value))
  end
  return offset.value == 0 and node[3].value == 1 and position
end

function ON_INTEGERS.index(ir, node, position, extent)
  local safe = node[3]
  if safe and safe.op == "constant" then
    node[3] = nil
    return safe.value and safe
  end
  return position.value and extent.value and math.ult(position.value, extent.value) and ir:boolean(true)
end

function ON_INTEGERS.assume(ir, node, counter)
  local is_counting = counter.op == "phi" and counter ~= node[2] and counter ~= node[3]
  return not is_counting and ir:boolean(true)
end

function ON_INTEGERS.known(ir, node, x, low)
  return x.value and ir:boolean(low.value <= x.value and x.value <= node[3].value)
end

for op, truth in pairs({ eq = true, le = true, ne = false, lt = false, ult = false }) do
  ON_INTEGERS[op] = function(ir, _, a, b) return a == b and ir:boolean(truth) end
end

for _, op in ipairs({ "bor", "bxor", "shl", "shr", "sar" }) do
  ON_INTEGERS[op] = function(_, _, a, b) return b.value == 0 and a end
end

---@type table<string, luacuda.Rule>
local ON_BOOLEANS = {}

function ON_BOOLEANS.band(_, _, a, b)
  return (b.value == true or a == b) and a or b.value == false and b
end

function ON_BOOLEANS.bor(_, _, a, b)
  return (b.value == false or a == b) and a or b.value == true and b
end

function ON_BOOLEANS.bxor(_, _, a, b)
  return b.value == false and a or a.op == "bxor" and a[2] == b and a[1]
end

function ON_BOOLEANS.require(_, _, condition)
  return condition.value == true and condition
end

function ON_BOOLEANS.select(ir, node, condition, if_true)
  local if_false = node[3]
  if condition.op == "constant" or if_true == if_false then
    return condition.value and if_true or if_false
  elseif node.type == "bool" and if_false.value == false then
    return ir:op("band", condition, if_true)
  elseif node.type == "bool" and if_true.value == true then
    return ir:op("bor", condition, if_false)
  end
  return nil
end

local RULES = { i64 = ON_INTEGERS, bool = ON_BOOLEANS }

---@param node luacuda.Node
---@return any value nil unless its operands settle it
local function evaluate(node)
  for _, operand in ipairs(node) do
    if operand.op ~= "constant" then
      return nil
    end
  end
  local operation = EVALUATE[node.op]
  return operation and operation(node[1].value, node[2] and node[2].value, node)
end

--- A check that cannot fail folds to true.
---@param ir luacuda.Ir
---@param node luacuda.Node
---@return luacuda.Node?
return function(ir, node)
  if not node[1] then
    return nil
  elseif node.op == "convert" and node[1].type == node.type then
    return node[1]
  end
  local value = evaluate(node)
  if value ~= nil then
    return ir:constant(node.type, value)
  end
  if ops[node.op].commutes and node[1].op == "constant" then
    node[1], node[2] = node[2], node[1]
  end
  local rules = RULES[node[1].type]
  local rule = rules and rules[node.op]
  return rule and rule(ir, node, node[1], node[2]) or nil
end

--- Names, literals and expressions for one index at a time, in C that is CUDA too.
--- What they call is in csrc/ops/jit/support/, and on a GPU in kernels/jit.cuh.
local c_locale = require("luacuda.c_locale")
local dtypes = require("luacuda.jit.ir.dtypes")

local c_text = {}

c_text.TYPES = { bool = "bool", i32 = "int32_t", i64 = "int64_t", f32 = "float", f64 = "double", ptr = "char *" }
local UNSIGNED = { i32 = "uint32_t", i64 = "uint64_t" }

---@param node luacuda.Node
---@return string
local function literal(node)
  local value = node.value
  if node.type == "bool" then
    return tostring(value)
  elseif node.type == "i32" or node.type == "i64" then
    return value == math.mininteger and "INT64_MIN" or ("(%s)%d"):format(c_text.TYPES[node.type], value)
  elseif value - value ~= 0 then
    return ("(%s)lc_double_of(0x%xULL)"):format(c_text.TYPES[node.type], (string.unpack("j", string.pack("d", value))))
  end
  return ("(%s%s)"):format(c_locale.number("%a", value), node.type == "f32" and "F" or "")
end

---@param node luacuda.Node
---@return string
function c_text.name(node)
  return node.op == "constant" and literal(node) or node.block and "v" .. node.id or node.op .. node.detail
end

---@param text string
---@return string
function c_text.quoted(text)
  local function escaped(letter) return ("\\%03o"):format(letter:byte()) end
  return '"' .. text:gsub("[^A-Za-z0-9./:_' -]", escaped) .. '"'
end

--- Fills in $1, $2 and so on, and then the `named` fields.
---@param template string
---@param operands string[]
---@param named table<string, any>?
---@return string
function c_text.fill(template, operands, named)
  return (template:gsub("%$(%w%a*)", function(key)
    return operands[tonumber(key)] or named and named[key]
  end))
end

--- $T is the result's type, $U the first operand's unsigned, and $E an element's. $f ends a function's name for float.
local TEMPLATES = {
  keep = "$1",
  add = "$1 + $2",
  sub = "$1 - $2",
  mul = "$1 * $2",
  div = "$1 / $2",
  offset = "$1 + $2 * $3",
  select = "$1 ? $2 : $3",
  convert = "($T)$1",
  eq = "$1 == $2",
  ne = "$1 != $2",
  lt = "$1 < $2",
  le = "$1 <= $2",
  ult = "($U)$1 < ($U)$2",
  band = "$1 & $2",
  bor = "$1 | $2",
  bxor = "$1 ^ $2",
  shl = "($T)(($U)$1 << $2)",
  shr = "($T)(($U)$1 >> $2)",
  sar = "$1 >> $2",
  idiv = "lc_idiv_$type($1, $2)",
  mod = "lc_mod_$type($1, $2)",
  quotient = "($T)(($U)$1 / ($U)$2)",
  remainder = "($T)(($U)$1 % ($U)$2)",
  min = "$2 < $1 ? $2 : $1",
  max = "$1 < $2 ? $2 : $1",
  neg = "-$1",
  abs = "fabs$f($1)",
  sqrt = "sqrt$f($1)",
  floor = "floor$f($1)",
  ceil = "ceil$f($1)",
  trunc = "trunc$f($1)",
  rint = "rint$f($1)",
  from_half = "$decode($1)",
  to_half = "LC_TO_$DETAIL($1)",
  map = "LC_MAP_$type($DETAIL, $1, $last)",
  load = "(($E *)$1)[$2]",
  store = "(($E *)$1)[$2] = ($E)$3",
  atomic = "$atomic(($E *)$1 + $2, ($E)$3, ($E)$last, $own)",
  random = "(int64_t)lc_random_below(random, (uint64_t)$1)",
}

local WRAPPING = {
  add = "($T)(($U)$1 + ($U)$2)",
  sub = "($T)(($U)$1 - ($U)$2)",
  mul = "($T)(($U)$1 * ($U)$2)",
  offset = "($T)(($U)$1 + ($U)$2 * ($U)$3)",
}

---@param node luacuda.Node
---@return string
local function decoder(node)
  return dtypes[node.detail].is_half and ("lc_%s_to_float"):format(node.detail) or ""
end

--- A line that defines an atomic's function.
---@param node luacuda.Node
---@return string
local function atomic_definition(node)
  return ("LC_ATOMIC(%s, %s, %s, %s)"):format(node.how, node.detail:upper(), dtypes[node.detail].c, decoder(node))
end

--- A node's value, or its effect.
---@param node luacuda.Node
---@param operands string[]
---@param is_own string? for an atomic: whether no other thread can reach its element
---@return string
function c_text.expression(node, operands, is_own)
  local element, named = dtypes[node.detail], { last = operands[#operands], own = is_own, type = node.type }
  named.T, named.U = c_text.TYPES[node.type], UNSIGNED[node[1].type]
  named.f, named.DETAIL = node.type == "f32" and "f" or "", tostring(node.detail):upper()
  if element then
    named.E, named.decode = element.c, decoder(node)
    named.atomic = node.how and ("lc_atomic_%s_%s"):format(node.how, named.DETAIL)
  end
  local wraps = named.U and not node.exact
  return c_text.fill(wraps and WRAPPING[node.op] or TEMPLATES[node.op], operands, named)
end

---@param node luacuda.Node
---@return string[]
function c_text.operands(node)
  local names = {}
  for i, operand in ipairs(node) do
    names[i] = c_text.name(operand)
  end
  return names
end

--- What a failed check leaves: its message, and for an index that and its extent.
---@param node luacuda.Node
---@param operands string[]
---@return string
function c_text.failure(node, operands)
  if node.op == "index" then
    return ("lc_stray_index(%s, %s, %s)"):format(c_text.quoted(node.site), operands[1], operands[2])
  elseif node.op == "far_index" then
    local position = ("(int64_t)((uint64_t)(int64_t)%s + %d)"):format(operands[3], node.detail)
    return ("lc_stray_index(%s, %s, %s)"):format(c_text.quoted(node.site), position, operands[2])
  end
  return ("lc_problem(%s)"):format(c_text.quoted(node.site .. ": " .. node.detail))
end

--- The leaves of one operation that a kernel uses, in order.
---@param ir luacuda.Ir
---@param op string
---@return luacuda.Node[]
local function leaves_of(ir, op)
  local found, seen = {}, {}
  local function note(node)
    found[#found + 1] = node and node.op == op and not seen[node] and node or nil
    seen[node or seen] = true
  end
  ir:each(function(node)
    for _, operand in ipairs(node) do
      note(operand)
    end
  end)
  for _, block in ipairs(ir.blocks) do
    note(block.condition)
  end
  table.sort(found, function(a, b) return a.detail < b.detail end)
  return found
end

--- Declares the leaves of one operation. In `source`, $1 is a leaf's number and $axis its x, y or z.
---@param ir luacuda.Ir
---@param op string
---@param source string
---@return string
function c_text.leaves(ir, op, source)
  local lines = {}
  for i, leaf in ipairs(leaves_of(ir, op)) do
    local value = c_text.fill(source, { leaf.detail }, { axis = ("xyz"):sub(leaf.detail + 1, leaf.detail + 1) })
    value = (leaf.type == "f64" and "lc_double_of(%s)" or "(" .. c_text.TYPES[leaf.type] .. ")%s"):format(value)
    lines[i] = ("    %s const %s = %s;\n"):format(c_text.TYPES[leaf.type], c_text.name(leaf), value)
  end
  return table.concat(lines)
end

--- The lines that define the atomics' functions.
---@param ir luacuda.Ir
---@return string
function c_text.atomics(ir)
  local lines, seen = {}, {}
  for _, node in ipairs(ir:find(function(candidate) return candidate.op == "atomic" end)) do
    local line = atomic_definition(node) .. "\n"
    lines[#lines + 1] = not seen[line] and line or nil
    seen[line] = true
  end
  return table.concat(lines)
end

return c_text

--- Writes a kernel's body for one index at a time. A block is a label, and a phi is set through a variable of its own.
--- The body leaves by `goto done`, or with `failure` set by `goto failed`.
local c_text = require("luacuda.jit.back.c_text")
local dtypes = require("luacuda.jit.ir.dtypes")
local flow = require("luacuda.jit.ir.flow")

local name, TYPES = c_text.name, c_text.TYPES

--- What differs between the places where such a body runs.
---@class luacuda.Target
---@field is_own fun(base: luacuda.Node): string whether no other thread can reach what is there
---@field allocate fun(node: luacuda.Node): string?, string its declaration, and its address
---@field wait (fun(node: luacuda.Node): string)? a barrier, or a reduction

local scalar = {}

--- For a target whose allocations are plain arrays.
---@param node luacuda.Node
---@return string declaration
---@return string address
function scalar.local_array(node)
  local array = "space" .. node.id
  return ("%s %s[%d];"):format(dtypes[node.detail].c, array, node.size), "(char *)" .. array
end

--- The condition under which a check passes.
---@param node luacuda.Node
---@param operands string[]
---@return string
function scalar.passes(node, operands)
  return node.op == "index" and c_text.expression({ op = "ult", type = "bool", node[1] }, operands) or operands[1]
end

--- The nodes that are not `name = expression`.
---@type table<string, fun(node: luacuda.Node, operands: string[], target: luacuda.Target): string>
local STATEMENTS = {}

function STATEMENTS.index(node, operands)
  return ("LC_CHECK(%s, %s);"):format(scalar.passes(node, operands), c_text.failure(node, operands))
end

STATEMENTS.far_index, STATEMENTS.require = STATEMENTS.index, STATEMENTS.index

function STATEMENTS.store(node, operands)
  return c_text.expression(node, operands) .. ";"
end

function STATEMENTS.atomic(node, operands, target)
  return ("%s = %s;"):format(name(node), c_text.expression(node, operands, target.is_own(node[1])))
end

function STATEMENTS.allocate(node, _, target)
  return ("%s = %s;"):format(name(node), (select(2, target.allocate(node))))
end

function STATEMENTS.clear(node, operands)
  return ("LC_CLEAR(%s, %s, %d);"):format(dtypes[node[1].detail].c, operands[1], node[1].size)
end

function STATEMENTS.complex_map(node, operands)
  local template = "LC_COMPLEX_MAP($type, $row, $how, $name, $name_imaginary, $1, $2, $real, $imaginary);"
  return c_text.fill(template, operands, { type = node.type, row = node.detail, how = node.how, name = name(node),
    real = operands[#operands - 1], imaginary = operands[#operands] })
end

function STATEMENTS.imaginary(node, operands)
  return ("%s = %s_imaginary;"):format(name(node), operands[1])
end

function STATEMENTS.barrier(node, _, target)
  return target.wait(node)
end

STATEMENTS.reduce = STATEMENTS.barrier

---@param node luacuda.Node
---@param target luacuda.Target
---@return string
function scalar.statement(node, target)
  local operands = c_text.operands(node)
  if STATEMENTS[node.op] then
    return STATEMENTS[node.op](node, operands, target)
  end
  return ("%s = %s;"):format(name(node), c_text.expression(node, operands))
end

--- Of a node's variables; nil if it has none.
---@param node luacuda.Node
---@param target luacuda.Target
---@return string?
function scalar.declaration(node, target)
  if node.type == "none" then
    return nil
  end
  local suffix = node.op == "phi" and "_next" or node.op == "complex_map" and "_imaginary"
  local text = ("%s %s;"):format(TYPES[node.type], name(node))
  local more = suffix and ("%s %s%s;"):format(TYPES[node.type], name(node), suffix)
    or node.op == "allocate" and target.allocate(node)
  return more and text .. " " .. more or text
end

--- By loop, the boolean under which it can do without some checks.
---@param ir luacuda.Ir
---@return table<luacuda.Loop, luacuda.Node>
local function find_safe_loops(ir)
  local safe = {}
  ir:each(function(node)
    local loop = node.op == "index" and node[3] and node.block.loop
    if loop and not loop.has_inner and not flow.contains(loop, node[3].block) then
      safe[loop] = node[3]
    end
  end)
  return safe
end

--- The way from a block to one of its targets.
---@param block luacuda.IrBlock
---@param to luacuda.IrBlock
---@param safe table<luacuda.Loop, luacuda.Node>
---@param unchecked luacuda.Loop? the loop whose copy is being written
---@return string
local function edge_text(block, to, safe, unchecked)
  local parts, edge = {}, flow.edge(to, block)
  for i, phi in ipairs(to.phis) do
    parts[i] = ("%s_next = %s;"):format(name(phi), name(phi[edge]))
  end
  if safe[to.loop] and not flow.contains(to.loop, block) then
    parts[#parts + 1] = ("if (%s) goto unchecked%d;"):format(name(safe[to.loop]), to.number)
  end
  parts[#parts + 1] = ("goto %s%d;"):format(unchecked and to.loop == unchecked and "unchecked" or "b", to.number)
  return table.concat(parts, " ")
end

---@param ir luacuda.Ir
---@param target luacuda.Target
---@return string declarations
---@return string statements
function scalar.body(ir, target)
  local declarations, lines, safe = {}, {}, find_safe_loops(ir)
  ir:each(function(node)
    declarations[#declarations + 1] = scalar.declaration(node, target)
  end)
  local function write(block, unchecked)
    lines[#lines + 1] = ("%s%d:"):format(unchecked and "unchecked" or "b", block.number)
    for _, phi in ipairs(block.phis) do
      lines[#lines + 1] = ("    %s = %s_next;"):format(name(phi), name(phi))
    end
    for _, node in ipairs(block.nodes) do
      local is_waived = unchecked and node.op == "index" and node[3] == safe[unchecked]
      lines[#lines + 1] = not is_waived and "    " .. scalar.statement(node, target) or nil
    end
    local first, second = table.unpack(block.targets)
    if second then
      lines[#lines + 1] = ("    if (%s) { %s }"):format(name(block.condition), edge_text(block, first, safe, unchecked))
    end
    lines[#lines + 1] = "    " .. (first and edge_text(block, second or first, safe, unchecked) or "goto done;")
  end
  for _, block in ipairs(ir.blocks) do
    write(block)
    local loop = block.loop
    if loop and safe[loop] and loop.latch == block then
      for number = loop.header.number, block.number do
        write(ir.blocks[number], loop)
      end
    end
  end
  return "    " .. table.concat(declarations, "\n    ") .. "\n", table.concat(lines, "\n") .. "\n"
end

return scalar

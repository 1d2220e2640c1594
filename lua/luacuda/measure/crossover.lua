--- cu.crossover: from what size does the GPU win this operation?
local cells = require("luacuda.report.cells")
local check = require("luacuda.check")
local core = require("luacuda.core")
local sweep = require("luacuda.measure.sweep")
local units = require("luacuda.units")

local cu = core.functions
local MOST_ELEMENTS, SLOWEST_CALL = 1 << 26, 0.5

---@param op any
---@param options any
---@return table
local function validate(op, options)
  check.callable(op, "argument 1")
  check.core(core.check_measurable)
  options = check.options(options, "rank", "dtype", "transfers", "operands", "sizes", "budget")
  check.that(options.transfers == nil or type(options.transfers) == "boolean", "transfers", "true or false",
    options.transfers)
  check.type(options.sizes or {}, "sizes", "table")
  check.type(options.budget or 0, "budget", "number")
  local settings = {
    rank = check.optional_count(options.rank, "rank") or 2,
    dtype = check.core(cu.empty, 0, { dtype = options.dtype }).dtype,
    operands = check.optional_count(options.operands, "operands"),
    transfers = options.transfers ~= false,
    sizes = options.sizes,
    budget = options.budget or 0.05,
  }
  check.that(settings.rank <= 8, "rank", "at most 8", settings.rank)
  return settings
end

--- Each has about twice the elements of the one before, or three times for vectors.
---@param rank integer
---@return integer[]
local function usual_sizes(rank)
  local sizes, factors = {}, rank == 1 and { 3, 10 / 3 } or { 3 / 2, 4 / 3 }
  local size = rank == 1 and 10 or rank == 2 and 8 or 2
  while size ^ rank <= MOST_ELEMENTS do
    sizes[#sizes + 1] = size
    size = math.floor(size * factors[(#sizes - 1) % 2 + 1] + 0.5)
  end
  return sizes
end

---@param n integer
---@param count integer
---@param settings table
---@return luacuda.Array[]
local function random_operands(n, count, settings)
  local shape, operands = cu.full(settings.rank, n):totable(), {}
  for i = 1, count do
    local is_inexact = settings.dtype:find("float") or settings.dtype:find("complex")
    operands[i] = is_inexact and cu.rand(shape, { dtype = settings.dtype, seed = i })
      or cu.randint(settings.dtype == "bool" and 0 or math.mininteger,
        settings.dtype == "bool" and 1 or math.maxinteger, shape, { seed = i }):astype(settings.dtype)
  end
  return operands
end

---@param operands luacuda.Array[]
---@param device string
---@return luacuda.Array ...
local function moved(operands, device)
  local copies = {}
  for i, operand in ipairs(operands) do
    copies[i] = operand:to_device(device)
  end
  return table.unpack(copies)
end

---@param op function
---@param point { n: integer, device: string }
---@param settings table
---@return function
local function case(op, point, settings)
  local operands = random_operands(point.n, settings.operands, settings)
  if point.device ~= "cpu" and settings.transfers then
    return function()
      local result = op(moved(operands, point.device))
      return cu.is_array(result) and result:copy_to_host() or result
    end
  end
  operands = { moved(operands, point.device) }
  return function()
    return op(table.unpack(operands))
  end
end

--- Whether larger sizes have nothing to add: the GPU is far ahead, or calls have grown slow or fail.
---@param rows table[] the CPU's and the GPU's by turns
---@param devices integer
---@return boolean
local function is_settled(rows, devices)
  if #rows % devices ~= 0 then
    return false
  end
  local far_ahead = devices == 2 and #rows >= 6
  for last = #rows, far_ahead and #rows - 4 or math.huge, -2 do
    local gpu, cpu = rows[last], rows[last - 1]
    far_ahead = far_ahead and not cpu.disturbed and 2 * (gpu.median or math.huge) < (cpu.median or 0)
  end
  return far_ahead or (rows[#rows - devices + 1].median or math.huge) > SLOWEST_CALL / (devices == 1 and 100 or 1)
end

---@param rows table[]
---@param size number?
---@param reason string?
---@param terms string
---@return string
local function conclusion(rows, size, reason, terms)
  if not size then
    local is_unclear = (reason or ""):find("^unclear")
    return (is_unclear and "The crossover is %s." or "The GPU never keeps winning: %s."):format(reason)
  end
  local text, gpu, cpu = ("The GPU wins from n = %s, %s"):format(cells.text(size), terms), rows[#rows], rows[#rows - 1]
  if gpu.device == "cpu" or not (gpu.median and cpu.median) or gpu.disturbed or cpu.disturbed then
    return text .. "."
  end
  return ("%s; at n = %s it is %s."):format(text, cells.text(gpu.n), units.versus(gpu, cpu))
end

---@param op function
---@param options table?
---@return integer? size
---@return luacuda.Report
return function(op, options)
  local settings = check.arguments("crossover", validate, op, options)
  settings.operands = settings.operands or check.succeeds(op, table.unpack(random_operands(2, 2, settings))) and 2 or 1
  op(table.unpack(random_operands(2, settings.operands, settings))) -- its own error says more than a table of them
  local devices, terms = { "cpu", cu.gpu() }, settings.transfers and "transfers counted" or "data in place"
  local result = sweep({
    title = ("%s operands of rank %d, %s"):format(settings.dtype, settings.rank, terms),
    over = { { "n", settings.sizes or usual_sizes(settings.rank) }, { "device", devices } },
    case = function(point)
      return case(op, point, settings)
    end,
    stop = function(rows)
      return not settings.sizes and is_settled(rows, #devices)
    end,
    check = "device",
    budget = settings.budget,
  })
  local size, reason = result:crossover("n")
  local verdict = devices[2] and conclusion(result.rows, size, reason, terms)
    or "There is no GPU: " .. core.facts().no_gpu
  result.verdict = (result.verdict and result.verdict .. " " or "") .. verdict
  return size, result
end

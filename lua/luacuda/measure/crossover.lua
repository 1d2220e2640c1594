--- cu.crossover: from what size does the GPU win this operation?
local cells = require("luacuda.report.cells")
local check = require("luacuda.check")
local compile = require("luacuda.compile")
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
  options = check.options(options, "rank", "dtype", "transfers", "operands", "sizes", "budget", "inputs", "compile")
  check.optional_boolean(options.transfers, "transfers")
  check.optional_boolean(options.compile, "compile")
  check.callable(options.inputs or type, "inputs")
  if options.inputs and (options.dtype or options.operands) then
    check.fail("dtype and operands describe random operands, so they cannot go with inputs")
  end
  check.that(options.sizes == nil or type(options.sizes) == "table" and options.sizes[1], "sizes", "a list",
    options.sizes)
  check.type(options.budget or 0, "budget", "number")
  local settings = {
    rank = check.optional_count(options.rank, "rank"),
    dtype = check.core(cu.empty, 0, { dtype = options.dtype }).dtype,
    operands = check.optional_count(options.operands, "operands"),
    transfers = options.transfers ~= false,
    sizes = options.sizes,
    inputs = options.inputs,
    compile = options.compile,
    budget = options.budget or 0.05,
  }
  check.that((settings.rank or 0) <= 8, "rank", "at most 8", settings.rank)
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
---@return table operands with `n`
local function random_operands(n, count, settings)
  local shape, operands = cu.full(settings.rank, n):totable(), { n = count }
  for i = 1, count do
    local is_inexact = settings.dtype:find("float") or settings.dtype:find("complex")
    operands[i] = is_inexact and cu.rand(shape, { dtype = settings.dtype, seed = i })
      or cu.randint(settings.dtype == "bool" and 0 or math.mininteger,
        settings.dtype == "bool" and 1 or math.maxinteger, shape, { seed = i }):astype(settings.dtype)
  end
  return operands
end

---@param n integer
---@param settings table
---@return table operands with `n`
local function operands_of(n, settings)
  return settings.inputs and table.pack(settings.inputs(n)) or random_operands(n, settings.operands, settings)
end

--- Values that are not arrays stay as they are.
---@param values table with `n`
---@param move fun(array: luacuda.Array): luacuda.Array
---@return any ...
local function moved(values, move)
  local copies = {}
  for i = 1, values.n do
    copies[i] = cu.is_array(values[i]) and move(values[i]) or values[i]
  end
  return table.unpack(copies, 1, values.n)
end

--- How the elements of the user's operands grow with n: as n to this power.
---@param settings table
---@return integer
local function find_rank(settings)
  local function elements(n)
    local operands, most = operands_of(n, settings), 1
    for i = 1, operands.n do
      most = math.max(most, cu.is_array(operands[i]) and operands[i].size or 1)
    end
    return most
  end
  local power = math.log(elements(16) / elements(8), 2)
  return math.min(math.max(math.floor(power + 0.5), 1), 8)
end

---@param op luacuda.Callable
---@param device string
---@param operands table with `n`, on the CPU
---@param has_transfers boolean
---@return function
local function case(op, device, operands, has_transfers)
  local function upload(array)
    return array:to_device(device)
  end
  if device ~= "cpu" and has_transfers then
    return function()
      return moved(table.pack(op(moved(operands, upload))), cu.copy_to_host)
    end
  end
  local placed = table.pack(moved(operands, upload))
  return function()
    return op(table.unpack(placed, 1, placed.n))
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

--- Fills in what the operands' kind leaves open, and makes one small call: its error says more than a table of them.
---@param op function
---@param settings table
local function try_out(op, settings)
  if settings.inputs then
    settings.rank = settings.rank or settings.sizes and 1 or find_rank(settings)
  else
    settings.rank = settings.rank or 2
    local takes_two = settings.operands or check.succeeds(op, table.unpack(random_operands(2, 2, settings)))
    settings.operands = settings.operands or takes_two and 2 or 1
  end
  local smallest = settings.inputs and (settings.sizes or usual_sizes(settings.rank))[1] or 2
  local operands = operands_of(smallest, settings)
  op(table.unpack(operands, 1, operands.n))
end

---@param op function
---@param options table?
---@return integer? size
---@return luacuda.Report
return function(op, options)
  local settings = check.arguments("crossover", validate, op, options)
  try_out(op, settings)
  local timed = settings.compile and compile(op) or op
  local subject = settings.inputs and "Your inputs" or ("%s operands of rank %d"):format(settings.dtype, settings.rank)
  local operands -- of one size, for every device, since the user's may be random
  local devices, terms = { "cpu", cu.gpu() }, settings.transfers and "transfers counted" or "data in place"
  local result = sweep({
    title = subject .. (settings.compile and ", compiled" or "") .. (devices[2] and ", " .. terms or ""),
    over = { { "n", settings.sizes or usual_sizes(settings.rank) }, { "device", devices } },
    case = function(point)
      operands = point.device == "cpu" and operands_of(point.n, settings) or operands
      return case(timed, point.device, operands, settings.transfers)
    end,
    stop = function(rows)
      return not settings.sizes and is_settled(rows, #devices)
    end,
    check = "device",
    budget = settings.budget,
  })
  local size, reason = result:crossover("n")
  local verdict = devices[2] and conclusion(result.rows, size, reason, terms)
    or "There is no GPU, so there is no crossover."
  result.verdict = (result.verdict and result.verdict .. " " or "") .. verdict
  return size, result
end

-- experiment.lua NAME: runs an experiment in its quick form, and checks the figures of its reports that do not depend
-- on the machine's speed. What the experiment prints goes to the output.
local assert = require("luassert")
local cu = require("luacuda")

local name, gpu, devices = arg[1], cu.gpu(), cu.devices()
local reports, lines, show = {}, {}, print

function _G.print(value)
  reports[#reports + 1] = type(value) == "table" and (value.source or value) or nil
  lines[#lines + 1] = tostring(value)
  show(value)
end

local function on_gpu(row)
  return (row.device or row.label):find("cuda") ~= nil
end

local function each_row(report, count, check)
  assert.equal(count, #report.rows)
  for _, row in ipairs(report.rows) do
    check(row)
  end
end

local function is_checked(row)
  assert.is_true(row.median > 0 and row.checked)
end

local checks = {}

function checks.small_matmul(product, dot)
  for report, downloaded in pairs({ [product] = 0, [dot] = 4 }) do
    each_row(report, #devices + 1, function(row)
      is_checked(row)
      assert.same(on_gpu(row) and { 1, 0, downloaded } or { 0, 0, 0 }, { row.launches, row.uploaded, row.downloaded })
      assert.equal(on_gpu(row), row.gpu ~= nil)
    end)
  end
end

function checks.small_kernel(report)
  each_row(report, 2 * #devices, is_checked)
end

function checks.crossover(report)
  assert.same({ 0, 1 }, { report.rows[2].uploaded, report.rows[2].launches })
  assert.equal(report.verdict, lines[#lines])
end

function checks.mandelbrot(ladder)
  each_row(ladder, 3 + 3 * #devices, function(row) assert.equal(on_gpu(row) and 1 or 0, row.launches) end)
end

function checks.mandelbrot_copies(whole, apart)
  each_row(whole, 3, is_checked)
  for _, operation in ipairs({ "to_device", "mandelbrot", "copy_to_host" }) do
    assert.equal(400 * 400 * 4, apart:find({ operation = operation }).bytes)
  end
end

function checks.dot(report)
  each_row(report, gpu and 24 or 8, function(row)
    local size = row.dtype == "float32" and 4 or 8
    assert.equal(row.way:find("copies") and 2 * row.n * size or 0, row.uploaded)
    assert.equal(row.way == "cpu" and 0 or size, row.downloaded)
  end)
end

function checks.dot_kernels(report)
  each_row(report, 12, function(row) assert.equal(gpu and row.data == "copied" and 16 * row.n or 0, row.uploaded) end)
end

function checks.allocation(report)
  local matrix = 4 * (gpu and 2000 or 300) ^ 2
  each_row(report, 10, is_checked)
  local workspace = report:find({ label = "output reused" }).peak -- it depends on the algorithm and the threads
  assert.is_true(report:find({ label = "new output" }).peak >= workspace + matrix)
  assert.is_true(report:find({ label = "new inputs too" }).peak >= workspace + 3 * matrix)
end

function checks.transpose(report)
  each_row(report, 2, is_checked)
  local more = report:find({ label = "a copy" }).peak - report:find({ label = "a view" }).peak
  assert.is_true(more >= 4 * (gpu and 2000 or 300) ^ 2)
end

function checks.dtype_sweep(report)
  assert.equal(6, #reports)
  each_row(report, 30 * #devices, function(row)
    assert.near(1, row.rate * row.median / (2 * row.n ^ 3), 1e-9)
    assert.equal(on_gpu(row), row.launches > 0)
  end)
end

function checks.transfer(report)
  each_row(report, 20, function(row)
    assert.same(row.way == "up" and { row.bytes, 0 } or { 0, row.bytes }, { row.uploaded, row.downloaded })
  end)
end

function checks.first_use(report)
  each_row(report, 6, function(row) assert.equal(gpu and row.bytes or 0, row.downloaded) end)
end

function checks.payback(report)
  each_row(report, 2, function(row) assert.equal(on_gpu(row), row.link ~= nil) end)
end

function checks.overlap(report)
  local bytes = 8 * 4e6 * 4
  each_row(report, 2, function(row)
    assert.same({ bytes, bytes, 8 * 20, true }, { row.uploaded, row.downloaded, row.launches, row.checked })
  end)
end

function checks.fusion(kernels, report)
  each_row(kernels, 1, function(row) assert.same({ 9, 8000000 }, { row.operations, row.bytes }) end)
  each_row(report, 3 * 2 * #devices, function(row)
    assert.equal(not on_gpu(row) and 0 or row.way == "plain" and 9 or 1, row.launches)
  end)
end

function checks.heat(report)
  each_row(report, 2 * #devices, function(row) assert.equal(on_gpu(row) and 10 * 6 or 0, row.launches) end)
end

function checks.monte_carlo(report)
  each_row(report, 3 * #devices, function(row)
    assert.same({ 0, on_gpu(row) and 8 or 0 }, { row.uploaded, row.downloaded })
  end)
  assert.near(math.pi, tonumber(table.concat(lines):match("points give (%d%.%d+)")), 0.005)
end

function checks.tiled(tuning, comparison)
  for _, row in ipairs(tuning.rows) do
    assert.is_true(row.error == nil or row.tile == 64, row.error)
  end
  each_row(comparison, 2, is_checked)
end

_G.arg = { "--quick", "build" }
dofile(("examples/%s.lua"):format(name))
for _, report in ipairs(reports) do
  for _, row in ipairs(report.rows) do
    assert.is_true(row.error == nil or row.outcome == "skipped", row.error)
  end
end
if gpu or reports[1] then
  checks[name](table.unpack(reports))
end

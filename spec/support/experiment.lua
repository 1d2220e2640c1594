-- experiment.lua NAME: runs an experiment in its quick form, and checks the figures of its reports that do not depend
-- on the machine's speed. What the experiment prints goes to the output.
local assert = require("luassert")
local cu = require("luacuda")

local name, gpu, devices = arg[1], cu.gpu(), cu.devices()
local reports, lines, show = {}, {}, print

function _G.print(value)
  reports[#reports + 1] = type(value) == "table" and value.rows and value or nil
  lines[#lines + 1] = tostring(value)
  show(value)
end

local function on_gpu(row)
  return (row.device or row.label):find("^cuda") ~= nil
end

local function are_checked(rows, count)
  assert.equal(count, #rows)
  for _, row in ipairs(rows) do
    assert.is_true(row.median > 0 and (row.checked or count == 1) and true)
  end
end

local checks = {}

function checks.small_matmul()
  for i, downloaded in ipairs({ 0, 4, 0 }) do
    are_checked(reports[i].rows, #devices)
    local row = reports[i][#devices]
    assert.same(gpu and { 1, 0, downloaded } or { 0, 0, 0 }, { row.launches, row.uploaded, row.downloaded })
    assert.equal(gpu ~= nil, row.gpu ~= nil)
  end
end

function checks.mandelbrot()
  assert.equal(3 + 3 * #devices, #reports[1].rows)
  for i, row in ipairs(reports[1].rows) do
    assert.equal(i > 6 and 1 or 0, row.launches)
  end
  local bytes = {}
  for _, row in ipairs(gpu and reports[2].rows or {}) do
    bytes[row.operation] = row.bytes
  end
  local picture = gpu and 400 * 400 * 4
  assert.same({ picture, picture, picture }, { bytes.to_device, bytes.mandelbrot, bytes.copy_to_host })
end

function checks.dot()
  for i, size in ipairs({ 4, 8 }) do
    assert.equal(gpu and 4 * 7 or 4, #reports[i].rows)
    for _, row in ipairs(reports[i].rows) do
      assert.equal(row.way:find("copies") and 2 * row.n * size or 0, row.uploaded)
      assert.equal(row.way == "cpu" and 0 or size, row.downloaded)
    end
  end
end

function checks.allocation()
  local matrix = 4 * (gpu and 2000 or 300) ^ 2
  are_checked(reports[1].rows, 14)
  assert.is_true(reports[1].rows[1].peak < matrix)
  assert.is_true(reports[1].rows[3].peak >= matrix)
  assert.is_true(reports[1].rows[5].peak >= 3 * matrix)
end

function checks.dtype_sweep()
  for i = 1, 6 do
    assert.equal(5 * #devices, #reports[i].rows)
    for _, row in ipairs(reports[i].rows) do
      assert.near(1, row.rate * row.median / (2 * row.n ^ 3), 1e-9)
      assert.equal(on_gpu(row), row.launches > 0)
    end
  end
end

function checks.transfer()
  assert.equal(5, #reports[1].rows)
  for i, row in ipairs(reports[1].rows) do
    assert.near(10 ^ (i + 2), row.bandwidth * row["locked up"], 1e-3)
  end
  for i = 1, gpu and 2 or 0 do
    local row, bytes = reports[2][i], 8 * 4e6 * 4
    assert.same({ bytes, bytes, 8 * 20, true }, { row.uploaded, row.downloaded, row.launches, row.checked })
  end
end

function checks.fusion()
  assert.same({ 1, 9, 8000000 }, { #reports[1].rows, reports[1].rows[1].operations, reports[1].rows[1].bytes })
  assert.equal(3 * 2 * #devices, #reports[2].rows)
  for _, row in ipairs(reports[2].rows) do
    assert.equal(not on_gpu(row) and 0 or row.way == "plain" and 9 or 1, row.launches)
  end
end

function checks.heat()
  are_checked(reports[1].rows, 2 * #devices)
  for _, row in ipairs(reports[1].rows) do
    assert.equal(on_gpu(row) and 10 * 6 or 0, row.launches)
  end
end

function checks.monte_carlo()
  assert.equal(3 * #devices, #reports[1].rows)
  for _, row in ipairs(reports[1].rows) do
    assert.same({ 0, on_gpu(row) and 8 or 0 }, { row.uploaded, row.downloaded })
  end
  assert.near(math.pi, tonumber(table.concat(lines):match("points give (%d%.%d+)")), 0.005)
end

_G.arg = { "--quick", "build" }
dofile(("examples/%s.lua"):format(name))
for _, report in ipairs(reports) do
  for _, row in ipairs(report.rows) do
    assert.is_nil(row.error)
  end
end
checks[name]()

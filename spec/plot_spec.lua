local cu = require("luacuda")
local support = require("spec.support")

local function plotted(report, options)
  local printed = stub(_G, "print")
  local ok, problem = pcall(report.plot, report, options)
  local text = ok and printed.calls[1].vals[1]
  printed:revert()
  return ((text or error(problem, 0)):gsub("\27%[%d+m", ""))
end

local function rows_of(count, make)
  local rows = {}
  for i = 1, count do
    rows[i] = make(i)
  end
  return rows
end

describe("a plot", function()
  local training = cu.report(rows_of(20, function(i) return { step = i, loss = 3 - i / 8, accuracy = i / 25 } end))

  it("has lines over a parameter", function()
    local text = plotted(cu.report(rows_of(6, function(i)
      local n = 10 ^ (i % 3 + 1)
      return { n = n, label = i > 3 and "flat" or "rising", median = i > 3 and 0.3 or 1e-6 * n }
    end)))
    assert.matches("^[^\n]*\n?[^\n]*x[ .]+x[ .]+x\n", text)
    assert.matches("1 ms %+[^\n]*o\n.*median against n, log%-log:  o rising  x flat$", text)
  end)

  it("runs along what was counted, whatever its name", function()
    assert.matches("loss against step:", plotted(cu.report({ { step = 1, loss = 3 }, { step = 2, loss = 2 } })))
    assert.matches("against step.*o accuracy.*x loss", plotted(training))
    local rows = rows_of(5, function(i) return { year = 2000 + i, area = 1 / i, site = "north" } end)
    assert.matches("area against year", plotted(cu.report(rows)))
  end)

  it("takes x, y and by, and so does the saved picture", function()
    assert.matches("loss against accuracy", plotted(training, { x = "accuracy", y = "loss" }))
    assert.matches("accuracy against step[^\n]*:  o accuracy$", plotted(training, { y = "accuracy" }))
    local folder <close> = support.folder()
    training:save(folder.path .. "/a.svg")
    assert.is_nil(support.read_file(folder.path .. "/a.svg"):find("loss"))
    local rows = rows_of(6, function(i) return { n = i % 3, run = i // 4, error_size = i - 4 } end)
    assert.matches("%-2 %+.*o run = 0  x run = 1", plotted(cu.report(rows), { x = "n", y = "error_size", by = "run" }))
    support.raises(function() plotted(training, { y = "los" }) end, "no row has 'los'", "loss")
    support.raises(function() plotted(training, { z = "loss" }) end, "'z'")
  end)

  it("puts seven lines in panels of at most three", function()
    local rows = rows_of(21, function(i) return { n = 10 ^ (i % 3), kind = "kind " .. i % 7, median = i } end)
    local counts = {}
    for legend in (plotted(cu.report(rows)) .. "\n\n"):gmatch("median against(.-)\n\n") do
      counts[#counts + 1] = select(2, legend:gsub("kind", ""))
    end
    assert.same({ 3, 3, 1 }, counts)
  end)

  it("has bars for labels, and refuses a report with no numbers", function()
    local rows = { { label = "a", median = 1 }, { label = "bb", median = 18 } }
    assert.equal("a   1.00 s  ██\nbb  18.0 s  " .. ("█"):rep(36), plotted(cu.report(rows)))
    rows = { { name = "a", gain = -1 }, { name = "b", gain = 0 } }
    assert.equal("a  -1  " .. ("░"):rep(36) .. "\nb   0", plotted(cu.report(rows)))
    support.raises(function() cu.report({ { label = "a" } }):plot() end, "no column")
  end)

  it("of one bar is left out of a page", function()
    assert.is_nil(cu.report({ { label = "a", median = 1 } }):mime_bundle_repr()["text/html"]:find("<svg"))
  end)
end)

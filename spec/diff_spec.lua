-- Saved reports: loading them, comparing them, and gating on them. Times are made up, so that no case depends on speed.
local cu = require("luacuda")
local support = require("spec.support")

local raises = support.raises
local folder
setup(function() folder = support.folder() end)
teardown(function() local _ <close> = folder end)

local function load_text(text)
  support.write_file(folder.path .. "/loaded", text)
  return cu.load_report(folder.path .. "/loaded")
end

local function saved_text(report)
  report:save(folder.path .. "/saved.json")
  return support.read_file(folder.path .. "/saved.json")
end

local function changes(new, old)
  local words = {}
  for i, row in ipairs(new:diff(old).rows) do
    words[i] = row.change
  end
  return table.concat(words, " ")
end

local function of_processes(medians, fields)
  local row = fields or {}
  row.label, row.medians, row.median = "a", medians, cu.median(cu.array(medians))
  return cu.report({ row })
end

describe("load_report", function()
  it("gives back a sweep whole, with its samples and its origin", function()
    local swept = cu.sweep({ over = { { "n", { 1e3 } }, { "block", { { 2, 2 }, { 4, 1 } } } }, samples = 4, loops = 1,
      case = function(p) return function() return cu.ones(p.n) end end, title = "ü\n" })
    local loaded = load_text("\u{feff}" .. saved_text(swept):gsub("\n", "\r\n"))
    assert.same(swept.rows, loaded.rows)
    assert.equal(4 - swept.rows[1].discarded, #loaded.rows[1].times)
    assert.same({ { "n", "block" }, cu.version }, { loaded.parameters, loaded.luacuda })
    assert.same({ tostring(swept), tostring(cu.info()) }, { tostring(loaded), tostring(loaded.info) })
    assert.matches("^20%d%d%-%d%d%-%d%dT[%d:]+Z$", loaded.date)
    assert.equal(1, loaded:diff(swept).rows[2].ratio)
  end)

  it("reads what the released version saved, and keeps its machine when saved again", function()
    local compared = cu.load_report("spec/released/af21ed3_compare.json")
    assert.same({ "Doubling", { "label" }, 1.2394984662268997e-06, { "cpu" } },
      { compared.title, compared.parameters, compared.rows[2].median, compared.rows[2].devices })
    assert.matches("\nscale  1.24 µs  1.29x slower", tostring(compared))
    local again = load_text(saved_text(compared))
    assert.same({ compared.rows, compared.info }, { again.rows, again.info })
    assert.is_nil(again.date)
    local swept = cu.load_report("spec/released/af21ed3_sweep.json")
    assert.same({ "n", "shift" }, swept.parameters)
    assert.equal("slower removed removed removed", changes(cu.report({ { n = 10, shift = 0.5, median = 1 } }), swept))
    local by_bytes = load_text((support.read_file("spec/released/af21ed3_sweep.json"):gsub('"n":', '"bytes":')))
    assert.same({ "bytes", "shift" }, by_bytes.parameters)
  end)

  it("names what is wrong with any other file", function()
    local good = saved_text(cu.report({ { n = 1, median = 2 } }))
    for text, cause in pairs({
      [""] = "empty",
      ["n,median\n1,2\n"] = "no JSON report",
      [good:sub(1, -20)] = "cut short",
      ['{"a":' .. ("["):rep(100000)] = "damaged",
      ['{"rows": []}'] = "no luacuda report",
      [good:gsub('"version": 2', '"version": 3')] = "version 3",
      [good:gsub('"rows": %[', '"rows": [7, ')] = "its 'rows'",
      [good:gsub('"gpus"', '"other"')] = "its 'info'",
      [good:gsub('"time"', '"digits"')] = "its 'columns'",
    }) do
      raises(function() load_text(text) end, "diff_spec.lua", "/loaded: ", cause)
    end
    raises(function() cu.load_report("no/such.json") end, "cannot open no/such.json")
  end)
end)

describe("diff", function()
  it("matches rows in any order, and allows one process 15%", function()
    local old, new = {}, {}
    for i, ratio in ipairs({ 1.13, 0.9, 1.3, 0.5 }) do
      old[5 - i] = { n = i, median = 1, low = 0.995, high = 1.005 }
      new[i] = { n = i, median = ratio, low = 0.995 * ratio, high = 1.005 * ratio }
    end
    old[5], new[5] = { n = 5, median = 1 }, { n = 5, median = 1.2, low = 0.9, high = 1.5 }
    old[6], new[6] = { n = 6, median = 1 }, { n = 6, median = 3, disturbed = "busy" }
    old[7], new[7] = { n = 7, median = 1 }, { n = 7, error = "no room" }
    old[8], new[8] = { n = 8, median = 1 }, { n = 9, median = 1 }
    new, old = cu.report(new), cu.report(old)
    assert.equal("same same slower faster unclear unclear unclear added removed", changes(new, old))
    local rows = new:diff(old).rows
    assert.same({ 3, 1.3, "new: busy", "new: no room" }, { rows[3].n, rows[3].ratio, rows[6].warning, rows[7].warning })
  end)

  it("judges several processes by their own spread, and bears two strays", function()
    local old = of_processes({ 100, 190, 99, 100, 170 })
    assert.equal("slower", changes(of_processes({ 106, 107, 105, 106, 106 }), old))
    assert.equal("same", changes(of_processes({ 100, 102, 99, 101, 98 }), old))
    assert.equal("unclear", changes(of_processes({ 90, 125, 130, 95, 120 }), old))
  end)

  it("excuses a row as far as a slower machine could have slowed it", function()
    local function run(time, memory, traffic)
      local report = of_processes({ time, time, time, time }, { traffic = traffic })
      report.yardsticks = { { name = "memory", bytes = 1e8, median = memory } }
      return report
    end
    assert.equal("unclear", changes(run(1.5, 1.5, 1e8), run(1, 1, 1e8)))
    assert.equal("slower", changes(run(1.5, 1, 1e8), run(1, 1, 1e8)))
    assert.equal("slower", changes(run(1.5, 1.5, 1e3), run(1, 1, 1e3)))
    assert.matches("machine itself was 1.50x slower at memory", run(1, 1.5):diff(run(1, 1)).warning)
  end)

  it("says when the machines differ, and refuses what has no times", function()
    local report = cu.report({ { label = "a", median = 1 } })
    assert.is_nil(report:diff(load_text(saved_text(report))).warning)
    local elsewhere = load_text((saved_text(report):gsub('"threads": %d+', '"threads": 999')))
    assert.matches("machines differ: threads was 999, and is %d", report:diff(elsewhere).warning)
    raises(function() report:diff("old.json") end, "a report, as from cu.load_report")
    raises(function() cu.report({ { a = 1 } }):diff(cu.report({})) end, "a median or a time")
  end)
end)

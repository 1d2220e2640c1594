-- The types for editors name all that the module has, and nothing else.
local core = require("luacuda.core")
local cu = require("luacuda")
local support = require("spec.support")

local fields = {}
local class
for line in support.shell("unset LD_PRELOAD; cat lua/definitions/*.lua"):gmatch("[^\n]+") do
  class = line:match("^%-%-%-@class ([%w.]+)") or class
  local name = line:gsub("@field public ", "@field "):match("^%-%-%-@field ([%w_]+)")
  if name then
    fields[class] = fields[class] or {}
    fields[class][name] = line:find("fun(self", 1, true) and "method" or true
  end
end

local function names_in(tables, wanted)
  local names = {}
  for _, entries in ipairs(tables) do
    for name, value in pairs(entries) do
      names[#names + 1] = not name:find("^__") and (not wanted or value == wanted) and name or nil
    end
  end
  table.sort(names)
  return names
end

describe("the definitions", function()
  it("have each function of the module and of its parts", function()
    assert.same(names_in({ cu }), names_in({ fields.luacuda, fields["luacuda.Methods"] }))
    for _, part in ipairs({ "linalg", "fft", "format" }) do
      assert.same(names_in({ cu[part] }), names_in({ fields["luacuda." .. part] }))
    end
  end)

  it("have each member of an array, and each method of a report", function()
    assert.same(names_in({ core.methods }), names_in({ fields["luacuda.Methods"], fields["luacuda.Array"] }))
    assert.same(names_in({ getmetatable(cu.report({})) }),
      names_in({ fields["luacuda.Report"], fields["luacuda.Displayed"] }, "method"))
  end)

  it("have each field of a timing and of the machine", function()
    for name in pairs(cu.timeit(os.clock, { samples = 1 })) do
      assert.is_truthy(fields["luacuda.Timing"][name] or fields["luacuda.Summary"][name], name)
    end
    for name in pairs(cu.info()) do
      assert.is_truthy(fields["luacuda.Info"][name], name)
    end
  end)
end)

-- Holds the page that maps NumPy's names to the module.
local cu = require("luacuda")
local support = require("spec.support")

local page = support.read_file("docs/numpy.md")

-- What a path such as "cu.linalg.solve" names.
local function look_up(path)
  local value = { cu = cu }
  for name in path:gmatch("[^.]+") do
    value = value and value[name]
  end
  return value
end

-- The paths in the text's rows of functions that have the same name.
local function same_names(text)
  local paths = {}
  for group, names in text:gmatch("\n| [%a ]+ | `(cu[.%a]*)` | ([^\n]+) |") do
    for name in names:gsub(", and from SciPy", ""):gmatch("%S+") do
      paths[#paths + 1] = group .. "." .. name
    end
  end
  return paths
end

describe("the page for NumPy's users", function()
  it("names only what the module has", function()
    for _, path in ipairs(same_names(page)) do
      assert.is_function(look_up(path), path)
    end
    for path in page:gmatch("%f[%w]cu%.[%w_.]*[%w_]") do
      assert.is_truthy(look_up(path), path)
    end
    for method in page:gmatch("%f[%w]a:([%w_]+)") do
      assert.is_function(cu.ones(1)[method], method)
    end
    assert.is_truthy(support.read_file("csrc/embed/luacuda.h"):find(page:match("luacuda_[%w_]+")))
  end)

  it("has each of the standard's 174 functions once", function()
    local paths = same_names(page:match("### Under the same name.-###"))
    for cell in page:match("### Under another name.-##"):gmatch("\n| (`[^|]+)") do
      for name in cell:gmatch("[%w_]+") do
        paths[#paths + 1] = "cu." .. name
      end
    end
    local seen = {}
    for _, path in ipairs(paths) do
      assert.is_nil(seen[path], path)
      seen[path] = true
    end
    assert.equal(174, #paths)
  end)
end)

-- Runs the examples of the reference and of the released one, and checks that every function has one.
local cu = require("luacuda")
local support = require("spec.support")

local function plain(value)
  return cu.is_array(value) and value:totable() or value
end

local function run(code)
  local folder <close> = support.folder()
  local scope = { cu = cu, folder = folder.path }
  function scope.expect(wanted, actual)
    assert.same(wanted, plain(actual))
  end
  local chunk = code:gsub("([^\n]+) %-%-> ([^\n]+)", "expect(%2, %1)")
  stub(_G, "print")
  local ok, problem = pcall(assert(load(chunk, "=example", "t", setmetatable(scope, { __index = _G }))))
  _G.print:revert()
  assert.is_true(ok, problem)
end

-- Declares a case for each example on a page. Returns the page's headings and examples.
local function it_runs_examples(text, it, pending)
  local headings, examples = {}, {}
  for heading, body in text:gsub("\n##", "\0##"):gmatch("### ([^\n]+)([^\0]*)") do
    headings[#headings + 1] = heading
    for needs, code in body:gmatch("```lua ?(%a*)\n(.-)```") do
      examples[#examples + 1] = code
      support.it_on(needs == "gpu" and "cuda:0" or "cpu", it, pending)("is right about " .. heading, function()
        run(code)
      end)
    end
  end
  it("has no example that is left out", function()
    assert.equal(select(2, text:gsub("```lua", "")), #examples)
    assert.is_true(#examples > 40)
  end)
  return headings, examples
end

describe("the released reference", function()
  it_runs_examples(support.read_file("spec/released/af21ed3.md"), it, pending)
end)

describe("the reference", function()
  local pages = support.shell("unset LD_PRELOAD; cat docs/reference.md docs/reference/*.md")
  local headings, examples = it_runs_examples(pages, it, pending)

  it("has a heading and an example for each function", function()
    for prefix, functions in pairs({ [""] = cu, ["linalg%."] = cu.linalg, ["fft%."] = cu.fft }) do
      for name, value in pairs(functions) do
        local pattern = '[.:"]' .. prefix .. name .. "%f[^%w_]"
        assert.is_truthy(type(value) == "string" or table.concat(headings, " "):find(pattern), name)
        assert.is_truthy(type(value) == "string" or table.concat(examples):find(pattern), name)
      end
    end
  end)
end)

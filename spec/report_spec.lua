-- Saved reports are read back by Python's own parsers.
local cu = require("luacuda")
local support = require("spec.support")

local HOSTILE = '=1+1,"<b>|*x*</b>&\n\27[31m\xff'

local function sample()
  local rows = {}
  for n = 1, 3 do
    rows[n] = { n = 10 ^ n, label = HOSTILE, median = 1e-6 * 10 ^ n, low = 0.9e-6 * 10 ^ n, high = 2e-6 * 10 ^ n }
    rows[n + 3] = { n = 10 ^ n, label = "flat", median = 0.1 + 0.2, odd = 0 / 0 }
  end
  return cu.report(rows, { title = HOSTILE, columns = { "n", "label", "median" } })
end

-- Saves the report, and returns what the Python expression, over its `text`, prints.
local function read_back(report, name, expression)
  local folder <close> = support.folder()
  report:save(folder.path .. "/" .. name)
  local script = "import csv, io, json, sys, xml.etree.ElementTree as xml\n"
    .. "text = open(sys.argv[1], encoding='utf-8', newline='').read()\nprint(ascii(" .. expression .. "))"
  return (support.shell(("unset LD_PRELOAD; python3 -c %s %s/%s"):format(support.quote(script), folder.path, name)))
end

describe("a saved report", function()
  it("is CSV whose text stays text", function()
    local output = read_back(sample(), "r.csv",
      "[(r['label'], r['median'], 'openblas' in r['machine']) for r in csv.DictReader(io.StringIO(text))][2:4]")
    assert.equal([==[[('\'=1+1,"<b>|*x*</b>&\n\x1b[31m\ufffd', '0.001', True), ]==]
      .. [==[('flat', '0.30000000000000004', True)]]==] .. "\n", output)
  end)

  it("is JSON with a version and the machine", function()
    local output = read_back(sample(), "r.JSON",
      "[(d := json.loads(text))['version'], d['title'][-8:], d['rows'][3], 'cpu' in d['info']]")
    assert.equal([==[[1, '&\n\x1b[31m\ufffd', {'label': 'flat', 'median': 0.30000000000000004, 'n': 10, ]==]
      .. [==['odd': None}, True]]==] .. "\n", output)
  end)

  it("is SVG with ticks, a legend and no stray markup", function()
    local output =
      read_back(sample(), "r.svg", "[e.text for e in xml.fromstring(text).iter() if e.text and e.text.strip()]")
    for _, wanted in ipairs({ "'100'", "'1 ms'", "'flat'", "'n'", '"<b>|*x*</b>&', "OpenBLAS" }) do
      assert.is_truthy(output:find(wanted, 1, true), output)
    end
  end)

  it("is Markdown and HTML that show a label as it is", function()
    assert.is_truthy(read_back(sample(), "r.md", "text"):find([[| =1+1,"&lt;b&gt;\\|\\*x\\*&lt;/b&gt;&amp;]], 1, true))
    assert.equal("(0, 1, 7, 0)\n",
      read_back(sample(), "r.html", "tuple(map(text.count, ('<b>', '<svg', '<tr>', 'src=')))"))
  end)

  it("is a Chrome trace, for a profile", function()
    local profile = cu.profile(function() return cu.ones(9):exp() end)
    assert.equal("[('fill', 'X'), ('exp', 'X')]\n",
      read_back(profile, "p.trace.json",
        "[(e['name'], e['ph']) for e in json.loads(text)['traceEvents'] if e['cat'] == 'kernels']"))
    support.raises(function() sample():save("r.trace.json") end, "only a profile")
    support.raises(function() sample():save("r.txt") end, ".csv", "r.txt")
  end)
end)

describe("a plot", function()
  local function plotted(report)
    local printed = stub(_G, "print")
    report:plot()
    local text = printed.calls[1].vals[1]
    printed:revert()
    return (text:gsub("\27%[%d+m", ""))
  end

  it("has lines over a parameter", function()
    local text = plotted(sample())
    assert.matches("^[^\n]*\n?[^\n]*x[ .]+x[ .]+x\n", text)
    assert.matches("1 ms %+[^\n]*o\n.*median against n, log%-log:  o =1%+1.*x flat$", text)
  end)

  it("has bars for labels, and refuses a report with no numbers", function()
    local rows = { { label = "a", median = 1 }, { label = "bb", median = 18 } }
    assert.equal("a   1.00 s  ██\nbb  18.0 s  " .. ("█"):rep(36), plotted(cu.report(rows)))
    support.raises(function() cu.report({ { label = "a" } }):plot() end, "no column")
  end)
end)

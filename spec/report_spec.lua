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
    assert.equal([==[[2, '&\n\x1b[31m\ufffd', {'label': 'flat', 'median': 0.30000000000000004, 'n': 10, ]==]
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

describe("a report's rows", function()
  local report = cu.report({
    { n = 8, device = "cpu", median = 3, peak = 1 },
    { n = 8, device = "cuda:0", median = 2, peak = 5, warning = "noisy" },
    { n = 64, device = "cpu", error = "no room" },
    { n = 64, device = "cuda:0", median = 0 / 0, peak = 7 },
  })

  it("are found by their values, or by the least of one", function()
    assert.equal(report.rows[2], report:best())
    assert.equal(report.rows[1], report:best("peak"))
    assert.equal(report.rows[4], report:find({ n = 64.0, device = "cuda:0" }))
    support.raises(function() report:find({ n = 8 }) end, "report_spec.lua", "2 rows have n = 8")
    support.raises(function() report:find({ n = 9 }) end, "no row has n = 9")
    support.raises(function() report:best("time") end, "no row has 'time'", "device")
    support.raises(function() report:best("device") end, "no row has a number")
  end)

  it("pivot, and keep their warnings", function()
    local pivot = report:pivot({ rows = "n", columns = "device", value = "peak" })
    assert.same({ { n = 8, cpu = 1, ["cuda:0"] = 5, warning = "cuda:0: noisy" },
      { n = 64, ["cuda:0"] = 7, warning = "cpu: no room" } }, pivot.rows)
    assert.matches("^ n  cpu  cuda:0  warning\n 8  1 B     5 B", tostring(pivot))
    assert.same({ { device = "cpu", ["n = 8"] = 3 } },
      report:pivot({ rows = "device", columns = "n", where = { peak = 1 } }).rows)
    support.raises(function() report:pivot({ rows = "n", columns = "n" }) end, "several rows have n = 8")
    local close = cu.report({ { n = 1, b = 0.99991, median = 1 }, { n = 1, b = 0.99992, median = 2 } })
    pivot = close:pivot({ rows = "n", columns = "b" })
    assert.same({ { n = 1, ["b = 0.9999"] = 1, ["b = 0.9999 #2"] = 2 } }, pivot.rows)
    support.raises(function() report:pivot({ rows = "n" }) end, "columns must be a key")
  end)
end)

describe("in a notebook", function()
  after_each(function() _G.ilua = nil end)

  it("a report is HTML, and a picture a PNG", function()
    assert.matches("<table>.*&lt;b&gt;.*<svg", sample():mime_bundle_repr()["text/html"])
    assert.matches("^iVBORw0KGgo", cu.picture(cu.eye(3)):mime_bundle_repr()["image/png"])
  end)

  it("each is handed to the display function that xeus-lua has", function()
    local report, shown = sample(), {}
    _G.ilua = { display = { html = function(text) shown[#shown + 1] = text end } }
    cu.picture(cu.eye(3)):display()
    function _G.ilua.display.display_data(value) shown[#shown + 1] = value end
    report:display()
    assert.matches('<img [^>]*base64,iVBOR', shown[1])
    assert.equal(report, shown[2])
  end)
end)

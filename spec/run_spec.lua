-- `luacuda run` and `luacuda diff` on a user's own files, away from the checkout.
local cu = require("luacuda")
local support = require("spec.support")

local COMMAND = support.lua .. " " .. support.shell("pwd"):gsub("\n", "") .. "/lua/bin/luacuda"

local folder
before_each(function() folder = support.folder() end)
after_each(function() local _ <close> = folder end)

-- Returns the output and the status.
local function shell(commands)
  local output = support.shell(('luacuda() { %s "$@"; }; cd %s\n%s\necho $?'):format(COMMAND, folder.path, commands))
  local text, status = output:match("^(.-)(%d+)\n$")
  return text, tonumber(status)
end

local function write(name, text)
  support.write_file(folder.path .. "/" .. name, text)
end

local function blocks(page, language)
  local found = {}
  for code in support.read_file(page):gmatch("```" .. language .. "\n(.-)```") do
    found[#found + 1] = code
  end
  return found
end

describe("a user's experiment #process", function()
  it("is saved with all that it measures, prints and draws", function()
    write("it's.lua", [[
      local a = cu.ones(99)
      print("<start>", 1, nil, arg[1])
      cu.compare({ { "add", function() return a + a end }, { "scale", function() return 2 * a end } },
        { budget = 0.01 })
      local named = cu.timeit(function() return a:sum() end, { budget = 0.01 })
      named.label = "sum"
      cu.timeit(function() return -a end, { budget = 0.01 })
      print(cu.profile(function() return a + a end), cu.picture(cu.eye(2)))
      print("So it is.")]])
    local git = "(unset LD_PRELOAD; git init -q . && git add . && git -c user.name=s -c user.email=s@example.invalid"
    local commit = shell(git .. " commit -qm s && git rev-parse HEAD)")
    local output, status = shell([[luacuda run "it's.lua" --repeat 2 --out out]])
    assert.equal(0, status, output)
    assert.matches("<start>\t1\tnil\tnil\n.*Over 2 processes", output)
    local report = cu.load_report(folder.path .. "/out/report.json")
    assert.same({ commit:sub(1, -2), false }, { report.commit, report.modified })
    for _, label in ipairs({ "add", "scale", "sum", "timeit 2" }) do
      local row = report:find({ experiment = "it's", label = label })
      assert.near((row.medians[1] + row.medians[2]) / 2, row.median, 1e-15)
    end
    assert.equal(1, report:find({ operation = "add" }).calls)
    local page = support.read_file(folder.path .. "/out/report.html")
    assert.matches("Conclusions.*<dd>So it is.*&lt;start&gt;.*<td>scale.*roofline of cpu.*base64,iVBOR", page)
  end)

  it("is gated on what is surely slower", function()
    local script = "print(cu.report({ { label = 'mine', median = %s }, { label = 'other', median = 1 } }))"
    for name, median in pairs({ old = 1, same = 1.03, slower = 5 }) do
      write(name .. ".lua", script:format(median))
      assert.equal(0, select(2, shell(("luacuda run %s.lua --repeat 4 --json %s.json"):format(name, name))))
    end
    assert.equal(0, select(2, shell("luacuda diff old.json same.json --fail-slower 5")))
    assert.equal(0, select(2, shell("luacuda diff old.json slower.json")))
    assert.equal(0, select(2, shell("luacuda diff slower.json old.json --fail-slower 0")))
    assert.equal(0, select(2, shell("luacuda diff old.json slower.json --fail-slower 5000")))
    local output, status = shell("luacuda diff old.json slower.json --fail-slower=5%")
    assert.equal(3, status)
    assert.matches("Too slow: mine is 5.00x slower.\n1 of 2 rows", output)
    write("else.lua", "print(cu.report({ { label = 'new', median = 1 } }))")
    output, status = shell("luacuda run else.lua --json else.json && luacuda diff old.json else.json --fail-slower 5")
    assert.same({ 1, "nothing to judge" }, { status, output:match("nothing to judge") })
  end)

  it("runs as a plain script does, with its modules, its globals and os.exit", function()
    write("helper.lua", "print(cu.report({ { label = 'helper', median = SIZE, samples = 'many', times = 2 } }))")
    write("mine.lua", [[
      SIZE = 3
      require("helper")
      print(cu.report({ { n = 1, way = "a", median = 4 } }):pivot({ rows = "n", columns = "way" }))
      cu.report({ { step = 1, loss = 5 }, { step = 2, loss = 6 } }):plot()
      os.exit(true)]])
    shell("unset LD_PRELOAD; mkdir other; echo 'print(cu.report({ { median = 7 } }))' >other/mine.lua")
    local output, status = shell("luacuda run mine.lua other/mine.lua --repeat 2 --out out")
    assert.equal(0, status, output)
    local report = cu.load_report(folder.path .. "/out/report.json")
    local helper = report:find({ label = "helper" })
    assert.same({ { 3, 3 }, "many", 2 }, { helper.medians, helper.samples, helper.times })
    assert.same({ 4, 6 }, { report:find({ way = "a" }).median, report:find({ step = 2 }).loss })
    assert.equal(7, report:find({ experiment = "other/mine.lua" }).median)
    assert.matches("<td[^>]*>6<.*<svg", support.read_file(folder.path .. "/out/report.html"))
  end)

  it("does not pass a gate by failing, or by having a column named error", function()
    local function gate(row, ending)
      local script = "print(cu.report({ { label = 'a', median = 1 }, { label = 'b', %s } })) %s"
      write("mine.lua", script:format(row, ending))
      local commands = "luacuda run mine.lua --json new.json; test -e old.json || luacuda run mine.lua --json old.json;"
      return select(2, shell(commands .. "luacuda diff old.json new.json --fail-slower 5"))
    end
    assert.equal(0, gate("median = 1, error = 0.01", ""))
    assert.equal(3, gate("median = 9, error = 0.01", ""))
    assert.equal(3, gate("time = 9", ""))
    assert.equal(1, gate("error = 'no room'", ""))
    assert.equal(1, gate("median = 1", "os.exit(4)"))
  end)

  it("is named with its line if it fails, and the others still run", function()
    write("dot.lua", "\ncu.compare(7)")
    write("broken.lua", "x = = 1")
    write("fine.lua", "print('fine')")
    local output, status = shell("luacuda run dot.lua broken.lua fine.lua --out out")
    assert.equal(1, status)
    assert.matches("dot failed: dot.lua:2: compare: .*broken failed: broken.lua:1: .*\nfine\n", output)
    assert.matches("did not finish", cu.load_report(folder.path .. "/out/report.json").warning)
    output, status = shell("luacuda run dot.lua --repeat 3 --json none.json; test -e none.json")
    assert.same({ 1, "process 1 of 3 failed" }, { status, output:match("process 1 of 3 failed") })
  end)
end)

describe("the tutorial #process", function()
  local function follow(environment)
    write("smooth.lua", table.concat(blocks("docs/tutorial.md", "lua")))
    local commands = blocks("docs/tutorial.md", "sh")[1]:gsub("repeat 5", "repeat 1") -- to be quick
    local output = shell(("export LUACUDA_CACHE_DIR=$PWD/cache %s; %s"):format(environment, commands))
    assert.matches("5 operations in 1 kernel.*The fastest is span = %d+, at [^\n]*remembered", output)
    local changes = cu.load_report(folder.path .. "/after/report.json")
      :diff(cu.load_report(folder.path .. "/before/report.json"))
    assert.is_true(changes:find({ label = "tuned kernel" }).ratio > 0)
    assert.matches("\nnew: after/report.json", output)
  end

  it("runs with no GPU", function() follow("CUDA_VISIBLE_DEVICES=") end)
  support.it_on("cuda:0", it, pending)("runs", function() follow("") end)
end)

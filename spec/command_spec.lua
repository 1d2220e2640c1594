local support = require("spec.support")

local COMMAND = support.lua .. " " .. support.shell("pwd"):gsub("\n", "") .. "/lua/bin/luacuda "

-- Returns standard output, standard error and the status.
local function luacuda(arguments, input)
  local folder <close> = support.folder()
  support.write_file(folder.path .. "/in", input or "")
  local status = support.shell(("cd %s && %s <in >out 2>err; echo $?"):format(folder.path, COMMAND .. arguments))
  return support.read_file(folder.path .. "/out"), support.read_file(folder.path .. "/err"), tonumber(status)
end

describe("the command #process", function()
  it("has help, a version and info", function()
    assert.matches("^usage: luacuda", (luacuda("--help")))
    assert.same({ "luacuda " .. require("luacuda").version .. "\n", "", 0 }, { luacuda("--version") })
    assert.matches("^cpu .*\nopenblas ", (luacuda("info")))
  end)

  it("runs code and scripts, with a byte-order mark and CRLF too", function()
    assert.same({ "3.0\n", "", 0 }, { luacuda("-e 'print(cu.ones(3):sum())'") })
    assert.same({ "in\ta b\t-x\n", "", 0 },
      { luacuda("in 'a b' -x", "\xEF\xBB\xBFlocal x = 1\r\nprint(arg[0], ...)\r\n") })
  end)

  it("fails on standard error, with a status", function()
    for arguments, wanted in pairs({
      ["-e 'cu.ones()'"] = { 1, "(command line):1: ones: shape" },
      ["-e 'x ='"] = { 1, "near <eof>" },
      ["nothing.lua"] = { 1, "cannot open nothing.lua" },
      ["--wrong"] = { 2, "unknown option '--wrong'" },
      ["run ../dot"] = { 2, "unknown experiment" },
      ["run --out"] = { 2, "needs a folder" },
      ["run --out in/x"] = { 1, "cannot make the folder" },
      ["run --repeat 0"] = { 2, "--repeat needs a whole number" },
      ["time"] = { 2, "needs an expression" },
      ["time --wrong 1"] = { 2, "unknown option '--wrong'" },
      ["time --budget soon 1"] = { 2, "--budget needs a number of seconds, got 'soon'" },
      ["diff in"] = { 2, "two reports" },
      ["diff in in --fail-slower"] = { 2, "needs a percentage" },
      ["diff in in"] = { 1, "luacuda: in: it is empty" },
      ["-e 'cu.ones(3):sum{dim = 1}'"] = { 1, "'axis'" },
      ["-e 'cu.max(cu.ones(3), 0)'"] = { 1, "cu.maximum" },
    }) do
      local output, errors, status = luacuda(arguments)
      assert.same({ "", wanted[1] }, { output, status })
      assert.is_truthy(errors:find(wanted[2], 1, true), errors)
    end
  end)

  it("times one expression, or compares several", function()
    assert.matches("a call .* on cpu", (luacuda("time -s 'local a = cu.ones(99)' 'a + a'")))
    assert.matches("\na %+ a .*baseline.*\n%-a ", (luacuda("time -s 'a = cu.ones(99)' 'a + a' -a")))
    assert.matches("^[^\n]* a call .*7 samples of 3", (luacuda("time --budget 1 --samples=7 -n 3 1")))
  end)

  it("lists the user's own calls after an error", function()
    local script = "local function inner() cu.timeit(7) end\nlocal function outer()\n  inner()\nend\nouter()"
    local _, errors = luacuda("in", script)
    local calls = errors:match("^luacuda: in:1: timeit: [^\n]*\n(.*)")
    assert.equal("  from in:1, in inner\n  from in:3, in outer\n  from in:5\n", calls)
  end)

  it("writes one page from any folder", function()
    local folder <close> = support.folder()
    local _, errors, status = luacuda(("run mandelbrot heat --quick --out %s/new/report"):format(folder.path))
    assert.same({ "", 0 }, { errors, status })
    local page = support.read_file(folder.path .. "/new/report/report.html")
    assert.matches("Conclusions.*<dd>On .*<h2>mandelbrot.*<table>.*<svg.*base64,iVBORw0KGgo.*<h2>heat.*openblas", page)
  end)

  it("reaches its prompt without loading a GPU library", function()
    assert.equal("nil\n", (luacuda("", 'io.open("/proc/self/maps"):read("a"):match("libcu%a+%.so")')))
  end)
end)

describe("the REPL #process", function()
  it("prints expressions, keeps locals, and goes on after an error", function()
    local output, errors, status = luacuda("", table.concat({
      "\xEF\xBB\xBFlocal n, a = 1, cu.ones({2, 3})\r",
      "local function bump()",
      "  n = n + 1 -- a comment",
      "end",
      "error('oops')",
      "bump(); local limit <const> = 7",
      "n = n * 10",
      "bump()",
      "n, limit, a.shape, _G.n",
      "local n = 'new'",
      "1 +",
      "2, n",
      "x = = 1",
      "%time a:sum()",
      "%wrong 1",
    }, "\n"))
    assert.matches("^21\t7\t{2, 3}\tnil\n3\tnew\n6.0\n[%d.]+ [mµn]+s\n$", output)
    assert.matches("^input:1: oops\ninput:1: [^\n]*near '='\nunknown command %%wrong[^\n]*\n$", errors)
    assert.equal(0, status)
  end)

  it("measures, and has help", function()
    local input = "%timeit cu.ones(9)\n%profile cu.ones(9)\n?a:sum\n?cu.crossover\n?\n?cu.nothing\nif x then"
    local output, errors = luacuda("", input)
    assert.matches("a call.*%-bound: .*cu.sum%(a%).*The size from which.*%%timeit CODE.* matmul ", output)
    assert.matches("no help on 'cu.nothing'.*'end' expected", errors)
  end)

  it("takes IPython's habits", function()
    local folder <close> = support.folder()
    local script = "#!/bin/lua\nlocal mine = ... .. arg[1]\nfunction fail() error('x') end"
    support.write_file(folder.path .. "/my file", script)
    local output, errors = luacuda("", table.concat({
      "6 * 7", "_ + 1", "%timeit -n10 -r4 -_", "_.loops", "%timeit --quick 1", "help", "help(cu.eye)", "?kernels",
      ('%%run "%s/my file" ab'):format(folder.path), "mine", "fail()", "cu.jit(function(x, y) end)",
    }, "\n"))
    assert.matches("^42\n43\n[^\n]*4 samples of 10.*\n10\nType Lua.*\ncu%.eye.*\n# Kernels in Lua.*\nabab\n", output)
    assert.matches("\nkernel input:1%(x, y%)\n$", output)
    assert.matches("^unknown option '%-%-quick'\n[^\n]*: x\n  from [^\n]*file:3, in fail\n  from input:1\n$", errors)
    assert.matches("^input:1: timeit: [^\n]*\n$", (select(2, luacuda("", "cu.timeit(1)"))))
    assert.equal("cc\n", (luacuda(("-i '%s/my file' c"):format(folder.path), "mine")))
  end)

  it("edits, completes, remembers and is interrupted on a real terminal #build", function()
    local output, ok = support.shell("python3 spec/support/terminal.py " .. COMMAND)
    assert.is_true(ok, output)
  end)
end)

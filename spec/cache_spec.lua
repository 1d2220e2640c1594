-- The disk cache of compiled code: rebuilt or bypassed, and never wrong.
local cu = require("luacuda")
local support = require("spec.support")

-- Each prints a right answer, and how many compilations that took.
local SCRIPTS = {
  C = [[local answer = cu.cfunction("int f(void) { return 40 + 2; }", "f")()]],
  CUDA = [=[
    local source = "__global__ void f(int *a) { __shared__ char s[42]; s[*a] = 1; *a = s[a[1]]; }"
      .. "__global__ void g() {}"
    local answer = cu.kernel(source, "g") and cu.kernel(source, "f").shared // 42 * 42]=],
}
local REPORT = [[ io.write(answer, " ", require("luacuda.core").counters().compilations)]]
local COMPILED, CACHED = "42 1", "42 0"

local function shell(command, ...)
  local output, ok = support.shell("unset LD_PRELOAD; " .. command:format(...))
  assert.is_true(ok, output)
  return output
end

for language, script in pairs(SCRIPTS) do
  local it = (language == "C" or cu.info().toolkit) and it or pending
  local function run(cache, before)
    return (support.run_lua((before or "") .. " " .. script .. REPORT, "LUACUDA_CACHE_DIR=" .. cache))
  end

  describe(("the cache of %s #process"):format(language), function()
    it("is made, private, on first use", function()
      local folder <close> = support.folder()
      assert.same({ COMPILED, CACHED }, { run(folder.path .. "/a/b"), run(folder.path .. "/a/b") })
      assert.equal("700\n600\n", shell("cd %s/a && stat -c %%a b b/*", folder.path))
    end)

    it("is rebuilt when an entry is damaged", function()
      local folder <close> = support.folder()
      run(folder.path)
      local entry = shell("printf %%s %s/*", folder.path)
      local bytes = support.read_file(entry)
      local function flipped(at) return bytes:sub(1, at - 1) .. string.char(bytes:byte(at) ~ 1) .. bytes:sub(at + 1) end
      local damages = { "", bytes:sub(1, -2), bytes .. "\0", flipped(8), flipped(30), flipped(#bytes - 999) }
      for _, damaged in ipairs(damages) do
        support.write_file(entry, damaged)
        assert.equal(COMPILED, run(folder.path))
      end
      assert.equal(CACHED, run(folder.path))
      for _, make in ipairs({ "mkfifo", "ln -s /dev/zero", "mkdir" }) do
        shell("rm %s && %s %s", entry, make, entry)
        assert.equal(COMPILED, run(folder.path))
      end
      assert.equal("1\n", shell("ls -A %s | wc -l", folder.path))
    end)

    it("is read, or bypassed, when it is read-only", function()
      local folder <close> = support.folder()
      local as_user = "require('spec_helper').drop_privileges()" -- root may write anywhere
      run(folder.path .. "/warm")
      shell("cd %s && mkdir cold && chmod -R a-w cold warm", folder.path)
      assert.same({ CACHED, COMPILED }, { run(folder.path .. "/warm", as_user), run(folder.path .. "/cold", as_user) })
      assert.equal("", shell("cd %s && ls -A cold && chmod -R u+w .", folder.path))
      assert.equal(COMPILED, run("/dev/null/cache"))
    end)

    it("is bypassed when strangers can write to it", function()
      local folder <close> = support.folder()
      run(folder.path)
      for _, target in ipairs({ "/*", "" }) do
        shell("chmod o+w %s%s", folder.path, target)
        assert.equal(COMPILED, run(folder.path))
      end
    end)

    it("is written by eight processes at once", function()
      local folder <close> = support.folder()
      local one = ("LUACUDA_CACHE_DIR=%s/new %s -e %s"):format(folder.path, support.lua,
        support.quote("local cu = require 'luacuda' " .. script .. " print(answer)"))
      assert.equal(("42\n"):rep(8), (support.shell((one .. " & "):rep(8) .. "wait")))
      assert.same({ CACHED, "1\n" }, { run(folder.path .. "/new"), shell("ls -A %s/new | wc -l", folder.path) })
    end)

    it("drops the entries longest unused past 256 MiB, and no file that is not its own", function()
      local folder <close> = support.folder()
      shell([[cd %s && for year in 2001 2002 2003 2004; do
        truncate -s 100M kernel-$year notes-$year && touch -d $year-01-01 kernel-$year notes-$year; done]], folder.path)
      assert.same({ COMPILED, CACHED }, { run(folder.path), run(folder.path) })
      assert.equal("kernel-2003 kernel-2004 4\n", shell("cd %s && echo kernel-200? $(ls notes-* | wc -l)", folder.path))
    end)
  end)
end

describe("a header that the C compiler finds by itself #process", function()
  it("is read afresh, wherever it is found", function()
    local folder <close> = support.folder()
    local places = {
      { "answer.h", "CPATH=" .. folder.path },
      { "answer.h", "C_INCLUDE_PATH=" .. folder.path },
      { "answer.h", "", ("'-isystem%s'"):format(folder.path) },
      { "fenv.h", "CPATH=" .. folder.path }, -- in place of the standard one
    }
    for _, place in ipairs(places) do
      local script = ([[
        for answer = 1, 2 do
          io.open(%q, "w"):write("#define ANSWER ", answer + os.getenv("MORE")):close()
          io.write(cu.cfunction("#include <%s>\nint f(void) { return ANSWER; }", "f", { options = { %s } })())
        end]]):format(folder.path .. "/" .. place[1], place[1], place[3] or "")
      local environment = ("LUACUDA_CACHE_DIR=%s/cache %s MORE="):format(folder.path, place[2])
      assert.equal("1234", support.run_lua(script, environment .. 0) .. support.run_lua(script, environment .. 2))
    end
  end)
end)

describe("the kernels that luacuda writes for a GPU #build #process", function()
  local it = cu.info().toolkit and it or pending

  it("are cached too", function()
    local folder <close> = support.folder()
    local script = [[
      local x, answer = cu.ones(3), 42
      require("luacuda.core").rehearse_for_gpu(true)
      cu.compile(function() return x * 2 + 1 end)()
      local k = cu.jit(function(a) local i = cu.index() a[i] = cu.exp(a[i]) end)
      k:describe({ threads = 3, target = "cuda" }, x)]]
    local function run() return (support.run_lua(script .. REPORT, "LUACUDA_CACHE_DIR=" .. folder.path)) end
    assert.same({ "42 3", CACHED }, { run(), run() })
  end)
end)

describe("a full disk #process", function()
  local it = cu.info().toolkit and it or pending

  it("leaves no part of an entry in the cache", function()
    local folder <close> = support.folder()
    local full = "trap '' XFSZ; ulimit -f 1; LUACUDA_CACHE_DIR=" .. folder.path
    assert.same({ COMPILED, "" }, { support.run_lua(SCRIPTS.CUDA .. REPORT, full), shell("ls -A %s", folder.path) })
  end)

  it("under the C compiler is an error that names the file", function()
    local folder <close> = support.folder()
    local output = support.run_lua(SCRIPTS.C, "trap '' XFSZ; ulimit -f 1; LUACUDA_CACHE_DIR= TMPDIR=" .. folder.path)
    assert.matches("cfunction: cannot write .*/code.c: File too large", output)
    assert.equal("", shell("ls -A %s", folder.path))
  end)
end)

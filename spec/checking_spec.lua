-- No case passes a check on the strength of another case's answer.
local cu = require("luacuda")
local support = require("spec.support")

local raises = support.raises
local N, QUICK = 100000, { samples = 1, loops = 1 }

local double = cu.jit(function(y, x)
  local i = cu.index()
  y[i] = 2 * x[i]
end)

-- A kernel that does only the first `count` elements.
local function doubled(y, x, count)
  double:launch({ threads = count }, y, x)
  return y
end

describe("a check", function()
  support.each_device(it, pending, function(device, it)
    local function ones(dtype)
      return cu.ones(N, { device = device, dtype = dtype })
    end

    local function compare(right, wrong)
      return cu.compare({ { "right", right }, { "wrong", wrong } }, QUICK)
    end

    it("sees what a case leaves unwritten in a new array", function()
      for _, dtype in ipairs({ "float32", "float64", "float16", "int8", "int64" }) do
        local x = ones(dtype)
        local function case(count)
          return function()
            local y <close> = cu.empty(N, { like = x }) -- back to the pool, with its answer
            return doubled(y, x, count):copy_to_host()
          end
        end
        raises(function() compare(case(N), case(N - 1)) end, "disagree")
        raises(function() compare(case(10), case(10)) end, "disagree")
        assert.is_true(compare(case(N), case(N))[2].checked)
      end
    end)

    it("says how much was left, in an array made before it began", function()
      local x = ones()
      ;(x * 2):free()
      local y = cu.empty(N, { like = x })
      raises(function() compare(function() return x * 2 end, function() return doubled(y, x, 10) end) end,
        "'wrong' leaves 99990 of 100000 elements unwritten")
    end)

    it("sees it in a sweep's set-up, through a sum, and through a graph", function()
      local x = ones()
      for _, finish in ipairs({ cu.copy, cu.sum, cu.capture }) do
        raises(function()
          cu.sweep({ over = { { "block", { 100, 256 } } }, check = "block", samples = 1, loops = 1, case = function(p)
            local y = cu.empty(N, { like = x })
            local function work() return doubled(y, x, N // p.block * p.block) end
            return finish == cu.capture and cu.capture(work) or function() return finish(work()) end
          end })
        end, "(block = 100) and (block = 256) disagree")
      end
    end)

    it("starts each case from the same contents of an output that they share", function()
      local x = ones()
      for _, make in ipairs({ cu.empty, cu.zeros }) do
        for _, read in ipairs({ function(y) return y end, cu.copy_to_host, cu.sum }) do
          local function sharing(count)
            local y = make(N, { like = x })
            return compare(function() return read(doubled(y, x, N)) end,
              function() return read(doubled(y, x, count)) end)
          end
          raises(function() sharing(N // 2) end, "disagree")
          assert.is_true(sharing(N)[2].checked)
        end
      end
    end)

    it("is not fooled by a second try, a launch of no threads, or an output made on first use", function()
      local x, y = ones(), cu.empty(N, { device = device })
      for _, count in ipairs({ 10, 10, 0 }) do
        raises(function()
          compare(function() return doubled(y, x, N):sum() end, function() return doubled(y, x, count):sum() end)
        end, "disagree", "they write one array")
      end
      local lazy
      raises(function()
        cu.sweep({ over = { { "count", { N, 10 } } }, check = "count", samples = 1, loops = 1, case = function(p)
          lazy = lazy or cu.empty(N, { like = x })
          return function() return doubled(lazy, x, p.count) end
        end })
      end, "disagree")
    end)

    it("does not vouch for a case whose output held the answer, unless it writes it all again", function()
      local x = ones()
      local y = x * 2
      local function library() return x * 2 end
      assert.is_true(compare(library, function() return doubled(y, x, N) end)[2].checked)
      for _, case in ipairs({ function() return doubled(y, x, 10) end, function() return y end }) do
        local row = compare(function() return doubled(y, x, N) end, case)[2]
        assert.is_false(row.checked)
        assert.matches("unchecked: its output held the answer already", row.warning)
        assert.equal(2 * N, y:sum())
      end
    end)

    it("leaves alone an input that an earlier case put in place", function()
      local source, staged = "void first(double *out, double *x) { *out = *x; }", cu.empty(N, { device = device })
      local first = device == "cpu" and cu.cfunction(source, "first")
        or cu.kernel("__global__ " .. source, "first"):bind({ grid = 1, block = 1 })
      local function in_place()
        local out = cu.empty(1, { like = staged })
        return first(out, staged) or out
      end
      assert.is_true(compare(function() return in_place(staged:fill(3)) end, in_place)[2].checked)
    end)

    it("passes cases that leave a set border alone, or work in place", function()
      local x, bordered = ones(), cu.full(N, 7, { device = device })
      local function interior() return doubled(bordered, x, N - 1) end
      assert.is_true(compare(interior, interior)[2].checked)
      assert.same({ 2, 7 }, { bordered[1], bordered[N] })
      local function in_place() return doubled(x, x, N) end
      assert.is_true(compare(in_place, in_place)[2].checked)
    end)

    it("loses nothing that a sweep's points or their set-ups write", function()
      local notes, input = cu.zeros(3, { device = device }), cu.zeros(3, { device = device })
      local report = cu.sweep({ over = { { "k", { 1, 2, 3 } } }, check = "k", samples = 1, loops = 1, case = function(p)
        input:fill(p.k)
        return function()
          notes[p.k] = p.k
          return input:add(0, { out = input }):sum() / p.k
        end
      end })
      assert.same({ 1, 2, 3 }, notes:totable())
      assert.is_nil(report.rows[3].error)
    end)

    it("counts none of its work as the case's, and leaves nothing behind", function()
      local x, y = ones(), ones()
      local before = support.live_bytes()
      local function case() return doubled(cu.empty(N, { like = x }), doubled(y, x, N), N) end
      local row = compare(case, case)[2]
      assert.same({ device == "cpu" and 0 or 2, 0, 8 * N }, { row.launches, row.uploaded, row.peak })
      raises(function() compare(case, function() error(case().dtype) end) end, "float64")
      assert.equal(before, support.live_bytes())
      if cu.memory(device).cached > 0 then -- with pools, it is poisoned no longer
        ones():free()
        assert.equal(N, cu.empty(N, { like = x }):sum())
      end
    end)
  end)
end)

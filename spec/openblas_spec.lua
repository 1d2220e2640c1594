-- How work shares threads with OpenBLAS, which may be built with pthreads, with OpenMP or serial.
-- `make test-openblas` runs this with the last two, and names each in SPEC_OPENBLAS.
local support = require("spec.support")

local BUILD = os.getenv("SPEC_OPENBLAS")

-- Each case has a process of its own, in which OpenMP and OpenBLAS would take six threads.
local function run(source)
  local prelude = [[
    local working_threads = require("spec.support.working_threads")
    local in_child = require("spec_helper").in_child
    local function operand(n, dtype) return (cu.rand({ n, n }) + n * cu.eye(n)):astype(dtype) end
  ]]
  local output, ok = support.run_lua(prelude .. source, "OMP_NUM_THREADS=6 OPENBLAS_NUM_THREADS=6")
  assert.is_true(ok, output)
  return output
end

-- With cu.threads at 1, 4 and then 2, that many threads do the work on `a`, or `most` if that is fewer.
-- `ignores_helpers` leaves out luacuda's own threads, which making `a` starts before OpenBLAS has any.
local function assert_shared(work, dtype, most, ignores_helpers)
  local output = run(([[
    local a = operand(640, %q)
    local ignored = %s and working_threads.others() or {}
    for _, count in ipairs({ 1, 4, 2 }) do
      cu.threads(count)
      io.write(working_threads.count(function() %s end, math.min(count, %d), ignored), " ")
    end]]):format(dtype, ignores_helpers or false, work, most))
  assert.equal(("1 %d %d "):format(math.min(4, most), math.min(2, most)), output)
end

describe("OpenBLAS in a #process", function()
  local openblas_threads = support.has_serial_openblas() and 1 or 4

  local if_named = BUILD and it or pending
  if_named("is the build that was asked for", function()
    assert.matches("/openblas%-" .. BUILD .. "/", run("cu.info() print(io.open('/proc/self/maps'):read('a'))"))
  end)

  it("multiplies real matrices on as many threads as cu.threads says", function()
    assert_shared("a:matmul(a.T)", "float64", 4)
  end)

  it("multiplies complex matrices on that many too, unless it is serial", function()
    assert_shared("a:matmul(a)", "complex64", openblas_threads)
  end)

  it("factors a large matrix on that many too, unless it is serial", function()
    local ignores_helpers = true -- they copy the matrix, which under a sanitizer rivals factoring it
    assert_shared("cu.linalg.inv(a)", "complex128", openblas_threads, ignores_helpers)
  end)

  local WORK_AND_FORK = [[
    local a = operand(320, "float64")
    local function work()
      assert(cu.allclose(cu.matmul(a, cu.linalg.inv(a), { algorithm = "blas" }), cu.eye(320)))
    end
    work()
    print(in_child(work), in_child(function() work() assert(in_child(work)) end))
    work()]]

  it("works in a forked child and in its child, after threaded work", function()
    assert.equal("true\ttrue\n", run(WORK_AND_FORK))
  end)

  it("does so too if the host program loaded it", function()
    assert.equal("true\ttrue\n", run("assert(package.loadlib('libopenblas.so.0', '*')) " .. WORK_AND_FORK))
  end)

  local with_openmp = BUILD == "openmp" and it or pending
  with_openmp("leaves OpenMP's own number of threads to the user's code", function()
    assert.equal("6\n", run([[
      cu.threads(2)
      local a = operand(320, "float64")
      cu.linalg.inv(cu.matmul(a, a, { algorithm = "blas" }))
      local source = "int omp_get_max_threads(void); int most(void) { return omp_get_max_threads(); }"
      print(cu.cfunction(source, "most", { options = { "-l:libgomp.so.1" } })())]]))
  end)
end)

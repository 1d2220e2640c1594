-- The real functions against the C library's, computed in long double: the special values, and the last digits.
local cu = require("luacuda")
local support = require("spec.support")

local COUNT = math.tointeger(tonumber(os.getenv("SAMPLES") or "2000"))

local ORACLE = [[
#include <math.h>
static long double logaddexpl(long double x, long double y) {
  if (x == y) return x + logl(2);
  return x > y ? x + log1pl(expl(y - x)) : y + log1pl(expl(x - y));
}
static long double exactly(int which, long double x, long double y) {
  switch (which) { %s }
  return 0;
}
// Each error, in units of the last place of a float with those digits. `by_terms` is for a result that is the
// sum of the larger operand and a term that may cancel it.
void measure(int which, double *errors, const double *got, const double *xs, const double *ys, int count,
             int by_terms, int digits, double tiniest, double largest) {
  for (int i = 0; i < count; i++) {
    const long double exact = exactly(which, xs[i], ys[i]);
    const long double larger = by_terms ? fmax(xs[i], ys[i]) : 0;
    const long double size = fmaxl(fabsl(exact), fmaxl(fabsl(larger), fabsl(exact - larger)));
    const long double unit = fmaxl(size == 0 ? 0 : ldexpl(1, ilogbl(fminl(size, largest)) - digits + 1), tiniest);
    if (isnan(exact) || isnan(got[i])) errors[i] = isnan(exact) && isnan(got[i]) ? 0 : INFINITY;
    else if (exact == 0 && got[i] == 0) errors[i] = !signbit(exact) == !signbit(got[i]) ? 0 : INFINITY;
    else if (isinf(got[i])) errors[i] = fabsl(exact) > largest && (exact < 0) == (got[i] < 0) ? 0 : INFINITY;
    else errors[i] = fabsl(got[i] - exact) / unit;
  }
}]]
local NAMES = { "acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cbrt", "cosh", "erf", "erfc", "exp2",
  "expm1", "hypot", "lgamma", "log10", "log2", "logaddexp", "sinh", "copysign", "trunc" }
local TAKES_TWO = { atan2 = true, hypot = true, logaddexp = true, copysign = true, nextafter = true, logical_and = true,
  logical_or = true, logical_xor = true }
local IS_EXACT = { copysign = true, trunc = true }

local cases = {}
for which, name in ipairs(NAMES) do
  cases[which] = ("case %d: return %sl(%s);"):format(which, name, TAKES_TWO[name] and "x, y" or "x")
end
ORACLE = ORACLE:format(table.concat(cases, "\n"))

local LIMITS = {
  float16 = { digits = 11, tiniest = 2 ^ -24, largest = 65504, ulps = 1 },
  float32 = { digits = 24, tiniest = 2 ^ -149, largest = 0x1.fffffep127, ulps = 4 },
  float64 = { digits = 53, tiniest = 2 ^ -1074, largest = 0x1.fffffffffffffp1023, ulps = 4 },
}

-- Where lgamma is 0, and its neighbours' values have the fewest digits to spare.
local ZEROS = { 1, 2, -2.4570247382208006, -2.7476826467274127, -3.14358088834998, -3.955294284858598,
  -4.039361839740537, -6.001385294453155, -9.999997244266295 }

-- Every pair of edge values, then values of every magnitude, of ordinary ones, and near whole numbers and ZEROS.
local function operands(limits)
  local sizes = cu.array({ 0, limits.tiniest, 1e-30, 0.5, 1, 2, 2.5, 27, 89, 710, limits.largest, math.huge, 0 / 0 })
  local edges = cu.concat({ sizes, -sizes })
  local grid = { #edges, #edges }
  local function scattered(edge_values)
    local function spread(least, most)
      return cu.randn(COUNT) * cu.exp(cu.rand(COUNT) * (most - least) + least)
    end
    local closest = -limits.digits * math.log(2)
    local zeros = cu.take(cu.array(ZEROS), cu.randint(1, #ZEROS, COUNT))
    return cu.concat({ edge_values:broadcast_to(grid):reshape(-1), cu.array(ZEROS), spread(-3, 3), spread(0, 6),
      spread(math.log(limits.tiniest), math.log(limits.largest)), cu.round(spread(0, 2)) + spread(closest, 0),
      zeros + spread(closest, 0) })
  end
  cu.seed(1)
  return scattered(edges), scattered(edges:unsqueeze(2))
end

describe("#loops the real function", function()
  support.each_device(it, pending, function(device, it)
    local array, gives = support.arrays_on(device)

    for dtype, limits in pairs(LIMITS) do
      it(("of each name is within %d units in the last place in %s"):format(limits.ulps, dtype), function()
        local measure, failures = cu.cfunction(ORACLE, "measure"), {}
        local xs, ys = operands(limits)
        xs, ys = xs:astype(dtype):astype("float64"), ys:astype(dtype):astype("float64")
        if dtype == "float16" then -- a GPU drops the sign of its NaNs
          ys = cu.where(ys:isnan(), ys:abs(), ys)
        end
        for which, name in ipairs(NAMES) do
          local got = cu[name](array(xs, dtype), TAKES_TWO[name] and array(ys, dtype) or nil)
          local errors, by_terms = cu.empty(#xs), name == "logaddexp" and dtype == "float64"
          measure(which, errors, got:copy_to_host({ dtype = "float64" }), xs, ys, #xs, by_terms and 1 or 0,
            limits.digits, limits.tiniest, limits.largest)
          local worst = errors:argmax()
          local finding = ("%s(%a, %a) is off by %.2f"):format(name, xs[worst], ys[worst], errors[worst])
          if os.getenv("VERBOSE") then
            print(device, dtype, finding)
          end
          failures[#failures + 1] = errors[worst] > (IS_EXACT[name] and 0 or limits.ulps) and finding or nil
        end
        assert.same({}, failures)
      end)
    end

    it("gives a value that does not depend on where the element lies, even in place", function()
      for _, dtype in ipairs({ "float32", "float64" }) do
        local values = cu.randn(300, { dtype = dtype, device = device, seed = 1 }) * 2
        for _, name in ipairs(NAMES) do
          local function apply(x, options)
            local result = TAKES_TWO[name] and cu[name](x, 0.7, options) or cu[name](x, options)
            return cu.where(cu.isnan(result), 0, result)
          end
          for first = 2, 300, 37 do
            local tail = values:slice(1, first, -1):copy()
            assert.is_true(cu.equal(apply(values):slice(1, first, -1), apply(tail, { out = tail })), name)
          end
        end
      end
    end)

    local others = { "sign", "signbit", "isinf", "square", "reciprocal", "positive", "logical_not", "logical_and",
      "logical_or", "logical_xor", "nextafter", table.unpack(NAMES) }

    for _, dtype in ipairs({ "float32", "int8" }) do
      it("of each name has the same bits in a compiled function, in " .. dtype, function()
        local function add_all(x, y) -- as one kernel, which is quick to compile
          local total = 0
          for _, name in ipairs(others) do
            local result = cu[name](-x, TAKES_TWO[name] and y or nil):astype("float64")
            total = total + cu.where(cu.lt(result:abs(), 1e4), result, 7)
          end
          return total
        end
        local edges = cu.array({ 0, -0.0, 1, math.huge, -math.huge, -2 })
        local x = array(cu.concat({ edges, cu.randn(5000, { seed = 1 }) * 2 }), dtype)
        assert.is_true(cu.equal(add_all(x, x:flip()), cu.compile(add_all)(x, x:flip())))
      end)
    end

    it("nextafter takes one step of the operands' own dtype", function()
      local inf = math.huge
      for _, dtype in ipairs({ "float16", "bfloat16", "float32", "float64" }) do
        local about = cu.finfo(dtype)
        local eps, least = about.eps, about.smallest_normal * about.eps
        gives(dtype, { 1 + eps, 1 - eps / 2, -1 - eps, least, -least, 0, about.max, inf, 3 },
          cu.nextafter(array({ 1, 1, -1, 0, 0, least, inf, about.max, 3 }, dtype),
            array({ 2, -1, -inf, 1, -1, -1, 0, inf, 3 }, dtype)))
        gives(dtype, { 1 + eps }, cu.nextafter(array({ 1 }, dtype), 1e300))
        gives("bool", { true, true }, cu.nextafter(array({ 0 / 0, 1 }, dtype), array({ 1, 0 / 0 }, dtype)):isnan())
        gives("bool", { true, true }, cu.nextafter(array({ 0, -least }, dtype), array({ -0.0, 1 }, dtype)):signbit())
      end
    end)
  end)
end)

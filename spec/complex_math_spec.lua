-- The complex functions against the C library's, computed in long double: C99's special values, and the last digits.
local cu = require("luacuda")
local support = require("spec.support")

local ORACLE = [[
#include <complex.h>
// Near 0, 1 + z has lost digits that a series keeps.
static long double complex log_1p(long double complex z) {
  if (!(cabsl(z) < 1e-3L)) return clogl(__builtin_complex(1 + creall(z), cimagl(z)));
  if (z == 0) return z;
  long double complex sum = 0;
  for (int n = 9; n > 0; n--) sum = z * (1.0L / n - sum);
  return cimagl(z) == 0 ? __builtin_complex(creall(sum), cimagl(z)) : sum;
}
static long double complex exp_m1(long double complex z) {
  if (cimagl(z) == 0) return __builtin_complex(expm1l(creall(z)), cimagl(z));
  return cabsl(z) < 1 ? 2 * cexpl(z / 2) * csinhl(z / 2) : cexpl(z) - 1;
}
static long double complex exactly(int which, long double complex x, long double complex y) {
  static long double complex (*const functions[])(long double complex) = {csqrtl, cexpl, clogl, log_1p, csinl, ccosl,
    ctanl, ctanhl, csinhl, ccoshl, casinl, cacosl, catanl, casinhl, cacoshl, catanhl, exp_m1};
  const int count = sizeof functions / sizeof *functions;
  if (which <= count) return functions[which - 1](x);
  const long double complex others[] = {clogl(x) / logl(2), clogl(x) / logl(10), cabsl(x), cargl(x), x / y};
  return others[which - count - 1];
}
void apply(int which, double complex *to, const double complex *xs, const double complex *ys, int count) {
  for (int i = 0; i < count; i++) to[i] = exactly(which, xs[i], ys[i]);
}]]
local NAMES = { "sqrt", "exp", "log", "log1p", "sin", "cos", "tan", "tanh", "sinh", "cosh", "asin", "acos", "atan",
  "asinh", "acosh", "atanh", "expm1", "log2", "log10", "abs", "angle", "div" }

local LIMITS = {
  complex64 = { epsilon = 2 ^ -23, tiniest = 2 ^ -149, largest = 3.4e38, overflowing = 89.5, ulps = 1 },
  complex128 = { epsilon = 2 ^ -52, tiniest = 2 ^ -1074, largest = 1.79e308, overflowing = 710.3, ulps = 4 },
}

-- Every pair of edge values, with both signs.
local function edges(limits)
  local sizes = { 0, limits.tiniest, 1e-30, 0.6, 0.8, 1, math.pi / 2, 23, limits.overflowing, 1440, limits.largest,
    math.huge, 0 / 0 }
  local parts = cu.concat({ cu.array(sizes), -cu.array(sizes) })
  return cu.complex(parts:unsqueeze(2), parts):reshape(-1)
end

-- Values of every magnitude, of ordinary ones, and near the unit circle.
local function scattered(limits, seed)
  cu.seed(seed)
  local function spread(reach)
    return cu.randn(2000) * cu.exp((cu.rand(2000) * 2 - 1) * reach)
  end
  local reach = math.log(limits.largest) - 2
  local turns = cu.exp(cu.complex(spread(12) * 1e-8, cu.rand(2000) * 7))
  return cu.concat({ cu.complex(spread(reach), spread(reach)), cu.complex(spread(3), spread(3)), turns, turns - 1 })
end

local function is_negative(value)
  return value < 0 or 1 / value < 0
end

-- C99 leaves open the sign of a zero or an infinity that comes of a NaN or an infinity, in some cases.
local function agrees(got, want, allowed, signs_count)
  if want ~= want or got ~= got then
    return want ~= want and got ~= got
  elseif not signs_count and (want == 0 or math.abs(want) == math.huge) then
    return math.abs(got) == math.abs(want)
  end
  local has_sign = got ~= 0 or want ~= 0 or is_negative(got) == is_negative(want)
  return has_sign and (got == want or math.abs(got - want) <= allowed)
end

local function check(name, limits, inputs, actual, expected)
  for i, want in ipairs(expected) do
    local x, got = inputs[i], cu.is_complex(actual[i]) and actual[i] or cu.complex(actual[i], 0)
    local has_cut = name == "sqrt" or name:find("^log%d*$") or name:find("^a[sct]")
    local signs_count = cu.isfinite(x) or not cu.isnan(x) and has_cut
    for _, part in ipairs({ "real", "imag" }) do
      -- A part that is a difference has only the digits of the whole.
      local is_difference = name == "div" or name == "expm1" and part == "real" and cu.isfinite(want)
      local size = math.abs(want[part]) + (is_difference and math.abs(want[part == "real" and "imag" or "real"]) or 0)
      local allowed = limits.ulps * (limits.epsilon * math.min(size, limits.largest) + limits.tiniest)
      if name == "log1p" and part == "real" and cu.abs(x) < 2 then -- long double itself loses this much
        allowed = allowed + 2 ^ -62 * cu.abs(x) ^ 2
      end
      if not agrees(got[part], want[part], allowed, signs_count and not is_difference) then
        error(("%s of %a, %a (%s): its %s part is %.17g, wanted %.17g"):format(
          name, x.real, x.imag, x, part, got[part], want[part]))
      end
    end
  end
end

describe("#loops the complex function", function()
  support.each_device(it, pending, function(device, it)
    for dtype, limits in pairs(LIMITS) do
      for which, name in ipairs(NAMES) do
        it(("%s is C99's in %s"):format(name, dtype), function()
          local xs, ys = scattered(limits, 1), scattered(limits, 2)
          xs = (name == "div" and xs or cu.concat({ edges(limits), xs })):astype(dtype)
          ys = name == "div" and ys:astype(dtype) or xs
          local expected = cu.empty(#xs, { dtype = "complex128" })
          cu.cfunction(ORACLE, "apply")(which, expected, xs:astype("complex128"), ys:astype("complex128"), #xs)
          local actual = cu[name](xs:to_device(device), name == "div" and ys:to_device(device) or nil)
          check(name, limits, xs:totable(), actual:totable(), expected:astype(dtype):totable())
        end)
      end
    end

    local array, gives = support.arrays_on(device)
    local z, inf = cu.complex, math.huge

    it("log keeps the digits of a size that is nearly 1", function()
      local logarithm = array({ z(-0.24612419296475666, 0.9692382997165595) }):log()
      assert.near(1, logarithm[1].real / 1.2308303084626364e-22, 1e-15)
    end)

    it("sign has a size of 1 at any scale, and exp2 turns by log(2)", function()
      gives("complex128", { z(0.6, -0.8), z(0.6, 0.8), z(0, 0), z(-1, 0), z(0, 1) },
        array({ z(3, -4) * 2 ^ 1021, z(3, 4) * 2 ^ -1074, 0, z(-inf, 5), z(1, inf) }):sign())
      assert.is_true(cu.allclose(array({ z(3, math.pi / math.log(2)), 10 }):exp2(), array({ -8, 1024 })))
    end)

    it("div holds at the ends of the range, and over zero and infinity", function()
      local top, least = 2 ^ 1023, 2 ^ -1074
      gives("complex128", { z(1, 0), z(top, 0), z(0, 1), z(inf, -inf), z(0, 0) },
        array({ z(top, top), z(top, top), z(-least, least), z(1, -1), z(1, 1) })
          / array({ z(top, top), z(1, 1), z(least, least), 0, z(inf, 1) }))
    end)

    it("pow is exact for whole powers and roots, and keeps to the cut's side", function()
      gives("complex128", { z(-4, 0), z(0, -0.5), z(1, 0), z(0, 0), z(0, 2), z(0, -2), z(0, 0) },
        array({ z(1, 1), z(1, 1), 0, 0, -4, z(-4, -0.0), z(1e200, 1e200) }) ^ array({ 4, -2, 0, 3, 0.5, 0.5, -2 }))
      assert.is_true(cu.allclose(array({ z(0, 1) }) ^ z(0, 1), array({ math.exp(-math.pi / 2) }), { rtol = 1e-15 }))
      assert.is_true(cu.isnan(array({ z(0, 0) }) ^ -1):all())
    end)
  end)
end)

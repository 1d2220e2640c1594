-- Every operation over device x dtype x layout, against plain Lua.
local cu = require("luacuda")
local complex = require("spec.support.complex")
local layouts = require("spec.support.layouts")
local reference = require("spec.support.reference")
local support = require("spec.support")

local check, map = reference.check, reference.map

local function part(values, index, size)
  return table.move(values, (index - 1) * size + 1, index * size, 1, {})
end

local cases = {}

function cases.copies(dtype, device, layout)
  for _, shape in ipairs({ {}, { 0, 3 }, { 1 }, { 8209 }, { 67, 35 }, { 300, 3 }, { 3, 17, 19 }, { 2, 3, 1, 2, 3 } }) do
    local a, values = layouts.random(shape, dtype, device, layout)
    check(layouts.values(a:copy()), values, "copy")
    local out, read = layouts.place(nil, shape, dtype, device, layouts.after(layout, 1))
    assert.equal(out, a:copy({ out = out }))
    check(read(), values, "copy with out")
  end
end

function cases.transfers(dtype, device, layout)
  for _, shape in ipairs({ {}, { 2, 0 }, { 37, 21 } }) do
    local host, values = layouts.random(shape, dtype, "cpu", layout)
    check(layouts.values(host:to_device(device)), values, "to_device")
    local there, read_there = layouts.place(nil, shape, dtype, device, layouts.after(layout, 2))
    host:to_device({ out = there })
    check(read_there(), values, "to_device with out")
    local back, read_back = layouts.place(nil, shape, dtype, "cpu", layouts.after(layout, 3))
    there:copy_to_host({ out = back })
    check(read_back(), values, "copy_to_host with out")
  end
end

local AWKWARD_FLOATS = {
  0 / 0, math.huge, -math.huge, 0.0, -0.0, 0.5, -0.75, 1.5, -1.0, 127.9, 128.0, -129.0, 255.5, 256.0, 2049.0, 2051.0,
  65504.0, 65519.9, 65520.0, 2 ^ 31, -2 ^ 31 - 1024, 2 ^ 32, 2 ^ 63, -2 ^ 63, 1.5 * 2 ^ 63, 2 ^ 64, 1e300, 2 ^ -24,
  2 ^ -25, 1.0001 * 2 ^ -25, 3e-5, 1e-40, 1 + 2 ^ -11 + 2 ^ -40, 1 + 2 ^ -8 + 2 ^ -40,
}

function cases.converts(dtype, device, layout)
  local shape = layout == "contiguous" and { 8300 } or { 9, 11 }
  local values = reference.random_values(reference.size(shape), dtype)
  for i, value in ipairs(AWKWARD_FLOATS) do
    values[i] = reference.convert(value, dtype)
  end
  local a = layouts.place(values, shape, dtype, device, layout)
  for _, to in ipairs(reference.dtypes) do
    local out, read = layouts.place(nil, shape, to, device, layout)
    if reference.traits[dtype].part and not reference.traits[to].part and to ~= "bool" then
      support.raises(function() a:astype(to, { out = out }) end, to, ".real")
    else
      a:astype(to, { out = out })
      check(read(), map(values, function(value) return reference.convert(value, to, dtype) end), "astype " .. to)
    end
  end
end

function cases.fills(dtype, device, layout)
  local function fills_with(shape, expected, fill)
    local out, read = layouts.place(nil, shape, dtype, device, layout)
    assert.equal(out, fill(out))
    local wanted = {}
    for i = 1, reference.size(shape) do
      wanted[i] = reference.convert(expected(i), dtype)
    end
    check(read(), wanted, "fill")
  end
  fills_with({ 45, 47 }, function() return 0 end, function(out) return cu.zeros({ 45, 47 }, { out = out }) end)
  fills_with({ 5 }, function() return 7 end, function(out) return out:fill(7) end)
  fills_with({ 7, 7 }, function(i) return i % 8 == 1 end, function(out) return cu.eye(7, { out = out }) end)
  fills_with({ 41 }, function(i) return 3 * i - 3 end, function(out) return cu.range(0, 121, 3, { out = out }) end)
  fills_with({ 9 }, function(i) return (i - 1) / 2 end, function(out) return cu.linspace(0, 4, 9, { out = out }) end)
  local row, values = layouts.random({ 5 }, dtype, device, layout)
  fills_with({ 3, 5 }, function(i) return values[(i - 1) % 5 + 1] end, function(out) return out:assign(row) end)
end

function cases.multiplies(dtype, device, layout)
  local sizes = { { 4, 2, 2 }, { 1, 1, 1 }, { 5, 3, 0 }, { 13, 37, 11 }, { 19, 67, 71 }, { 7, 9, 431 }, { 70, 1, 131 },
    { 1, 70, 131 }, { 1, 23, 9 }, { 23, 1, 9 }, { 33, 35, 1 } }
  for turn, size in ipairs(sizes) do
    local m, n, k = table.unpack(size)
    local a, a_values = layouts.random({ m, k }, dtype, device, layout)
    local b, b_values = layouts.random({ k, n }, dtype, device, layouts.after(layout, turn))
    local out, read = layouts.place(nil, { m, n }, dtype, device, layouts.after(layout, turn // 2))
    local expected, bounds = reference.matmul(a_values, b_values, m, n, k, dtype)
    local label = table.concat(size, " x ")
    check(layouts.values(cu.matmul(a, b)), expected, label, bounds)
    cu.matmul(a, b, { out = out })
    check(read(), expected, label .. " with out", bounds)
  end
end

-- The algorithms that take a dtype in any layout.
local function algorithms_for(dtype, device)
  local kind = reference.traits[dtype]
  if device ~= "cpu" then
    local has_mma = not kind.float and support.gpu_arch() >= 80
    return { "dots", "direct", "sliced", "tiled", kind.float and "blas" or "digits", has_mma and "mma" or nil }
  elseif kind.float and kind.size == 2 then
    return { "dots", "packed" }
  end
  return { "dots", "direct", kind.float and "packed" or "digits", not kind.part and "tiled" or nil }
end

function cases.multiplies_by_each_algorithm(dtype, device, layout)
  local m, n, k = 9, 35, 21
  local a, a_values = layouts.random({ 2, m, k }, dtype, device, layout)
  local b, b_values = layouts.random({ k, n }, dtype, device, layouts.after(layout, 1))
  local expected, bounds = reference.matmul(a_values, b_values, 2 * m, n, k, dtype)
  for _, algorithm in ipairs(algorithms_for(dtype, device)) do
    local out, read = layouts.place(nil, { 2, m, n }, dtype, device, layouts.after(layout, 2))
    local used = support.algorithms_in(function() cu.matmul(a, b, { out = out, algorithm = algorithm }) end)
    assert.same({ algorithm }, used)
    check(read(), expected, algorithm, bounds)
  end
end

function cases.multiplies_batches(dtype, device, layout)
  for _, size in ipairs({ { 3, 2, 4 }, { 9, 10, 67 } }) do
    local m, n, k = table.unpack(size)
    -- Each entry: the batch shapes, and for each product of the result, which a and which b.
    for _, batch in ipairs({
      { { 2, 1 }, { 3 }, { 2, 3 }, { 1, 1, 1, 2, 2, 2 }, { 1, 2, 3, 1, 2, 3 } },
      { { 3 }, {}, { 3 }, { 1, 2, 3 }, { 1, 1, 1 } },
      { { 2 }, { 2 }, { 2 }, { 1, 2 }, { 1, 2 } },
    }) do
      local function shaped(front, rows, columns)
        return table.move({ rows, columns }, 1, 2, #front + 1, { table.unpack(front) })
      end
      local a, a_values = layouts.random(shaped(batch[1], m, k), dtype, device, layout)
      local b, b_values = layouts.random(shaped(batch[2], k, n), dtype, device, layout)
      local out, read = layouts.place(nil, shaped(batch[3], m, n), dtype, device, layout)
      cu.matmul(a, b, { out = out })
      local actual = read()
      for i, which_a in ipairs(batch[4]) do
        local expected, bounds =
          reference.matmul(part(a_values, which_a, m * k), part(b_values, batch[5][i], k * n), m, n, k, dtype)
        check(part(actual, i, m * n), expected, "product " .. i, bounds)
      end
    end
  end
end

function cases.dots(dtype, device, layout)
  for _, length in ipairs({ 0, 1, 5, 1000, layout == "contiguous" and 70001 or 9001 }) do
    local a, a_values = layouts.random({ length }, dtype, device, layout)
    local b, b_values = layouts.random({ length }, dtype, device, layouts.after(layout, 1))
    local expected, bounds = reference.matmul(a_values, b_values, 1, 1, length, dtype)
    check({ cu.dot(a, b) }, expected, "dot of " .. length, bounds)
    local out, read = layouts.place(nil, {}, dtype, device, layout)
    cu.dot(a, b, { out = out })
    check(read(), expected, "dot with out", bounds)
    expected, bounds = reference.matmul(map(a_values, complex.conj), b_values, 1, 1, length, dtype)
    check({ cu.vecdot(a, b) }, expected, "vecdot of " .. length, bounds)
  end
end

function cases.compares(dtype, device, layout)
  local shape = { 53, 41 }
  local a, values = layouts.random(shape, dtype, device, layout)
  local same = layouts.place(values, shape, dtype, "cpu", layouts.after(layout, 1))
  assert.is_true(cu.equal(a, same) and cu.allclose(same, a) and cu.equal(a, a:copy()))
  for _, position in ipairs({ 1, 1000, #values }) do
    local changed = { table.unpack(values) }
    local is_zero = not reference.convert(values[position], "bool")
    changed[position] = reference.convert(is_zero, dtype)
    local other = layouts.place(changed, shape, dtype, device, layouts.after(layout, 2))
    assert.is_false(cu.equal(a, other))
    assert.is_false(cu.allclose(a, other))
  end
end

function cases.draws(dtype, device, layout)
  local shape, kind = { 23, 45 }, reference.traits[dtype]
  local out, read = layouts.place(nil, shape, dtype, device, layout)
  local top_bits = dtype == "bool" and 1 or 7
  if kind.float then
    cu.rand(shape, { out = out, seed = 0x123456789 })
  else
    cu.randint(0, (1 << top_bits) - 1, shape, { out = out, seed = 0x123456789 })
  end
  local wide, expected = not kind.float or kind.digits == 53, {}
  for i = 0, reference.size(shape) * (kind.part and 2 or 1) - 1 do
    local words = reference.philox({ i // (wide and 2 or 4), 0, 0, 0 }, { 0x23456789, 1 })
    local bits = wide and words[i % 2 * 2 + 2] << 32 | words[i % 2 * 2 + 1] or words[i % 4 + 1] << 32
    local value = kind.float and (bits >> 64 - kind.digits) / 2 ^ kind.digits or bits >> 64 - top_bits
    expected[i + 1] = reference.convert(value, kind.part or dtype)
  end
  local actual = read()
  if kind.part then
    expected = map(actual, function(_, i) return complex.new(expected[2 * i - 1], expected[2 * i]) end)
  end
  check(actual, expected, "random")
end

describe("#conformance", function()
  local names = {}
  for name in pairs(cases) do
    names[#names + 1] = name
  end
  table.sort(names)
  support.each_device(it, pending, function(device, it)
    for _, name in ipairs(names) do
      for number, dtype in ipairs(reference.dtypes) do
        for _, layout in ipairs(layouts.names) do
          -- Two layouts reach every inner loop, so the runs at other vector levels leave the rest out.
          local tag = (layout == "contiguous" or layout == "transposed") and "" or " #one_level"
          it(("%s %s %s%s"):format(name, layout, dtype, tag), function()
            math.randomseed(number, #layout)
            cases[name](dtype, device, layout)
          end)
        end
      end
    end
  end)
end)

-- Bad input raises at the caller's line, names its cause, and leaks nothing.
local cu = require("luacuda")
local support = require("spec.support")

-- Each line: an expression, then "-->" and what its message must hold, split by "|".
local CASES = [[
cu.zeros("3") --> zeros: | shape | '3'
cu.zeros(2, 3) --> {2, 3}
cu.zeros({2, -1}, on) --> negative
cu.zeros(1.5) --> integer | 1.5
cu.zeros({rows = 2}) --> list | 'rows'
cu.zeros({1, 1, 1, 1, 1, 1, 1, 1, 1}) --> at most 8
cu.zeros({1 << 40, 1 << 40}, on) --> overflows
cu.zeros({0, 1 << 40, 1 << 40}, on) --> overflows
cu.zeros(1e300) --> too large
cu.zeros(1 << 50, on) --> out of memory | 8.0 PiB
cu.zeros(3, {dtpye = "int8"}) --> unknown option 'dtpye' | did you mean 'dtype'
cu.zeros(3, {"int8"}) --> options have names
cu.zeros(3, {dtype = "float"}) --> unknown dtype 'float' | float32
cu.zeros(3, {device = "gpu"}) --> unknown device 'gpu'
cu.zeros(3, {device = "cuda:99"}) --> 'cuda:99' is not available
cu.zeros(3, {device = "cpu\0x"}) --> zero byte
cu.zeros(3, {pinned = 1}) --> true or false
cu.zeros(3, {like = {}}) --> like must be an array
cu.zeros(3, {out = a}) --> out has shape {2, 3} | {3}
cu.zeros({2, 3}, {out = a, dtype = "int8"}) --> out has dtype float64 | int8
cu.full(3, 300, {dtype = "int8", device = device}) --> 300 is out of range for int8
cu.full(3, 0 / 0, {dtype = "int32", device = device}) --> nan | int32
cu.full(3, "x") --> number or a boolean
cu.array({{1, 2}, {3}}, on) --> ragged | [2] has length 1
cu.array({{1, 2}, 3}, on) --> ragged | [2] is 3
cu.array({1, {2}}, on) --> ragged | [2] is a table
cu.array({{1}, {"x"}}, on) --> [2][1] must be a number
cu.array({1, 2, -1}, {dtype = "uint8", device = device}) --> -1 is out of range for uint8 at [3]
cu.array(loop) --> contains itself
cu.array(late_loop) --> contains itself
cu.array({{{{{{{{{1}}}}}}}}}) --> at most 8
cu.array(endless) --> does not fit
cu.array({x = 1}) --> list
cu.array() --> got nil
cu.frombytes("abc", 1, on) --> 3 bytes | 8
cu.range(1, 2, 0) --> step
cu.range(1, math.huge, on) --> too large
cu.range(0.5, math.huge, on) --> too large
cu.range(1e17, 1e17 + 64, 0.5) --> never ends
cu.range(1, 300, {dtype = "uint8"}) --> 300 is out of range
cu.linspace(0, 1, -1) --> count
cu.rand(3, {dtype = "int32"}) --> float dtype | int32
cu.randint(2, 1, 3) --> empty
cu.randint(0, 256, 3, {dtype = "uint8"}) --> out of range for uint8
cu.seed("x") --> seed must be an integer
cu.mandelbrot({1, 2, 3}, 1) --> {rows, columns}
cu.mandelbrot(4, -1) --> iterations
cu.mandelbrot(4, 1, {region = {0, 1}}) --> xmin, xmax
cu.mandelbrot(4, 1, {region = {0, 1, 0, 0 / 0}}) --> finite
cu.mandelbrot(4, 1, {method = "quick"}) --> 'plain' or 'fast'
cu.mandelbrot({2, 3}, 1, {out = a}) --> out has dtype float64 | int32
a[0] --> index 0 | start at 1
a[4] --> index 4 | {2, 3}
a[-3] --> out of range
a[math.mininteger] --> out of range
a[1.5] --> index must be an integer
a[true] --> index must be an integer
a:get(1, 4) --> axis 2
a:get(1, 1, 1) --> too many
a:set(3, 1, 0) --> out of range
a:set(1, 1, "x") --> value must be
a:assign(cu.ones(2, on)) --> cannot broadcast shape {2} to {2, 3}
a:item() --> one element
#cu.ones({}, on) --> 0-d
a:slice(3, 1, 1) --> axis 3
a:slice(1, 1, 3) --> index 3
a:slice(1, 0, 1) --> index 0
a:slice(1, 9, 1) --> index 9
a:slice(1, 1, 2, 0) --> step
a:slice({{1}}) --> {first, last}
a:slice({{}, {}, {}}) --> too many
a:transpose({1, 1}) --> repeat
a:transpose({1}) --> each
a:squeeze(1) --> not 1
a:reshape({4, -1}) --> cannot reshape {2, 3}
a:reshape({-1, -1}) --> only one
a:reshape(3, 2) --> one list
a:broadcast_to({3, 3}) --> cannot broadcast
a:broadcast_to({1 << 40, 1 << 40, 2, 3}) --> overflows
a:broadcast_to({1 << 40, 2, 3}):copy() --> out of memory
a:broadcast_to({1 << 40, 2, 3}):totable() --> does not fit
a:broadcast_to({2, 2, 3})[1]:fill(0) --> read-only
a:copy({out = a:broadcast_to({2, 3})}) --> read-only
a:copy({out = cu.zeros({2, 3}, {dtype = "int8", device = device})}) --> out has dtype int8
a:astype() --> dtype must be a string
a:to_device("cuda:99") --> not available
cu.matmul(a, a) --> matmul: | {2, 3} and {2, 3} | 3 and 2
cu.matmul(a, {1, 2, 3}) --> argument 2 must be an array | cu.array
cu.matmul(a, cu.ones({}, on)) --> dimension
cu.matmul(cu.ones({2, 1, 1}, on), cu.ones({3, 1, 1}, on)) --> batches
cu.matmul(a, a.T, {precision = "half"}) --> 'ieee', 'split' or 'tf32'
cu.matmul(a, freed) --> freed
cu.matmul(a, a.T, {out = freed}) --> freed
cu.dot(a[1], a.T[1]) --> {3} and {2}
cu.dot(a[1], io.stdout) --> argument 2 must be an array
cu.allclose(a, a.T) --> do not broadcast
cu.allclose(a, a, {rtol = -1}) --> rtol
a + cu.ones(2, on) --> {2, 3} and {2} do not broadcast
a + {1} --> cu.array
a + nil --> argument 2 | nil
a & 1 --> integers | float64
a:astype("int8") + 300 --> 300 is out of range for int8
-cu.eq(a, a) --> numbers | bool
a < a --> cu.lt
1 >= a --> cu.ge
cu.exp(a, {out = a:astype("float32")}) --> out has dtype float32
cu.add(a, 1, {out = a[1]}) --> out has shape {3}
a:sum(1) --> {axis = 1}
a:sum({axis = 0}) --> axes start at 1
a:sum({axis = {1, -2}}) --> twice
a:sum({ddof = 1}) --> unknown option 'ddof'
a:argmax({axis = {1, 2}}) --> one axis
cu.empty({0, 2}, on):min({axis = 1}) --> nothing to choose
a:take({1, 7}) --> index 7 | 6
a:take({-3}, {axis = 1}) --> index -3
a:take({1, 0}) --> start at 1
a:take({1.5}) --> integer
a:take(a) --> must be integers
cu.concat({}) --> no arrays
cu.concat({a, a.T}) --> array 2 has shape {3, 2}
cu.concat({a, 1}) --> each entry
cu.stack({a, a[1]}) --> array 2 has shape {3}
cu.stack({a, freed}) --> freed
cu.stream("tape") --> unknown device
cu.stream(device):run() --> function
cu.capture() --> function
cu.save(a, "x.npy") --> path
cu.save("x.npy", a:astype("bfloat16")) --> astype
cu.save("/no/such/folder/x.npy", a) --> cannot write /no/such/folder/x.npy | No such file
cu.load("/no/such.npy") --> cannot open /no/such.npy
cu.load("/") --> directory
cu.save("x.npy", {a = a}) --> a table of them needs a .npz name
cu.save("x.npy", a, {compress = true}) --> compress needs a name that ends in .npz
cu.save("x.npz", {a, a}) --> each key must be a name | got 1
cu.save("x.npz", {x = 1}) --> 'x' must be an array
cu.save("x.npz", {x = a:astype("bfloat16")}) --> 'x' | astype
cu.save("x.npz", {x = a}, {compress = 9}) --> compress must be true or false
cu.save("/no/such/folder/x.npz", {x = a}) --> cannot write /no/such/folder/x.npz | No such file
cu.save("x.csv", a:unsqueeze(1)) --> matrix or a vector | reshape
cu.save_csv("x.csv", cu.complex(a, a)) --> real numbers | .real
cu.save_csv("x.csv", a, {header = {"x"}}) --> a name for each column | has 1
cu.save_csv("x.csv", a, {header = "x,y"}) --> header must be a list
cu.load_csv("/no/such.csv") --> load_csv: cannot open /no/such.csv
cu.load_csv("x.csv", {delimiter = ";"}) --> unknown option 'delimiter' | separator
cu.load_csv("x.csv", {separator = ";;"}) --> separator must be one character
cu.load_csv("x.csv", {columns = "x"}) --> columns must be a list
cu.load_csv("x.csv", {columns = {0}}) --> each of columns must be a name or a position
cu.load_csv("x.csv", {header = 2}) --> header must be true or false
cu.load_csv("x.csv", {skip = -1}) --> skip must be a count
cu.load_csv("x.csv", {decimal = ",", thousands = ","}) --> thousands must be other than decimal
cu.imread("/no/such.png") --> imread: cannot open /no/such.png
cu.imsave("x.png", a[1]) --> matrix
cu.imshow(a, {colormap = "jet"}) --> 'hot' or 'gray'
a:slice({1, 2}) --> {{2, 4}}
cu.array({a, a}) --> cu.stack
cu.report({{1, 2}}) --> named values
cu.compare({}) --> an empty table
cu.sweep({over = {{"n", {}}}, case = print}) --> each entry of over
cu.crossover(cu.dot, {dtype = "real"}) --> crossover: unknown dtype
cu.capture(function() local _ = cu.timeit(print) end) --> recording
cu.capture(function() local _ = cu.ceilings() end) --> recording
cu.capture(function() print(a) end) --> tostring: | recording
cu.threads(0) --> from 1
cu.sync("disk") --> unknown device
cu.precompile("hopper") --> sm_90
cu.timeit(5) --> timeit: | function
cu.timeit(print, {loop = 1}) --> did you mean 'loops'
cu.timeit(print, {samples = 0}) --> samples
cu.timeit(print, {budget = 0 / 0}) --> budget
cu.timer().elapsed() --> colon
cu.report({1}) --> each row
cu.kernel(5, "k") --> source must be a string
cu.kernel("", "k", {define = {}}) --> did you mean 'defines'
cu.kernel("", "k", {defines = {["a b"] = 1}}) --> macro's name
cu.kernel("", "k", {defines = {N = {}}}) --> defines.N
getmetatable(a).__index(5, 1) --> must be an array
getmetatable(a).__gc(io.stdout) --> must be an array
]]

local function environment(device)
  local names = { cu = cu, device = device, on = { device = device }, loop = {}, late_loop = { { 1 } }, endless = 1 }
  names.a, names.freed = cu.ones({ 2, 3 }, names.on), cu.ones({ 2, 2 }, names.on)
  names.freed:free()
  names.loop[1], names.late_loop[2] = names.loop, names.late_loop
  for _ = 1, 5 do
    local row = {}
    for i = 1, 500 do
      row[i] = names.endless
    end
    names.endless = row
  end
  return setmetatable(names, { __index = _G })
end

describe("bad input:", function()
  support.each_device(it, pending, function(device, it)
    for code, fragments in CASES:gmatch("([^\n]+) %-%-> ([^\n]+)") do
      it(code:gsub("#", "length of "), function()
        local names, wanted = environment(device), { "script:1: " }
        for fragment in (fragments .. " | "):gmatch("(.-) | ") do
          wanted[#wanted + 1] = fragment
        end
        local before = support.live_bytes()
        support.raises(assert(load("local _ = " .. code, "=script", "t", names)), table.unpack(wanted))
        assert.equal(before, support.live_bytes())
      end)
    end
  end)

  support.it_on("cuda:0", it, pending)("operands on two devices name to_device", function()
    local host, there = cu.ones({ 2, 2 }), cu.ones({ 2, 2 }, { device = "cuda" })
    support.raises(function() cu.matmul(host, there) end, "cpu", "cuda:0", "to_device")
    support.raises(function() cu.dot(host[1], there[1]) end, "to_device")
    support.raises(function() there:assign(host) end, "to_device")
    support.raises(function() cu.matmul(host, host, { out = there }) end, "out is on device cuda:0")
    support.raises(function() there:copy_to_host({ out = there }) end, "out is on device cuda:0")
  end)

  it("an operand that a finalizer frees in mid-call is refused, not read #process", function()
    local output = support.run_lua([[
      collectgarbage("generational") -- its every step runs finalizers
      for _ = 1, 1e6 do
        local a = cu.ones({ 8, 8 })
        setmetatable({}, { __gc = function() a:free() end })
        local alive = pcall(cu.get, a, 1, 1)
        local ok, result = pcall(cu.matmul, a, a)
        assert(not ok or result:get(8, 8) == 8)
        if alive and not ok then return print(result) end
        string.rep("x", math.random(2000))
      end]])
    assert.equal("matmul: the array has been freed\n", output)
  end)
end)

-- The limits in docs/reference.md: each can be reached, and one more is refused.
local cu = require("luacuda")
local packing = require("spec.support.packing")
local support = require("spec.support")

local function listed(count, value) return cu.full(count, value, { dtype = "int64" }):totable() end

local function translate(source) return cu.jit(assert(load(source, "=mine"))()):source(cu.zeros(1)) end

local function chain(body)
  local source = "local f = function(a) a[1] = 1 end for _ = 1, %d do local g = f f = function(a) %s end end return f"
  return function(depth) translate(source:format(depth, body)) end
end

local function load_with_header(length)
  local folder <close> = support.folder()
  local header = "{'descr': '|u1', 'fortran_order': False, 'shape': ()}"
  local bytes = "\x93NUMPY" .. string.pack("<BBs4", 2, 0, header .. (" "):rep(length - #header)) .. "\7"
  support.write_file(folder.path .. "/a.npy", bytes)
  cu.load(folder.path .. "/a.npy")
end

local function load_text(text, options)
  local folder <close> = support.folder()
  support.write_file(folder.path .. "/a.csv", text)
  cu.load_csv(folder.path .. "/a.csv", options)
end

-- Past the first rows, which are looked at more slowly.
local function load_with_row(row) load_text(("1,2\n"):rep(20000) .. row, { columns = { 1 } }) end

local function read_picture(columns)
  local folder <close> = support.folder()
  local header = string.pack(">I4I4BBxxx", columns, 1, 1, 0)
  local chunks = { { "IHDR", header }, { "IDAT", packing.zlib(("\0"):rep(1 + (columns + 7) // 8)) }, { "IEND", "" } }
  support.write_file(folder.path .. "/a.png", packing.png_of_chunks(chunks))
  cu.imread(folder.path .. "/a.png")
end

local function parameters(count)
  local names = {}
  for i = 1, count do
    names[i] = "int p" .. i
  end
  cu.cfunction(("void f(%s) {}"):format(table.concat(names, ", ")), "f")
end

local function limit(name, most, message, attempt)
  it(name .. " holds", function()
    attempt(most)
    support.raises(function() attempt(most + 1) end, message)
  end)
end

describe("the limit on", function()
  limit("dimensions", 8, "8 dimensions", function(n) cu.ones(listed(n, 1)) end)
  limit("a table's nesting", 8, "nested too deep", function(n)
    cu.array(load("return " .. ("{"):rep(n) .. ("}"):rep(n))())
  end)
  limit("a launch's dimensions", 8, "8 dimensions", function(n)
    cu.jit(function() end):source({ threads = listed(n, 1) })
  end)
  limit("a .npy header", 65535, "limit is 65535", load_with_header)
  limit("a CSV row's bytes", 1 << 26, "limit is 67108864 bytes", function(n)
    load_with_row("1," .. ("x"):rep(1 << 10):rep(1 << 16):sub(3) .. ("x"):rep(n - (1 << 26)))
  end)
  limit("a CSV row's cells", 1 << 22, "limit is 4194304 cells", function(n) load_with_row("1" .. (","):rep(n - 1)) end)
  limit("a PNG's side", 1000000, "limit is 1000000 a side", read_picture)
  limit("parameters", 64, "more than 64 parameters", parameters)
  limit("a compiler's options", 255, "at most 255 options", function(n)
    cu.cfunction("void f(void) {}", "f", { options = load("return {" .. ("'-w',"):rep(n) .. "}")() })
  end)
  limit("a Lua kernel's length", 8191, "limit is 8192", function(n) -- one is the return
    translate(("return function(a) %s end"):format(("a[1] = 1 "):rep(n)))
  end)
  limit("helpers' nesting", 32, "nested too deep", chain("g(a)"))
  limit("a Lua kernel with its helpers inlined", 12, "over 65536", chain("g(a) g(a)"))
  limit("a Lua kernel's private arrays", 48 * 1024, "limit is 49152 bytes", function(n)
    cu.jit(function() cu.private(n, "int8")[1] = 1 end):source()
  end)
  limit("threads", 1024, "1 to 1024", function(n)
    local before = cu.threads()
    cu.threads(n)
    cu.threads(before)
  end)
end)

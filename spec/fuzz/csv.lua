-- Loads tables in random dialects. A whole one gives its values; a damaged one is refused by name, or gives a matrix
-- that is saved and loaded again unchanged.
local cu = require("luacuda")
local damage = require("spec.fuzz.damage")
local loading = require("spec.fuzz.loading")

local WORDS = { ",", ";", "\t", " ", '"', '""', "\r", "\n", "\r\n", ".", "-", "e", "e-330", "# ", "nan", "inf", "\0",
  "\u{feff}", "\u{2212}", "\u{a0}", "sep=;\n", "Total", "1,234", "18446744073709551616", ("9"):rep(900), "'" }
local DAMAGED_OPTIONS = { {}, {}, {}, { header = true }, { header = false }, { columns = { 2, -1 } }, { skip = { 2 } },
  { columns = { "c1" } }, { separator = " " }, { thousands = " " }, { thousands = "." }, { missing = { "", "7" } },
  { dtype = "int8" }, { dtype = "uint64" }, { dtype = "float16" }, { skip = 1, decimal = "," } }

local function pick(list) return list[math.random(#list)] end

local function some_table()
  local separator, line_end, quote = pick({ ",", ";", "\t", "|" }), pick({ "\n", "\r\n", "\r" }), pick({ "", '"' })
  local mark, width = separator == "," and "." or pick({ ".", "," }), math.random(2, 5)
  local lines, values, header = {}, {}, {}
  for column = 1, width do
    header[column] = quote .. "c" .. column .. quote
  end
  if math.random(4) > 1 then
    lines[1] = pick({ "", "My table", "# a, b; c", "Run 7" .. separator:rep(width - 1) })
    lines[2] = table.concat(header, separator)
  end
  for row = 1, math.random(4) do
    local cells = {}
    values[row] = {}
    for column = 1, width do
      local text = pick({ "%.0f", "%.2f", "%.17g", "%.4e" }):format((math.random() - 0.5) * 10 ^ math.random(0, 6))
      values[row][column], cells[column] = tonumber(text), quote .. text:gsub("%.", mark) .. quote
    end
    lines[#lines + 1] = table.concat(cells, separator .. pick({ "", " " })) .. pick({ "", "", line_end })
  end
  return pick({ "", "\u{feff}" }) .. table.concat(lines, line_end), values
end

local function some_file()
  local text, values = some_table()
  if math.random(4) == 1 then
    return text, nil, values
  end
  return damage(text, WORDS), pick(DAMAGED_OPTIONS)
end

local function find_fault(matrix, bytes, expected)
  if expected then
    return not cu.equal(matrix, cu.array(expected, { dtype = "float64" })) and "a whole table was misread"
  elseif matrix.size > 2 * #bytes then
    return "the matrix has more cells than the file"
  elseif matrix.size > 0 and math.random(20) == 1 then
    cu.save_csv("b.csv", matrix)
    return cu.load_csv("b.csv", { like = matrix }):tobytes() ~= matrix:tobytes() and "saving changed it"
  end
end

return loading("load_csv", "a.csv", some_file, find_fault)

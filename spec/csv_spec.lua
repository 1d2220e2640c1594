local cu = require("luacuda")
local layouts = require("spec.support.layouts")
local reference = require("spec.support.reference")
local support = require("spec.support")

local folder, path
setup(function()
  folder = support.folder()
  path = folder.path .. "/ü a.csv"
end)
teardown(function() local _ <close> = folder end)

local function load_text(text, options)
  support.write_file(path, text)
  return cu.load_csv(path, options)
end

local function saved_text(array, options)
  cu.save_csv(path, array, options)
  return support.read_file(path)
end

-- The matrix as "1 2 / 3 nan", and the names after it.
local function summary(text, options)
  local matrix, names = load_text(text, options)
  local rows = matrix:totable()
  for i, row in ipairs(rows) do
    rows[i] = table.concat(row, " "):gsub("%.0%f[%D]", "")
  end
  return table.concat(rows, " / ") .. (names and ": " .. table.concat(names, "|") or "")
end

describe("a CSV file", function()
  for form, text in pairs({
    ["plainly"] = "t,x,n\n0.5,-2.25,3\n1.5,1234.5,12000\n",
    ["by Excel, with a byte-order mark"] = "\u{feff}t,x,n\r\n0.5,-2.25,3\r\n1.5,1234.5,12000",
    ["with mixed line ends"] = "t,x,n\r0.5,-2.25,3\r\r\n1.5,1234.5,12000\n",
    ["with semicolons and decimal commas"] = "t;x;n\n0,5;-2,25;3\n1,5;1234,5;12000\n",
    ["with semicolons and points"] = "t;x;n\n0.5;-2.25;3\n1.5;1234.5;12000\n",
    ["with tabs and decimal commas"] = "t\tx\tn\n0,5\t-2,25\t3\n1,5\t1234,5\t12000\n",
    ["with commas for both"] = 't,x,n\n"0,5","-2,25",3\n"1,5","1234,5",12000\n',
    ["with bars"] = "t|x|n\n0.5|-2.25|3\n1.5|1234.5|12000\n",
    ["in quotes"] = '"t","x","n"\n"0.5"," -2.25 ","3"\n"","",""\n""\n"1.5","1234.5","12000"\n',
    ["with padding"] = 't , "x" ,\tn\n 0.5,\t-2.25 , 3\n1.5,\t1234.5,\t12000\t\n',
    ["in aligned columns"] = "  t       x     n\n0.5   -2.25     3\n1.5  1234.5 12000 \n",
    ["by NumPy's savetxt"] = "# t x n\n5.0e-01 -2.25e+00 3.0e+00\n1.5e+00 1.2345e+03 1.2e+04\n",
    ["with other spellings"] = "t,x,n\n.5,\u{2212}2.250,+3.\n15E-1,01234.5,12e3\n",
    ["with empty rows"] = "\n\nt,x,n\n\n0.5,-2.25,3\n  \n,,\n1.5,1234.5,12000\n,,\n\n",
    ["with empty columns at the end"] = "t,x,n,,\n0.5,-2.25,3,,\n1.5,1234.5,12000,\n",
    ["under a title"] = 'The "big" run, 2024\nt,x,n\n0.5,-2.25,3\n1.5,1234.5,12000\n',
    ["under a spreadsheet's title"] = "Run, final;;\n2024-01-02;;\nt;x;n\n0,5;-2,25;3\n1,5;1234,5;12000\n",
    ["under a title as wide as it"] = "Ann, Bob, Cy\n\nt,x,n\n0.5,-2.25,3\n1.5,1234.5,12000\n",
    ["under a title that is wider"] = "Ann, Bob, Cy, 4\nt,x,n\n0.5,-2.25,3\n1.5,1234.5,12000\n",
    ["under an instrument's settings"] = "# a, b, c\nrate,100,\ngain,2,\n,,\nt,x,n\n0.5,-2.25,3\n1.5,1234.5,12000\n",
    ["under Excel's sep= line"] = "sep=;\nt;x;n\n0,5;-2,25;3\n1,5;1234,5;12000\n",
  }) do
    it("gives the same when it is saved " .. form, function()
      assert.equal("0.5 -2.25 3 / 1.5 1234.5 12000: t|x|n", summary(text))
    end)
  end

  for _, case in ipairs({
    { "1,2\n3,4", "1 2 / 3 4" },
    { "1,5;2,5", "1.5 2.5" },
    { "Title\n1,2,3", "1 2 3" },
    { "1,2,\n3,4,", "1 2 / 3 4" },
    { ",a,\n,1,2\n3,,", "nan 1 2 / 3 nan nan: |a|" },
    { 'x\n1\n\n""\nNaN\n-Inf\ninfinity', "1 / nan / nan / -inf / inf: x" },
    { "Title\n\nx y\n1", "1: x y" },
    { "a;b\n1,234;2", "1.234 2: a|b" },
    { "a;b\n1.234;0.500", "1.234 0.5: a|b" },
    { '"a\nb","c""d"\n1,2', '1 2: a\nb|c"d' },
    { "\xb0C,x\n1,2", "1 2: \xb0C|x" },
    { "0,1\n4,5", "4 5: 0|1", header = true },
    { "x\n1,5\n3", "1.5 / 3: x", separator = ";" },
    { "1 \t2\t3", "1 2 3", separator = " " },
    { "1:2", "1 2", separator = ":" },
    { "a;b\n1.234;2", "1.234 2: a|b", decimal = "." },
    { "a;b\n1.234,5;-12.000", "1234.5 -12000: a|b", thousands = "." },
    { "a;b\n1\u{a0}234,5;1 000\u{202f}000", "1234.5 1000000: a|b", thousands = " " },
    { "NA,2\n-999,3", "nan 2 / nan 3", missing = { "NA", "-999" } },
    { "a,b\nm,kg\n1,2\n3,4\nend", "1 2 / 3 4: a|b", skip = { 5, 2 } },
    { '"open\nx\n1', "1: x", skip = 1 },
    { 'name,x,y\n"Lee, A;\n B",1,2\nBo,,3', "2 1 2 / 3 nan 3: y|x|y", columns = { "y", 2, -1 } },
    { "name,Wind  Speed \nAl,1", "1: Wind  Speed", columns = { "wind speed" } },
    { "x,X\n1,2", "2: X", columns = { "X" } },
    { "land,2020,2021\nPeru,1,2", "2: 2021", columns = { "2021" } },
    { "Title\nx\n1", "1: x", columns = { "x" } },
    { "Bo,\nAl,2", "nan / 2", columns = { 2 } },
    { "2024-01-01,\n2024-01-02,2", "nan / 2", columns = { 2 } },
    { "name,x\nAl,1\nTotal,1", "1 / 1: x", columns = { "x" }, skip = 0 },
    { "a,b,\n12.0,-1.2e1,", "12 -12: a|b", dtype = "int8" },
  }) do
    local text, wanted = table.remove(case, 1), table.remove(case, 1)
    it("gives " .. wanted:gsub("%c", " "), function() assert.equal(wanted, summary(text, case)) end)
  end

  for _, case in ipairs({
    { "a,b\n1,2\n\n3,n/a", "line 4, column 2 ('b'): 'n/a' is not a number" },
    { 'a,b\r\n"x\r\ny",2\r\nz,1e', "line 4, column 2 ('b'): '1e'", columns = { 2 } },
    { "a,b\n#DIV/0!,2\n3,4", "line 2, column 1 ('a'): '#DIV/0!'" },
    { "a,b\nm,kg\n1,2", "skip = {2} leaves out a line of units" },
    { "x\nn/a\n1", "line 2, column 1 ('x'): 'n/a'" },
    { "1\nabc\n2", "line 2, column 1: 'abc'" },
    { "1,abc,3\n4,5,6", "line 1, column 2: 'abc' is not a number; give header = true" },
    { "t,1,2\n4,5,6", "give header = true", columns = { 2 } },
    { "$1,(2)\n3,4", "line 1, column 1: '$1'" },
    { "a,b\n1,2", "line 1, column 1: 'a'", header = false },
    { "n,x\nAl,1\n\nn,x\nBo,2", "line 4, column 2 ('x'): 'x'", columns = { 2 } },
    { "n,x\r\r\nAl,NA\r\r\nBo,2", "line 3, column 2 ('x'): 'NA'", columns = { 2 } },
    { "n,x\nAl,NA,\nBo,2,", "line 2, column 2 ('x'): 'NA'", columns = { 2 } },
    { "a\n0x10", "'0x10' is not a number" },
    { "a\n1\n\27[1m" .. ("é"):rep(99), "'?[1m" .. ("é"):rep(18) .. "...'" },
    { "a;b\n1.234;2", "'1.234' may have decimals or thousands" },
    { 'a,b\n"1,500",2', 'decimal = "," or thousands = ","' },
    { "a;b\n0,5;12.000", "'12.000' has a point, but '0,5' on line 2 has a comma" },
    { "a;b\n1.5;2", "the options make the decimal mark a comma", thousands = "." },
    { 'a,b\n"1,234.5",2', 'give thousands = ","' },
    { "x\n1,5\n2,5", 'separator = ";" if there is one column' },
    { "x\n1,5\n2", 'decimal mark, give separator = ";"' },
    { "a,b,c\n1,2,3\n4,5", "line 3 has 2 cells, starting with '4', but the table has 3" },
    { "a,b\n1,2\n1,234,5", "line 3 has 3 cells" },
    { 'a,b\n1,"2\n3,4', "line 2 opens a quote that is never closed" },
    { "name,x\nAl,1\nTOTAL:,1", "line 3, 'TOTAL:', may be the others' totals", columns = { "x" } },
    { "a,b\n1,2", "no column 'c'; it has 'a', 'b'", columns = { "c" } },
    { "\xb0C\n1", "not in UTF-8", columns = { "°C" } },
    { "1,2", "no header, so no column 'c'", columns = { "c" } },
    { "a,a\n1,2", "columns 1 and 2 are both named 'a'", columns = { "a" } },
    { "1,2", "no column 3; its last is 2", columns = { 3 } },
    { "1.5", "not a whole number, and the dtype is int32", dtype = "int32" },
    { "1,,2", "missing value, and there is no NaN in int32", dtype = "int32" },
    { "128", "out of the range of int8", dtype = "int8" },
    { "-1", "out of the range of uint64", dtype = "uint64" },
    { "9223372036854775808", "out of the range of int64", dtype = "int64" },
    { "18446744073709551616", "out of the range of uint64", dtype = "uint64" },
    { "", "it is empty" },
    { "\u{feff}\r\n,\r\n", "it has no rows" },
    { "\xff\xfea\0,\0b\0", "UTF-16" },
    { "PK\3\4", "workbook" },
  }) do
    local text, cause = table.remove(case, 1), table.remove(case, 1)
    it("is refused with: " .. cause:gsub("#", ""), function()
      support.raises(function() load_text(text, case) end, "load_csv: " .. path, cause)
    end)
  end

  it("with only a header has no rows", function()
    assert.same({ 0, 2 }, load_text("a,b\n").shape)
  end)

  it("gives the nearest double to each number", function()
    math.randomseed(1)
    local cells = { "9007199254740993", "9007199254740993." .. ("0"):rep(900) .. "1", "1e23", "-0", "1e400", "0e999",
      "2.4703282292062327e-324", "2.4703282292062328e-324", "1.7976931348623158e308",
      "0." .. ("0"):rep(400) .. "1e401" }
    for i = #cells + 1, 20000 do
      local digits = tostring(math.random(0) >> math.random(63)) .. (i % 7 == 0 and math.random(999) or "")
      local point = math.random(0, #digits)
      local exponent = i % 3 == 0 and "e" .. math.random(-330, 300) or ""
      cells[i] = ("%s%s.%s%s"):format(i % 2 == 0 and "-" or "", point == 0 and "0" or digits:sub(1, point),
        digits:sub(point + 1), exponent)
    end
    local bytes = load_text(table.concat(cells, "\n")):tobytes()
    for i, cell in ipairs(cells) do
      local wanted = tonumber(cell:find("[.e]") and cell or cell .. ".0")
      if bytes:sub(8 * i - 7, 8 * i) ~= string.pack("d", wanted) then
        error(cell .. " was misread")
      end
    end
  end)

  it("is read the same wherever its pieces end", function()
    local row, rows = '"a\r\n""b",-1.25,30\r\n', 4000
    for shift = 0, #row do
      local text = "n" .. ("_"):rep(shift) .. ",x,y\r\n" .. row:rep(rows)
      assert.same({ -1.25 * rows, 30 * rows }, load_text(text, { columns = { 2, 3 } }):sum({ axis = 1 }):totable())
      support.raises(function() load_text(text .. "c,d,1", { columns = { 2 } }) end, "line " .. 2 * rows + 2 .. ",")
    end
  end)

  it("is read by threads as by one", function()
    local function outcome(text, threads, skip)
      local before = cu.threads()
      cu.threads(threads)
      local ok, result = pcall(load_text, text, { columns = { 2, 3 }, skip = skip })
      cu.threads(before)
      return ok and result:tobytes() or result
    end
    local lines = {}
    for i = 1, 90000 do
      lines[i] = ("row %d;%d;%d%s"):format(i, i, -i, i % 1000 == 0 and "\r\n" or "")
    end
    local plain = table.concat(lines, "\n") .. "\n"
    local quoted = ('"' .. ("a;1;2\n"):rep(20) .. '";3;4\n'):rep(2000)
    for ending, wanted in pairs({
      ["last;1;2"] = 90001 * 16,
      [quoted .. plain] = 182000 * 16,
      ["late;0,5;1\n" .. plain] = 180001 * 16,
      ["x;y;1\n" .. plain] = "line 90091, column 2",
      ["x;0,5;1\n" .. plain .. "x;0.5;1\n" .. plain] = "on line 90091 has a comma",
      ["Total;1;2\n"] = "line 90091, 'Total'",
    }) do
      local shared = outcome(plain .. ending, 4)
      assert.is_true(shared == outcome(plain .. ending, 1))
      assert.is_truthy(#shared == wanted or type(wanted) == "string" and shared:find(wanted, 1, true), wanted)
    end
    assert.is_true(outcome(plain, 4, { 50000, 50001 }) == outcome(plain, 1, { 50000, 50001 }))
  end)

  it("may have long rows, many lines to skip, or a last column that starts late", function()
    local wide = load_text("Title\nMore\nAnd more\nStill\n\n" .. ("0.125,"):rep(20000):rep(3, "\n"))
    assert.same({ { 3, 20000 }, 7500 }, { wide.shape, wide:sum() })
    assert.equal("1 2: a|b", summary(("x;y\n"):rep(50000) .. "a,b\n1,2", { skip = 50000 }))
    assert.same({ 1, 2, 3 }, load_text(("1,2,,\n"):rep(200) .. "1,2,3,")[-1]:totable())
  end)

  it("is read from a pipe, and written to one #process", function()
    local script = "local cu = require 'luacuda' cu.save_csv('/dev/stdout', cu.load_csv('/dev/stdin') * 2)"
    assert.equal("3,4\n", (support.shell(("printf 'a;b\\n1,5;2' | %s -e \"%s\""):format(support.lua, script))))
  end)

  it("is read and written the same in a locale with a decimal comma #process", function()
    support.shell(("unset LD_PRELOAD; localedef -i de_DE -f ISO-8859-1 %s/de_DE"):format(folder.path))
    support.write_file(path, "0.5,1.2345678901234567e-310,0.1000000000000000055511151231257827\n")
    local script = "assert(os.setlocale('de_DE')) cu.save_csv('/dev/stdout', (cu.load_csv(%q)))"
    assert.equal("0.5,1.23456789012346e-310,0.1\n", (support.run_lua(script:format(path), "LOCPATH=" .. folder.path)))
  end)
end)

describe("cu.save_csv", function()
  support.each_device(it, pending, function(device, it)
    it("keeps every real dtype and view", function()
      for turn, dtype in ipairs(reference.dtypes) do
        if not dtype:find("complex") then
          local a, values = layouts.random({ 9, 7 }, dtype, device, layouts.after("inner", turn))
          cu.save_csv(path, a)
          local loaded, names = cu.load_csv(path, { like = a })
          assert.same({ dtype, { 9, 7 }, device }, { loaded.dtype, loaded.shape, loaded.device, names })
          reference.check(layouts.values(loaded), values, dtype)
        end
      end
      local out = cu.zeros({ 2, 1 }, { dtype = "int64", device = device })
      load_text("9007199254740993,1", { out = out.T })
      assert.same({ { 9007199254740993 }, { 1 } }, out:totable())
    end)
  end)

  it("writes digits enough for the same bits", function()
    for dtype, bits in pairs({ float16 = "uint16", bfloat16 = "uint16", float32 = "uint32", float64 = "uint64" }) do
      local patterns = cu.range(0, 65535) * (bits == "uint16" and 1 or 0x9e3779b97f4a7c15)
      local a = cu.frombytes(patterns:astype(bits):tobytes(), { 8192, 8 }, { dtype = dtype })
      a = cu.where(a:isnan(), 0, a)
      cu.save_csv(path, a)
      assert.is_true(cu.load_csv(path, { dtype = dtype }):tobytes() == a:tobytes(), dtype)
    end
  end)

  it("writes no more of them than were typed", function()
    local values = { { 0.1, -0.0, 1500, 1e-5, 1.5e-7 }, { 1e22, 0 / 0, -math.huge, 123.456, 1 } }
    for _, dtype in ipairs({ "float32", "float64" }) do
      local text = saved_text(cu.array(values, { dtype = dtype }))
      assert.equal("0.1,-0,1500,0.00001,1.5e-7\n1e+22,nan,-inf,123.456,1\n", text)
    end
    assert.equal("-9223372036854775808\n", saved_text(cu.array(math.mininteger)))
    assert.equal("18446744073709551615\n0\n", saved_text(cu.array({ -1, 0 }, { dtype = "uint64" })))
    assert.equal("1,0\n", saved_text(cu.array({ { true, false } })))
  end)

  it("writes names that stay text in a spreadsheet, and are read back as they were", function()
    for name, cell in pairs({
      ["=1+1"] = "'=1+1", ["+x"] = "'+x", ["-x"] = "'-x", ["@x"] = "'@x", [" =x"] = "' =x", ["\t=x"] = "\"'\t=x\"",
      ["'=x"] = "''=x", ["'tis"] = "'tis", ["007"] = "'007", ["1/2"] = "'1/2", nan = "'nan", ["x;=y"] = '"x;=y"',
      ['a "b",\nc'] = '"a ""b"",\nc"', ["# of x"] = '"# of x"', [" x "] = '" x "', ["größe"] = "größe", ["a b"] = "a b",
    }) do
      assert.equal(cell .. "\n1\n", saved_text(cu.ones(1), { header = { name } }))
      assert.same({ name }, select(2, cu.load_csv(path)))
      cu.save(path, cu.ones({ 1, 3 }), { header = { name, name, "" } })
      assert.same({ name, name, "" }, select(2, cu.load_csv(path)))
    end
  end)

  it("writes a #large table, which is read back", function()
    local a <close> = cu.ones({ (1 << 25) + 1, 64 }, { dtype = "int8" })
    a[-1][-1] = 7
    cu.save_csv(path, a)
    local loaded <close> = cu.load_csv(path, { dtype = "int8" })
    assert.is_true(cu.equal(a, loaded))
  end)
end)

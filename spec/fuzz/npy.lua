-- Loads damaged .npy files. Each is refused by name, or gives an array no larger than the file.
local damage = require("spec.fuzz.damage")
local loading = require("spec.fuzz.loading")

local WORDS = { "(", ")", ",", "'", '"', "{", "}", "[", ":", "L", "-1", "0, ", "1, ", "True", "False", "\0", "\n" }
table.move({ "99999999999", "4611686018427387904, ", "'descr': '>f2', ", (" "):rep(30000) }, 1, 4, #WORDS + 1, WORDS)

local function some_file()
  local descr = ({ "|b1", "<i2", ">i4", "<u8", ">f2", "<f4", "=f8" })[math.random(7)]
  local shape = ({ "", "3,", "2, 3", "0, 5", "1, 1, 1, 2, 1, 1, 1, 2" })[math.random(5)]
  local order, version = math.random(2) == 1 and "True" or "False", math.random(3)
  local header = ("{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }\n"):format(descr, order, shape)
  local inside = math.random(3) > 1 -- then the header's length is right, and its parser is reached
  header = (inside and damage(header, WORDS) or header):sub(1, 65535)
  local bytes = "\x93NUMPY" .. string.pack(version == 1 and "<BBs2" or "<BBs4", version, 0, header) .. ("\3"):rep(48)
  return inside and bytes or damage(bytes, WORDS)
end

local function find_fault(array, bytes)
  return #array:tobytes() > #bytes and "the array is larger than the file"
end

return loading("load", "a.npy", some_file, find_fault)

--- cu.imread, cu.imsave and cu.imshow: arrays as pictures.
local base64 = require("luacuda.base64")
local check = require("luacuda.check")
local core = require("luacuda.core")
local html = require("luacuda.report.html")
local notebook = require("luacuda.notebook")
local storage = require("luacuda.files.storage")
local terminal = require("luacuda.terminal")

local cu = core.functions
local SHADES = " .:-=+*#%@"

--- For red, green and blue: the stretch of the scale, from 0 to 1, over which it comes up.
local COLORMAPS = {
  hot = { from = { 0, 3 / 8, 6 / 8 }, over = { 3 / 8, 3 / 8, 2 / 8 } },
  gray = { from = { 0, 0, 0 }, over = { 1, 1, 1 } },
}

--- Which channels give red, green and blue, by how many there are. A second or a fourth is alpha.
local SHOWN_CHANNELS = { { 1, 1, 1 }, { 1, 1, 1 }, { 1, 2, 3 }, { 1, 2, 3 } }

local picture = {}

---@param array any
---@param options any
---@return { colormap: table, log: boolean }
local function read_style(array, options)
  check.array(array, "the picture")
  local is_pixels = array.ndim == 3 and array.shape[3] <= #SHOWN_CHANNELS and array.dtype == "uint8"
  if array.ndim ~= 2 and not is_pixels or array.size == 0 then
    check.fail("want a matrix, or uint8 of shape {rows, columns, 1 to 4}, that is not empty; got %s of shape {%s}",
      array.dtype, table.concat(array.shape, ", "))
  end
  options = check.options(options, "colormap", "scale")
  local colormap, scale = options.colormap or "hot", options.scale or "linear"
  check.that(COLORMAPS[colormap], "colormap", "'hot' or 'gray'", colormap)
  check.that(scale == "linear" or scale == "log", "scale", "'linear' or 'log'", scale)
  return { colormap = COLORMAPS[colormap], log = scale == "log" }
end

--- From 0 at the least finite value to 1 at the greatest, on the CPU. NaN is 0.
---@param matrix luacuda.Array
---@param log boolean
---@return luacuda.Array
local function brightness(matrix, log)
  local values = check.core(cu.copy_to_host, matrix, { dtype = "float64" })
  local finite = values:isfinite()
  local least, most = check.core(cu.min, cu.where(finite, values, math.huge)),
    cu.where(finite, values, -math.huge):max()
  if least >= most then
    return cu.zeros(values.shape)
  end
  local above = cu.where(values:isnan(), least, values):clip(least, most) / 2 - least / 2 -- halved: no overflow
  if log then
    above = cu.log(above + 0.5) - math.log(0.5)
  end
  return above / above:max()
end

---@param array luacuda.Array
---@param style { colormap: table, log: boolean }
---@return luacuda.Array pixels uint8, {rows, columns, channels}, on the CPU
local function colours(array, style)
  if array.ndim == 3 then
    return check.core(cu.copy_to_host, array)
  end
  local scale = cu.linspace(0, 1, 256):unsqueeze(2)
  local palette = ((scale - cu.array(style.colormap.from)) / cu.array(style.colormap.over)):clip(0, 1) * 255
  local levels = (brightness(array, style.log) * 255 + 1.5):astype("int64")
  return palette:round():astype("uint8"):take(levels, { axis = 1 })
end

---@param array any
---@param options any
---@return string png
function picture.encode(array, options)
  return check.core(core.encode_png, colours(array, read_style(array, options)))
end

---@param path string
---@param array luacuda.Array
---@param options luacuda.PictureOptions?
function picture.save(path, array, options)
  check.arguments("imsave", function()
    check.path(path)
    check.core(core.write_file, path, picture.encode(array, options))
  end)
end

---@param file file*
---@param start string what has been read of it
---@param placing table
---@return luacuda.Array
function picture.decode(file, start, placing)
  return storage.place(check.core(core.decode_png, start .. storage.read(file, "a")), placing)
end

---@param file file*
---@param start string
---@param placing table
---@return luacuda.Array
local function decode_if_png(file, start, placing)
  local kind = storage.kind_of(start)
  if kind.format ~= "png" then
    check.fail("it is %s, not a PNG", kind.noun)
  end
  return picture.decode(file, start, placing)
end

---@param path string
---@param options { device: string?, dtype: string? }?
---@return luacuda.Array
function picture.read(path, options)
  local pixels = check.arguments("imread", function()
    check.path(path)
    return storage.reading(path, decode_if_png, storage.placing(check.options(options, storage.PLACING)))
  end)
  return pixels -- a tail call would lose the caller's line
end

--- Picks evenly spaced rows and columns. A character is about twice as tall as it is wide.
---@param array luacuda.Array
---@param pixels_a_line integer
---@return luacuda.Array
local function fit_terminal(array, pixels_a_line)
  local columns, lines = terminal.size()
  local zoom = math.min(columns / array.shape[2], 2 * math.max(lines - 2, 1) / array.shape[1], 4)
  for axis, count in ipairs({ array.shape[1] * zoom * pixels_a_line / 2, array.shape[2] * zoom }) do
    count = math.max(math.floor(count), 1)
    array = array:take(((cu.range(1, count) - 0.5) * array.shape[axis] / count + 1):astype("int64"), { axis = axis })
  end
  return array
end

---@param pixels integer[][][]
---@return string[]
local function in_colour(pixels)
  local lines = {}
  for top = 1, #pixels, 2 do
    local cells = {}
    for column, upper in ipairs(pixels[top]) do
      local lower = pixels[top + 1] and "48;2;" .. table.concat(pixels[top + 1][column], ";") or "49"
      cells[column] = ("\27[38;2;%s;%sm▀"):format(table.concat(upper, ";"), lower)
    end
    lines[#lines + 1] = table.concat(cells) .. "\27[0m"
  end
  return lines
end

---@param pixels luacuda.Array
---@return string[]
local function in_letters(pixels)
  local lines, shades = {}, cu.frombytes(SHADES, #SHADES, { dtype = "uint8" })
  for i, row in ipairs(shades:take((pixels:mean({ axis = 3 }) * #SHADES / 256 + 1):astype("int64"))) do
    lines[i] = row:tobytes()
  end
  return lines
end

---@param pixels luacuda.Array
---@return string
local function as_text(pixels)
  pixels = pixels:take(SHOWN_CHANNELS[pixels.shape[3]], { axis = 3 })
  local lines = terminal.has_colour() and in_colour(fit_terminal(pixels, 2):totable())
    or in_letters(fit_terminal(pixels, 1))
  return table.concat(lines, "\n")
end

---@class luacuda.Picture
local Picture = { __name = "luacuda.picture" }
Picture.__index = Picture

---@return string
function Picture:__tostring()
  check.arguments("tostring", check.self, self, Picture, "a picture")
  return as_text(self.pixels)
end

--- What a Jupyter notebook under xeus-lua shows.
---@return table<string, string>
function Picture:mime_bundle_repr()
  check.arguments("mime_bundle_repr", check.self, self, Picture, "a picture")
  local description = ("a picture of %d by %d"):format(self.pixels.shape[1], self.pixels.shape[2])
  local png = core.encode_png(self.pixels)
  return { ["image/png"] = base64(png), ["text/html"] = html.picture(png, description), ["text/plain"] = description }
end

Picture.display = notebook.display

---@param value any
---@return boolean
function picture.is_picture(value)
  return getmetatable(value) == Picture
end

---@param array luacuda.Array
---@param options luacuda.PictureOptions?
---@return luacuda.Picture
function picture.new(array, options)
  local pixels = check.arguments("picture", function()
    return colours(array, read_style(array, options))
  end)
  return setmetatable({ pixels = pixels }, Picture)
end

---@param array luacuda.Array
---@param options luacuda.PictureOptions?
function picture.show(array, options)
  local pixels = check.arguments("imshow", function()
    return colours(array, read_style(array, options))
  end)
  print(as_text(pixels))
end

return picture

--- Numbers and order as in the C locale, whichever the host program has chosen.
local c_locale = {}

---@param format string for one number
---@param value number
---@return string
function c_locale.number(format, value)
  return (format:format(value):gsub(",", "."))
end

--- By bytes, where Lua's `<` asks the locale.
---@param a string
---@param b string
---@return boolean
function c_locale.less(a, b)
  for i = 1, math.min(#a, #b) do
    if a:byte(i) ~= b:byte(i) then
      return a:byte(i) < b:byte(i)
    end
  end
  return #a < #b
end

return c_locale

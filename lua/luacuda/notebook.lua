--- Jupyter, under xeus-lua. Its later versions ask a value for its `mime_bundle_repr`; earlier ones call its `display`.
local check = require("luacuda.check")

local notebook = {}

--- Outside a notebook it prints.
---@param self luacuda.Displayed
function notebook.display(self)
  local is_ours = type(self) == "table" and self.display == notebook.display
  check.arguments("display", check.that, is_ours, "argument 1", "a report or a picture (call it with a colon)", self)
  local display = check.offered("ilua", "display")
  if not display then
    print(self)
  elseif display.display_data then
    display.display_data(self)
  else
    display.html(self:mime_bundle_repr()["text/html"])
  end
end

return notebook

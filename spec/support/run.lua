-- Starts busted under this interpreter: on Debian the `busted` command is Lua 5.1's.
if _VERSION == "Lua 5.5" then
  require("spec.support.busted_on_55")
end
require("spec.support.gpu")()
require("busted.runner")({ standalone = false })

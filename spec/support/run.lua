-- Starts busted under this interpreter: on Debian the `busted` command is Lua 5.1's.
require("spec.support.gpu")()
require("busted.runner")({ standalone = false })

std = "lua54"
max_line_length = 120
exclude_files = { "build" }
files["spec"] = { std = "+busted" }
files["lua/meta"] = { unused_args = false }
-- A hosted function has these globals, and no upvalues: its parameters shadow the values that they are given.
local hosted = { read_globals = { "cu", "host", "support" }, ignore = { "431", "432" } }
for _, name in ipairs({ "exchange_spec", "hosting_spec", "allocation_spec", "missing_spec", "collector_spec",
  "disturbance_spec", "soak", "host/memory" }) do
  files["spec/" .. name .. ".lua"] = hosted
end

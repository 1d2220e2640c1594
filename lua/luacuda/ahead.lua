--- Compiles several functions' kernels side by side. Each function is run up to the first kernel that it would
--- compile, which is noted; then all are compiled at once into the disk cache, where the real runs find them.
local check = require("luacuda.check")
local core = require("luacuda.core")

local MOST_ROUNDS = 3
local STOP = "this run was only to find its kernel"

local ahead = {}

local listener ---@type fun(request: string)?

--- Comes before each compilation of the user's code.
---@param target "cpu"|"cuda"
---@param source string
---@param name any
---@param ... any the compiler's options
function ahead.announce(target, source, name, ...)
  if not listener then
    return
  end
  local is_text, request = pcall(table.concat, { target, name, source, ... }, "\0")
  if is_text then
    listener(request)
  end
end

---@param hear fun(request: string)
---@param fn function
local function listening(hear, fn)
  local outer = listener
  local _ <close> = setmetatable({}, { __close = function() listener = outer end })
  listener = hear
  fn()
end

--- Calls `first`, and then compiles as many kernels for each of `others` as it asked for.
---@param first function
---@param others function[]
function ahead.compile_after(first, others)
  local known, count = {}, 0
  listening(function(request)
    count = count + (known[request] and 0 or 1)
    known[request] = true
  end, first)
  if core.functions.threads() == 1 or not core.facts().kernel_cache then
    return
  end
  for _ = 1, math.min(count, MOST_ROUNDS) do
    local requests, is_requested = {}, {}
    local function stop_if_new(request)
      if not known[request] then
        requests[#requests + 1] = not is_requested[request] and request or nil
        is_requested[request] = true
        error(STOP, 0)
      end
    end
    for _, other in ipairs(others) do
      check.succeeds(listening, stop_if_new, other) -- its real run will meet any other error again
    end
    if not requests[1] then
      return
    end
    core.compile_ahead(requests)
    for request in pairs(is_requested) do
      known[request] = true
    end
  end
end

return ahead

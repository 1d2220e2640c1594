--- Finds the host code in a CUDA file, to say what to cut when it has stopped NVRTC. It reads words and no more.
local host_code = {}

local MOST_LISTED = 12

local HOST_HEADERS = [[ iostream istream ostream fstream sstream iomanip string vector map set list deque queue stack
  unordered_map unordered_set memory random chrono thread mutex stdexcept exception filesystem unistd.h sys/time.h
  pthread.h omp.h windows.h conio.h cublas_v2.h cublas.h cufft.h curand.h cusparse.h helper_cuda.h helper_functions.h
  cuda_gl_interop.h thrust/host_vector.h thrust/device_vector.h ]]

--- These come between "struct" and its name.
local ATTRIBUTES = { __align__ = true, __attribute__ = true, alignas = true }

--- What only a host does, as patterns that capture its name.
local HOST_WORK = { "<<<", "%f[%w_](cuda%u[%w_]*)%s*%(", "%f[%w_](cout)%s*<<", "%f[%w_](cerr)%s*<<" }

---@class luacuda.HostPart
---@field first integer its first line
---@field last integer
---@field what string

---@param text string
---@return string
local function blank(text)
  return (text:gsub("[^\n]", " "))
end

--- The source with spaces for its comments and quoted text.
---@param source string
---@return string
local function bare(source)
  local pieces, at = {}, 1
  while true do
    local start = source:find("[/\"']", at)
    if not start then
      return table.concat(pieces) .. source:sub(at)
    end
    local skipped = source:match("^//[^\n]*", start) or source:match("^/%*.-%*/", start)
      or source:match('^""', start) or source:match('^"[^\n]-[^\\\n]"', start) or source:match("^'\\?[^\n]'", start)
    pieces[#pieces + 1] = source:sub(at, start - 1)
    pieces[#pieces + 1] = skipped and blank(skipped) or " "
    at = start + (skipped and #skipped or 1)
  end
end

---@param text string
---@param position integer
---@return integer
local function line_at(text, position)
  return select(2, text:sub(1, position):gsub("\n", "")) + 1
end

---@param source string
---@param parts luacuda.HostPart[]
local function add_headers(source, parts)
  local line = 0
  for text in source:gmatch("([^\n]*)\n?") do
    line = line + 1
    local name = text:match('^%s*#%s*include%s*[<"]([^>"]+)')
    if name and HOST_HEADERS:gsub("%s", " "):find(" " .. name .. " ", 1, true) then
      parts[#parts + 1] = { first = line, last = line, what = ("#include <%s>"):format(name) }
    end
  end
end

--- Nil unless it is a host function.
---@param head string all that comes before its body
---@param body string
---@return string?
local function describe_function(head, body)
  local name = head:match("([%a_][%w_]*)%s*%b()[%s%w]*$")
  if not name or ATTRIBUTES[name] or head:find("__global__") or head:find("__device__") then
    return nil
  end
  local work = {}
  for _, pattern in ipairs(HOST_WORK) do
    work[#work + 1] = body:match(pattern)
  end
  if work[1] then
    return ("%s(), which uses %s"):format(name, table.concat(work, ", "):gsub("<<<", "<<<>>>"))
  elseif name == "main" then
    return "main()"
  end
  local may_be_marked = head:find("%f[%w_]%u[%u_]+%s") or head:find("constexpr") -- as by a macro
  return not may_be_marked and name .. "(), or mark it __device__ if a kernel calls it" or nil
end

---@param source string
---@param parts luacuda.HostPart[]
local function add_functions(source, parts)
  local text = bare(source):gsub("\\\r?\n", "\n#"):gsub("#[^\n]*", blank)
  local at = 1
  while true do
    local start, stop = text:match("^%s*()", at), text:find("[;{}]", at)
    if not stop then
      return
    end
    local head = text:sub(start, stop - 1)
    local is_scope = head:find("%f[%w_]namespace%f[^%w_]") or head:find("^extern%s*$")
    local body = not is_scope and text:match("^%b{}", stop)
    at = stop + (body and #body or 1)
    local what = body and describe_function(head, body)
    if what then
      parts[#parts + 1] = { first = line_at(text, start), last = line_at(text, at - 1), what = what }
    end
  end
end

---@param parts luacuda.HostPart[]
---@param log string
---@return boolean
local function has_error_in(parts, log)
  for digits in log:gmatch("kernel%.cu%((%d+)%): [%a ]*error") do
    local line = tonumber(digits)
    for _, part in ipairs(parts) do
      if line >= part.first and line <= part.last then
        return true
      end
    end
  end
  return false
end

--- The compiler's message, with what to cut after its first line if host code is among its errors.
---@param source string
---@param message string
---@return string
function host_code.explain(source, message)
  local parts = {}
  add_headers(source, parts)
  add_functions(source, parts)
  if not has_error_in(parts, message) then
    return message
  end
  table.sort(parts, function(a, b) return a.first < b.first end)
  local heading, log = message:match("^([^\n]*)\n?(.*)$")
  local lines = { heading .. " NVRTC takes no host code, and Lua does its work. Cut" }
  for i = 1, math.min(#parts, MOST_LISTED) do
    local part = parts[i]
    local place = part.first == part.last and "line " .. part.first or ("lines %d to %d"):format(part.first, part.last)
    lines[#lines + 1] = ("  %s: %s"):format(place, part.what)
  end
  if #parts > MOST_LISTED then
    lines[#lines + 1] = ("  and %d more"):format(#parts - MOST_LISTED)
  end
  lines[#lines + 1] = log
  return table.concat(lines, "\n")
end

return host_code

--- `luacuda run`: runs experiments, and gathers what they print and draw into one page.
local check = require("luacuda.check")
local core = require("luacuda.core")
local cu = require("luacuda")
local files = require("luacuda.command.files")
local html = require("luacuda.report.html")
local picture = require("luacuda.picture")
local report = require("luacuda.report")

local run = {
  USUAL = { "small_matmul", "mandelbrot", "dot", "allocation", "dtype_sweep", "transfer" },
  OTHERS = { "heat", "monte_carlo" },
}

--- An experiment's globals: `print` and `cu.imsave` also add to `parts`.
---@param arguments string[]
---@param parts string[]
---@return table
local function environment(arguments, parts)
  local own_cu = setmetatable({}, { __index = cu })
  function own_cu.imsave(path, array, options)
    cu.imsave(path, array, options)
    parts[#parts + 1] = html.picture(picture.encode(array, options), path:match("[^/]*$"))
  end
  local scope = { arg = arguments }
  function scope.require(name)
    return name == "luacuda" and own_cu or require(name)
  end
  function scope.print(value)
    local is_report = report.is_report(value)
    print((is_report and "\n" or "") .. tostring(value))
    parts[#parts + 1] = is_report and html.report(value) or html.paragraph(tostring(value))
  end
  return setmetatable(scope, { __index = _G })
end

--- One that fails is reported, and the others still run.
---@param names string[]
---@param quick boolean
---@param folder string?
---@return boolean succeeded
function run.experiments(names, quick, folder)
  local made, problem_with_folder = pcall(core.make_folder, folder or ".", tonumber("777", 8))
  if not made then
    error(problem_with_folder, 0)
  end
  local info, parts, succeeded = cu.info(), {}, true
  print(info)
  for _, name in ipairs(names) do
    print("\n== " .. name)
    parts[#parts + 1] = html.heading(name)
    local arguments = quick and { "--quick", folder } or { folder }
    local path = files.find("examples/" .. name .. ".lua")
    local ok, problem = pcall(assert(loadfile(path, "t", environment(arguments, parts))))
    io.flush()
    if not ok then
      io.stderr:write(("luacuda: %s failed: %s\n"):format(name, problem))
      parts[#parts + 1], succeeded = html.paragraph("It failed: " .. tostring(problem)), false
    end
    if check.is_interrupt(problem) then
      break
    end
    collectgarbage()
    cu.trim()
  end
  if folder then
    core.write_file(folder .. "/report.html",
      html.page("luacuda experiments" .. (quick and ", quick form" or ""), info, parts))
    print("\nThe report is in " .. folder .. "/report.html")
  end
  return succeeded
end

return run

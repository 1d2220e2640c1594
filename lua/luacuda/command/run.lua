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
  OTHERS = { "fusion", "heat", "monte_carlo" },
}

--- A sweep returns its rows whatever became of it, but an experiment cannot go on from these.
---@param swept luacuda.Report
local function require_results(swept)
  if swept.interrupted then
    print(swept)
    error("interrupted!", 0)
  elseif swept.failed then
    error("every point of a sweep failed; the first: " .. swept.rows[1].error, 0)
  end
end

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
  function own_cu.sweep(options)
    local swept = cu.sweep(options)
    require_results(swept)
    return swept
  end
  function own_cu.crossover(op, options)
    local size, swept = cu.crossover(op, options)
    require_results(swept)
    return size, swept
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
  local info, parts, succeeded, interrupt = cu.info(), {}, true, nil
  print(info)
  for _, name in ipairs(names) do
    print("\n== " .. name)
    parts[#parts + 1] = html.heading(name)
    local arguments = quick and { "--quick", folder } or { folder }
    local path = files.find("examples/" .. name .. ".lua")
    local experiment = assert(loadfile(path, "t", environment(arguments, parts)))
    local ok, problem = pcall(function()
      experiment()
      cu.sync() -- or its last kernel's error would be the next one's
    end)
    io.flush()
    if check.is_interrupt(problem) then
      parts[#parts + 1], interrupt = html.paragraph("It was interrupted."), problem
      break
    elseif not ok then
      io.stderr:write(("luacuda: %s failed: %s\n"):format(name, problem))
      parts[#parts + 1], succeeded = html.paragraph("It failed: " .. tostring(problem)), false
    end
    collectgarbage()
    cu.trim()
  end
  if folder then
    core.write_file(folder .. "/report.html",
      html.page("luacuda experiments" .. (quick and ", quick form" or ""), info, parts))
    print("\nThe report is in " .. folder .. "/report.html")
  end
  return interrupt and error(interrupt, 0) or succeeded
end

return run

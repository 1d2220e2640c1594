--- Holds cases to one result. While a case is set up and first called, no array can give it another
--- case's answer: csrc/core/checking.h has how.
local agreement = require("luacuda.measure.agreement")
local core = require("luacuda.core")

---@class luacuda.Checker
---@field private rtol number?
---@field private first table<string, { label: string, results: table }> by group
---@field private results table? of the case in progress
local Checker = {}
Checker.__index = Checker

---@param rtol number?
---@return luacuda.Checker
function Checker.new(rtol)
  return setmetatable({ rtol = rtol, first = {} }, Checker)
end

--- Comes before a case's set-up. Cases agree within their group.
---@param group string
function Checker:start(group)
  self.results = nil
  core.check_next_case(self.first[group] == nil)
end

--- Comes just before the case's first call.
function Checker.start_call()
  core.check_start_call()
end

--- Takes what that call returned, before another can overwrite it.
---@param ... any
function Checker:see(...)
  local results = agreement.copy(...)
  self.results = core.check_end_case() and results or nil
end

--- Compares the case with the first of its group.
---@param group string
---@param label string as it stands in a message
---@return boolean has_result
---@return string? disagreement
function Checker:judge(group, label)
  local results, first = self.results, self.first[group]
  self.results = nil
  core.check_end_case() -- in case it failed before `see`
  if not results then
    return false
  end
  if not first then
    self.first[group] = { label = label, results = results }
    return true
  end
  local difference = agreement.difference(first.results, results, self.rtol)
  if not difference then
    return true
  end
  local message = ("%s and %s disagree: %s"):format(first.label, label, difference)
  for _, case in ipairs({ first, { label = label, results = results } }) do
    local unwritten = agreement.unwritten(case.results)
    message = unwritten and ("%s; %s leaves %s unwritten"):format(message, case.label, unwritten) or message
  end
  return true, message
end

--- Frees the copy of a group's result.
---@param group string
function Checker:end_group(group)
  self.first[group] = nil
end

function Checker.__close()
  core.check_end_all()
end

return Checker

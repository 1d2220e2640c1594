--- Holds cases to one result. While a case is set up and first called, no array can give it another
--- case's answer: csrc/runtime/checking.h has how.
local agreement = require("luacuda.measure.agreement")
local check = require("luacuda.check")
local core = require("luacuda.core")

local cu = core.functions

local SPOILER = 0x7b -- a byte that makes large, finite numbers

---@class luacuda.Checker
---@field private rtol number?
---@field private first table<string, { label: string, results: table }> by group
---@field private results table? of the case in progress
---@field private doubt string? why they prove nothing
---@field private was_reset boolean?
---@field private disagreed boolean?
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
  self.results, self.doubt = nil, nil
  core.check_next_case(self.first[group] == nil)
end

--- Comes just before the case's first call.
function Checker.start_call()
  core.check_start_call()
end

--- Calls `fn` again with an output that it returns spoilt, and then puts that back.
---@private
---@param fn function
---@param output luacuda.Array
---@return boolean same whether the results are as before
function Checker:survives_spoiling(fn, output)
  local saved <close> = output:copy()
  local _ <close> = setmetatable({}, { __close = function() return core.is_freed(output) or output:assign(saved) end })
  output:assign(output.dtype == "bool" and ~saved or agreement.poison(SPOILER, output))
  local ok, results = check.succeeds(function() return agreement.copy(fn()) end)
  return ok and results and not agreement.difference(self.results, results, self.rtol)
end

--- Takes what that call returned, before another can overwrite it.
---@param fn function the case
---@param ... any
function Checker:see(fn, ...)
  self.results = agreement.copy(...)
  local stale = {}
  for _, value in pairs({ ... }) do
    stale[#stale + 1] = cu.is_array(value) and core.check_is_stale(value) and value or nil
  end
  local is_complete, was_reset = core.check_end_case()
  self.was_reset = was_reset
  self.doubt = not is_complete and "there was no room to reset an array that it shares" or nil
  for _, output in ipairs(stale) do
    local _, survives = check.succeeds(self.survives_spoiling, self, fn, output) -- a view may be read-only
    self.doubt = survives ~= true and "its output held the answer already" or self.doubt
  end
end

---@private
---@param first { label: string, results: table }
---@param this { label: string, results: table }
---@return string?
function Checker:find_disagreement(first, this)
  local difference = agreement.difference(first.results, this.results, self.rtol)
  if not difference then
    return nil
  end
  local parts = { ("%s and %s disagree: %s"):format(first.label, this.label, difference) }
  for _, case in ipairs({ first, this }) do
    local unwritten = agreement.unwritten(case.results)
    parts[#parts + 1] = unwritten and ("%s leaves %s unwritten"):format(case.label, unwritten)
  end
  parts[#parts + 1] = self.was_reset and "they write one array, which each found as it was before either" or nil
  self.disagreed = true
  return table.concat(parts, "; ")
end

--- Compares the case with the first of its group.
---@param group string
---@param label string as it stands in a message
---@return { has_result: boolean, disagreement: string?, warning: string? }
function Checker:judge(group, label)
  local first, this = self.first[group], self.results and { label = label, results = self.results }
  self.results = nil
  core.check_end_case() -- in case it failed before `see`
  self.first[group] = first or this
  return {
    has_result = this ~= nil,
    disagreement = first and this and self:find_disagreement(first, this),
    warning = this and self.doubt and "unchecked: " .. self.doubt,
  }
end

--- Frees the copy of a group's result.
---@param group string
function Checker:end_group(group)
  self.first[group] = nil
end

function Checker:__close()
  core.check_end_all(self.disagreed)
end

return Checker

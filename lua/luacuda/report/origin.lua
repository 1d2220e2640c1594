--- Where and when a report's figures were taken.
local check = require("luacuda.check")
local info = require("luacuda.info")
local shell = require("luacuda.shell")
local version = require("luacuda.version")

---@class luacuda.Origin
---@field info luacuda.Info
---@field luacuda string? its version
---@field date string? in UTC
---@field commit string?
---@field modified boolean? whether tracked files differed from that commit

local origin = {}

---@param folder string
---@return string? commit
---@return boolean? modified
local function git_state(folder)
  local popen = check.offered("io", "popen")
  local command = "git --no-optional-locks -C %s status --porcelain=v2 --branch --untracked-files=no 2>/dev/null"
  local git <close> = popen and popen(command:format(shell.quote(folder)))
  local status = git and git:read("a") or ""
  local commit = status:match("^# branch%.oid (%x+)\n")
  return commit, commit and status:find("\n[^#]") ~= nil
end

---@param folder string whose repository counts
---@return luacuda.Origin
function origin.now(folder)
  local date = check.offered("os", "date")
  local commit, modified = git_state(folder)
  return { info = info.read(), luacuda = version, date = date and date("!%Y-%m-%dT%H:%M:%SZ"), commit = commit,
    modified = modified }
end

--- A loaded report keeps its own.
---@param report luacuda.Report
---@return luacuda.Origin
function origin.of(report)
  return report.info and report --[[@as luacuda.Origin]] or origin.now(".")
end

return origin

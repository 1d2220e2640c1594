--- `?name`: the section of the reference that has that name in its heading, or a page of the docs.
local files = require("luacuda.command.files")

local OVERVIEW = [[
Type Lua. Expressions are printed, locals are kept, `_` is the last result, and the library is `cu`.
  ?cu.matmul      help on a function       Tab      completes fields and methods
  %time CODE      times one run            Ctrl-C   stops the running statement
  %timeit CODE    times it properly        Ctrl-D   leaves
  %profile CODE   shows where its time goes
  %run FILE       runs a script, and keeps its locals
Whole pages: ?tutorial ?kernels ?numpy ?recipes
]]

local IS_PAGE = { tutorial = true, kernels = true, numpy = true, recipes = true }

---@param path string
---@return string
local function read_page(path)
  local file <close> = assert(io.open(files.find("docs/" .. path)))
  return file:read("a")
end

--- The first page, and those that it lists.
---@return string
local function read_reference()
  local pages = { read_page("reference.md") }
  for path in pages[1]:gmatch("\n%- %b[]%((reference/%w+%.md)%)") do
    pages[#pages + 1] = "#" .. read_page(path) -- so that its title ends a section
  end
  return table.concat(pages)
end

---@param query string
---@return string? text
return function(query)
  if IS_PAGE[query] then
    return (read_page(query .. ".md"):gsub("```[%w ]*\n", ""):gsub("`", ""):gsub("\n$", ""))
  end
  local name = query:match("([%w_]+)[()%s]*$")
  local reference, index = read_reference(), {}
  for section in reference:gsub("\n##", "\0##"):gmatch("### ([^\0]*)") do
    local heading = section:match("[^\n]*")
    -- `a:sum` is documented as cu.sum, and cu.slice as a:slice, but cu.crossover is not report:crossover.
    local own = heading:find("%f[%w]" .. query:gsub("%p", "%%%0") .. "%f[^%w_]")
    if name and heading:find("[.:]" .. name .. "%f[^%w_]") and (own or not index.found) then
      index.found = section:gsub("```%w* ?%w*\n?", ""):gsub("`", ""):match("^(.-)%s*$")
    end
    for word in heading:gmatch("%a[.:](%a[%w_.]*)") do
      index[#index + 1] = word
    end
  end
  if name and name ~= "cu" then
    return index.found
  end
  return OVERVIEW .. "\n"
    .. (table.concat(index, " ") .. " "):gsub("(" .. (".?"):rep(78) .. ") ", "%1\n"):match("^(.-)%s*$")
end

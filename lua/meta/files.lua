---@meta
--- The types of csrc/ops/formats. This file is never loaded.

--- What a luacuda.CsvReader is to read. Lines and columns count from 1.
---@class luacuda.CsvPlan
---@field separator string?
---@field first_line integer?
---@field skipped integer[]? in rising order
---@field columns integer[]?
---@field least_cells integer?
---@field most_cells integer?
---@field dtype string?
---@field decimal string?
---@field thousands string?
---@field missing string[]?

---@class luacuda.CsvReader
---@field sample fun(self: luacuda.CsvReader, text: string, is_whole: boolean, most: integer): table[], string?
---@field feed fun(self: luacuda.CsvReader, text: string): integer
---@field summary fun(self: luacuda.CsvReader): integer, integer, string
---@field result fun(self: luacuda.CsvReader, columns: integer): luacuda.Array

---@class luacuda.Member
---@field name string
---@field size integer
---@field number integer

---@class luacuda.Archive
---@field members fun(self: luacuda.Archive): { [integer]: luacuda.Member, comment: string? }
---@field select fun(self: luacuda.Archive, number: integer)
---@field read fun(self: luacuda.Archive, count: integer): string

---@class luacuda.core
---@field csv_reader fun(plan: luacuda.CsvPlan): luacuda.CsvReader
---@field decode_png fun(file: string): luacuda.Array
---@field open_archive fun(path: string): luacuda.Archive
---@field write_archive fun(path: string, members: table[], comment: string, compress: boolean?)
---@field write_csv fun(path: string, header: string, matrix: luacuda.Array)

---@meta _
-- Files and pictures.

---@class luacuda.SaveCsvOptions
---@field header? string[] the columns' names, for a .csv file

---@class luacuda.SaveOptions: luacuda.SaveCsvOptions
---@field compress? boolean deflates a .npz file

---@class luacuda.LoadOptions: luacuda.NewOptions
---@field names? string[] the arrays wanted from a .npz file

---@class luacuda.LoadCsvOptions: luacuda.NewOptions
---@field columns? (string|number)[] names or positions
---@field separator? string one character; " " is any run of blanks
---@field header? boolean whether the first row holds names
---@field skip? number|number[] how many lines to leave out at the top, or which
---@field decimal? "."|","
---@field thousands? ","|"."|" "|"'"
---@field missing? string[] words that stand for NaN

---@class luacuda.PictureOptions
---@field colormap? "hot"|"gray" for a matrix
---@field scale? "linear"|"log" for a matrix

--- It prints as `imshow` draws.
---@class luacuda.Picture: luacuda.Displayed
---@field pixels luacuda.Array uint8 of shape {rows, columns, channels}

---@class luacuda
--- Writes .npy, or by the name's extension .npz or .csv.
---@field save fun(path: string, contents: luacuda.Array|table<string, luacuda.Array>, options?: luacuda.SaveOptions)
--- Reads an array, or from a .npz file a table of them.
---@field load fun(path: string, options?: luacuda.LoadOptions): luacuda.Array|any
--- Reads a matrix, and its columns' names if the file has a header.
---@field load_csv fun(path: string, options?: luacuda.LoadCsvOptions): luacuda.Array, string[]?
---@field save_csv fun(path: string, a: luacuda.Array, options?: luacuda.SaveCsvOptions) Writes a matrix or a column.
---@field imread fun(path: string, options?: luacuda.NewOptions): luacuda.Array Reads a PNG.
---@field imsave fun(path: string, a: luacuda.Array, options?: luacuda.PictureOptions) Writes a PNG.
---@field picture fun(a: luacuda.Array, options?: luacuda.PictureOptions): luacuda.Picture The array as a picture.

---@class luacuda.Methods
---@field imshow fun(a: luacuda.Array, options?: luacuda.PictureOptions) Draws it in the terminal.

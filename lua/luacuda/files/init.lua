--- The functions that read and write files.
local npy, picture = require("luacuda.npy"), require("luacuda.picture")

return {
  functions = { load = npy.load, save = npy.save, imsave = picture.save, imshow = picture.show },
  methods = { imshow = picture.show },
}

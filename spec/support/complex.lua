-- Complex numbers in plain Lua, for the reference.
local Complex = {}

local function new(real, imag)
  return setmetatable({ real = real, imag = imag }, Complex)
end

-- From a number, or from anything with .real and .imag.
local function of(value)
  return type(value) == "number" and new(value + 0.0, 0.0) or new(value.real, value.imag)
end

local function on_complex(operator)
  return function(a, b) return operator(of(a), of(b)) end
end

Complex.__add = on_complex(function(a, b) return new(a.real + b.real, a.imag + b.imag) end)
Complex.__sub = on_complex(function(a, b) return new(a.real - b.real, a.imag - b.imag) end)
Complex.__mul = on_complex(function(a, b)
  return new(a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real)
end)
Complex.__div = on_complex(function(a, b)
  local product, square = a * new(b.real, -b.imag), b.real ^ 2 + b.imag ^ 2
  return new(product.real / square, product.imag / square)
end)

function Complex.__unm(z)
  return new(-z.real, -z.imag)
end

function Complex.__eq(a, b)
  return a.real == b.real and a.imag == b.imag
end

function Complex.__tostring(z)
  return ("%.17g%+.17gi"):format(z.real, z.imag)
end

local complex = { new = new, of = of }

function complex.is(value)
  return type(value) == "table" or type(value) == "userdata"
end

-- These take plain numbers too.
function complex.abs(value)
  return complex.is(value) and math.sqrt(value.real ^ 2 + value.imag ^ 2) or math.abs(value)
end

function complex.conj(value)
  return complex.is(value) and new(value.real, -value.imag) or value
end

function complex.is_zero(value)
  local z = of(value)
  return z.real == 0 and z.imag == 0
end

function complex.exp(z)
  return new(math.cos(z.imag), math.sin(z.imag)) * math.exp(z.real)
end

function complex.log(z)
  return new(math.log(complex.abs(z)), math.atan(z.imag, z.real))
end

return complex

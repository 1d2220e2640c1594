---@meta _
-- Transforms and convolution.

---@class luacuda.ScalingOptions: luacuda.OutOptions
---@field norm? "backward"|"ortho"|"forward" which direction is divided by n; "ortho" shares it

---@class luacuda.FftOptions: luacuda.ScalingOptions
---@field n? number the signal's length, which is cut or padded to it
---@field axis? number the last by default

---@class luacuda.FftnOptions: luacuda.ScalingOptions
---@field s? luacuda.Shape a length for each axis; -1 keeps the array's own
---@field axes? luacuda.Axes

---@class luacuda.FrequencyOptions: luacuda.NewOptions
---@field d? number how far apart the samples lie; 1 by default

---@class luacuda.ShiftOptions: luacuda.OutOptions
---@field axes? luacuda.Axes all by default

---@class luacuda.ConvolveOptions: luacuda.OutOptions
---@field mode? "full"|"same"|"valid" how much of the result to give
---@field method? "auto"|"direct"|"fft"

---@alias luacuda.Fft fun(a: luacuda.Array, options?: luacuda.FftOptions): luacuda.Array
---@alias luacuda.Fftn fun(a: luacuda.Array, options?: luacuda.FftnOptions): luacuda.Array
---@alias luacuda.Frequencies fun(n: number, options?: luacuda.FrequencyOptions): luacuda.Array
---@alias luacuda.Shift fun(a: luacuda.Array, options?: luacuda.ShiftOptions): luacuda.Array

---@class luacuda.fft
---@field fft luacuda.Fft The discrete Fourier transform along an axis.
---@field ifft luacuda.Fft The inverse of `fft`.
---@field rfft luacuda.Fft The first `n // 2 + 1` values of a real signal's spectrum.
---@field irfft luacuda.Fft The inverse of `rfft`; give `n` for an odd length.
---@field hfft luacuda.Fft The real spectrum of a Hermitian signal, from its first half.
---@field ihfft luacuda.Fft The inverse of `hfft`.
---@field fftn luacuda.Fftn `fft` along several axes, by default all.
---@field ifftn luacuda.Fftn The inverse of `fftn`.
---@field rfftn luacuda.Fftn `fftn` of real values, with the last of the axes halved.
---@field irfftn luacuda.Fftn The inverse of `rfftn`.
---@field fft2 luacuda.Fftn `fftn`, by default along the last two axes.
---@field ifft2 luacuda.Fftn The inverse of `fft2`.
---@field rfft2 luacuda.Fftn `rfftn`, by default along the last two axes.
---@field irfft2 luacuda.Fftn The inverse of `rfft2`.
---@field fftfreq luacuda.Frequencies The frequency of each value that `fft` gives.
---@field rfftfreq luacuda.Frequencies The frequency of each value that `rfft` gives.
---@field fftshift luacuda.Shift Rolls the zero frequency to the middle.
---@field ifftshift luacuda.Shift The inverse of `fftshift`.

---@class luacuda
---@field fft luacuda.fft Fourier transforms.

---@class luacuda.Methods
--- The convolution of two vectors or two matrices.
---@field convolve fun(a: luacuda.Array, kernel: luacuda.Array, options?: luacuda.ConvolveOptions): luacuda.Array

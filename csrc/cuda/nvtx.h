// Names each operation in NVIDIA's profilers.
#pragma once

// The backend's `mark`.
void lc_cuda_mark(const char *name);

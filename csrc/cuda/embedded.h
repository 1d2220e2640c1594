// The files of kernels/ and core/portable/, which the build puts in the module.
#pragma once

extern const char *const lc_embedded_names[];
extern const char *const lc_embedded_texts[];
extern const int lc_embedded_count;
extern const char lc_embedded_checksum[];

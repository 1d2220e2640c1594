// The short names that a host's <sys/types.h> gives to code that nvcc compiles. A source that
// declares one of them otherwise is compiled again without it.
#pragma once

#ifndef LC_WITHOUT_uchar
typedef unsigned char uchar;
#endif
#ifndef LC_WITHOUT_ushort
typedef unsigned short ushort;
#endif
#ifndef LC_WITHOUT_uint
typedef unsigned int uint;
#endif
#ifndef LC_WITHOUT_ulong
typedef unsigned long ulong;
#endif

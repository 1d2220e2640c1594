#include "bind/array.h"

const lcb_function lcb_fft_functions[] = {{0}};

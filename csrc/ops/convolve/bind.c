#include "bind/array.h"

const lcb_function lcb_convolve_functions[] = {{0}};

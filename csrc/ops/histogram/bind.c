#include "bind/array.h"

const lcb_function lcb_histogram_functions[] = {{0}};

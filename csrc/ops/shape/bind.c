#include "bind/array.h"

const lcb_function lcb_shape_functions[] = {{0}};

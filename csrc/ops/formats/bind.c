#include "bind/array.h"

const lcb_function lcb_formats_functions[] = {{0}};

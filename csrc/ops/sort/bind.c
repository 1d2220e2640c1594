#include "bind/array.h"

const lcb_function lcb_sort_functions[] = {{0}};

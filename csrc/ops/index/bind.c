#include "bind/array.h"

const lcb_function lcb_index_functions[] = {{0}};

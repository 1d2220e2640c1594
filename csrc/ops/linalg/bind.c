#include "bind/array.h"

const lcb_function lcb_linalg_functions[] = {{0}};

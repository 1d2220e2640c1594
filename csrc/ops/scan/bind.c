#include "bind/array.h"

const lcb_function lcb_scan_functions[] = {{0}};

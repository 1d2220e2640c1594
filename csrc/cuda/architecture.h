// What follows from a card's architecture, which is written as 90 for sm_90.
#pragma once

#include "runtime/backend.h"

// Fails if this toolkit cannot compile for the card. Lowers its `arch` to LUACUDA_PTX's.
lc_status lc_settle_architecture(lc_hardware *card);
// Whether LUACUDA_PTX has been applied to a card.
bool lc_forces_ptx(void);

// All but the data centre's cards give two or four float64 results a clock and multiprocessor.
static inline bool lc_has_slow_float64(int arch) {
    return arch != 60 && arch != 70 && arch != 80 && arch != 90 && arch != 100;
}

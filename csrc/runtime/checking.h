// Keeps one case's right answer from passing for another's, while cu.compare or cu.sweep checks
// them.
//
// An array of cu.empty is poisoned before its first use, since the pool may have left that answer
// in it. And an array that an earlier case has written starts a later case's checked call as it
// started the earlier one's, and is put back afterwards.
#pragma once

#include "runtime/job.h"
#include "runtime/memory.h"

typedef enum {
    LC_CHECK_PAUSED,
    LC_CHECK_SET_UP, // a case is being prepared: what it writes now is meant to stay
    LC_CHECK_CALL,
} lc_check_phase;

typedef struct {
    lc_check_phase phase;
    uint32_t case_number; // it rises with each set-up and each call
    uint8_t poison;
    bool in_launch;  // the job being submitted is a kernel of the user's
    bool was_reset;  // the case found an array as an earlier one had
    bool incomplete; // an array could not be reset, for want of memory
    double seconds;  // spent on all this
    lc_holding records;
} lc_checking;

// The bytes of the poison: as floats of any width they are vast or NaN. The first case of a group
// has its own, so that two cases which leave the same elements unwritten still disagree.
enum { LC_FIRST_POISON = 0x7b, LC_LATER_POISON = 0xfe };

typedef lc_status lc_equality(lc_context *context, const lc_array *a, const lc_array *b,
                              bool *equal);

// Starts the next case, in LC_CHECK_SET_UP. Its call follows.
void lc_check_next_case(lc_context *context, bool is_first);
void lc_check_start_call(lc_context *context);
// Comes before each use of a buffer, unless the phase is LC_CHECK_PAUSED.
lc_status lc_check_use(lc_context *context, lc_buffer *buffer, bool writes);
// Whether a buffer from before the case holds just what it did then, which may be another's answer.
lc_status lc_check_is_stale(lc_context *context, lc_buffer *buffer, lc_equality *equal,
                            bool *is_stale);
// Puts back the arrays that were reset for the case, and pauses.
lc_status lc_check_end_case(lc_context *context);
// For cases that disagree: what was blank before them is so again, and a second try fares as the
// first.
void lc_check_restore_blanks(lc_context *context);
// Drops what is remembered of all buffers, or of one.
void lc_check_forget_all(lc_context *context);
void lc_check_forget(lc_buffer *buffer);

// Notices when a stretch of the calling thread's work took longer for want of a core.
#pragma once

#include "runtime/helpers.h"

typedef enum { LC_UNDISTURBED, LC_WAITED_FOR_CORE, LC_THROTTLED } lc_disturbance;

// The system's counts at one moment. Times are seconds.
typedef struct {
    double clock, cpu_time, queue_time; // the last two are the calling thread's
    int64_t sleeps, throttlings;
    double time_alone;
    int helper_count;
    lc_helper_record helpers[LC_MAX_THREADS];
} lc_watch;

void lc_watch_start(lc_watch *watch);
// Whether, since the start, the thread or a helper of its lost over a tenth of the time.
lc_disturbance lc_watch_stop(const lc_watch *watch);

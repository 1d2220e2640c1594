#include "runtime/watch.h"

#include "base/allowance.h"
#include "base/system.h"
#include "runtime/parallel.h"

#include <math.h>
#include <sys/resource.h>

#define TOLERATED_SHARE 0.1
#define TOLERATED_SECONDS 20e-6 // a few of the hardware's interrupts

// Some sandboxes count a thread's time in ticks, which say nothing of a millisecond.
static bool is_cpu_clock_fine(void) {
    const double before = lc_read_clock(CLOCK_THREAD_CPUTIME_ID);
    return lc_read_clock(CLOCK_THREAD_CPUTIME_ID) > before;
}

// How often the calling thread has given its core up of its own accord.
static int64_t count_sleeps(void) {
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

static void read_counts(lc_watch *watch) {
    watch->throttlings = lc_cpu_throttlings();
    watch->queue_time = lc_run_queue_seconds();
    watch->sleeps = count_sleeps();
    watch->time_alone = lc_seconds_alone();
}

static void read_clocks(lc_watch *watch) {
    watch->helper_count = lc_was_forked() ? 0 : lc_read_helpers(watch->helpers);
    watch->cpu_time = lc_read_clock(CLOCK_THREAD_CPUTIME_ID);
    watch->clock = lc_now();
}

void lc_watch_start(lc_watch *watch) {
    read_counts(watch);
    read_clocks(watch);
}

// The longest that a helper which was asked to work went without a core.
static double helpers_loss(const lc_watch *start, const lc_watch *end) {
    double longest = 0;
    for (int i = 0; i < end->helper_count; i++) {
        const lc_helper_record unborn = {0};
        const lc_helper_record *before = i < start->helper_count ? &start->helpers[i] : &unborn;
        if (end->helpers[i].invitations == before->invitations) continue;
        longest = fmax(longest, end->helpers[i].waited - before->waited);
    }
    return longest;
}

// The longest that any of the threads went without a core. The run queue knows nothing of a
// hypervisor or a quota, but all the time that a thread neither ran nor slept was taken from it.
static double longest_loss(const lc_watch *start, const lc_watch *end) {
    const double queued = end->queue_time - start->queue_time;
    if (!is_cpu_clock_fine()) return queued;
    const double not_running = (end->clock - start->clock) - (end->cpu_time - start->cpu_time);
    const double own = end->sleeps == start->sleeps ? not_running : queued;
    return fmax(own, helpers_loss(start, end));
}

lc_disturbance lc_watch_stop(const lc_watch *watch) {
    lc_watch end;
    read_clocks(&end);
    read_counts(&end);
    if (end.throttlings > watch->throttlings) return LC_THROTTLED;
    const double tolerated = fmax(TOLERATED_SHARE * (end.clock - watch->clock), TOLERATED_SECONDS);
    const double lost = fmax(longest_loss(watch, &end), end.time_alone - watch->time_alone);
    return lost > tolerated ? LC_WAITED_FOR_CORE : LC_UNDISTURBED;
}

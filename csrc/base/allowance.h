// What the operating system and the control groups allow this process.
#pragma once

#include <stdint.h>

// The machine's memory, or the control group's limit if that is lower.
int64_t lc_host_memory(void);
// How many CPUs the process may run on.
int lc_usable_cpus(void);
// How many CPUs the control group's quota amounts to; INT_MAX if there is none.
int lc_cpu_quota(void);
// A count that rises whenever a quota stops the process.
int64_t lc_cpu_throttlings(void);
// How long the calling thread has been ready to run and has not; 0 if the kernel does not say.
double lc_run_queue_seconds(void);

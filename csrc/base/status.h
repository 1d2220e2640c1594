// How everything below bind/ reports failure: a status, and a message kept for the calling thread.
#pragma once

typedef enum {
    LC_OK,
    LC_INVALID,     // the caller's mistake
    LC_NO_MEMORY,   // worth a retry after garbage is collected
    LC_UNAVAILABLE, // a device or library is missing
    LC_FAILED,      // a device or library refused
    LC_DEVICE_LOST, // a kernel's fault has spoilt its GPU for the rest of the process
    LC_INTERRUPTED, // by Ctrl-C; see interrupt.h
    LC_TOO_LARGE,   // for one kernel, so the caller is to try smaller pieces; it has no message
} lc_status;

enum { LC_MESSAGE_SIZE = 8192 };

// The arguments may include lc_message(), to wrap an earlier failure.
void lc_set_message(const char *format, ...) __attribute__((format(printf, 1, 2)));
const char *lc_message(void);

#define LC_FAIL(status, ...) (lc_set_message(__VA_ARGS__), (status))
#define LC_NO_HOST_MEMORY LC_FAIL(LC_NO_MEMORY, "out of memory on cpu")

#define LC_TRY(call) \
    do { \
        const lc_status tried_ = (call); \
        if (tried_ != LC_OK) return tried_; \
    } while (0)

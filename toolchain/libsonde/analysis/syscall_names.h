/* The names of syscalls. */
#ifndef SONDE_ANALYSIS_SYSCALL_NAMES_H
#define SONDE_ANALYSIS_SYSCALL_NAMES_H

#include "libsonde.h"

enum {
    SONDE_SYSCALL_NAME_SIZE = 32
};

/* "read" where the recording says that its numbers are Linux's, else "syscall_7"; "syscall" for an
 * event with no number. The result may be in `spare`. */
const char *sonde_syscall_name(const struct sonde_facts *facts, const struct sonde_event *event,
                               char spare[SONDE_SYSCALL_NAME_SIZE]);

/* Whether a call's result is a negated error number. */
static inline bool sonde_is_error_result(int64_t result)
{
    return result < 0 && result >= -4095;
}

#endif

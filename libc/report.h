/* The library's own profiling events. */
#ifndef LIBC_REPORT_H
#define LIBC_REPORT_H

#include "internal.h"
#include <profiling.h>

/* Not perf_event, which would touch errno on a kernel without it. */
PROFILING_INLINE void report(int type, uintptr_t arg1, uintptr_t arg2)
{
    if (profiling_wants(type))
        raw_syscall(PROFILING_CALL_EVENT, type, (long)arg1, (long)arg2, 0, 0, 0);
}

#endif

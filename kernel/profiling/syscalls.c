/* The profiling syscalls. Their logic is the core's; the timers and the sleeping are here. */
#include "profiling/bulletins.h"
#include "profiling/counters.h"
#include "profiling/hooks.h"
#include "profiling/sampler.h"
#include "profiling/streams.h"

void profiling_start_sampling(void)
{
    for (unsigned cpu = 0; cpu < cpu_count && sonde_wants(SONDE_MASK(SONDE_SAMPLE)); cpu++)
        sampler_kick(cpu);
}

static __attribute__((noinline)) long control(unsigned long number, const uintptr_t arguments[6])
{
    if (number == SONDE_CALL_READ)
        return read_stream(arguments);
    if (number == SONDE_CALL_MAP_AUX)
        return aux_map((int)arguments[0]);
    if (number == SONDE_CALL_TAKE_AUX)
        return aux_take((int)arguments[0], arguments[1]);
    if (number == SONDE_CALL_PROBE)
        return probes_add((int)arguments[0], arguments[1]);
    if (number == SONDE_CALL_OPEN_COUNTERS)
        return counters_open();

    uint64_t begun = own_sleep_begin();
    current_process()->profiling.has_controlled = true;
    branches_flush();
    long result = sonde_call(number, arguments);
    if (result == 0 && (number == SONDE_CALL_ENABLE || number == SONDE_CALL_START))
        profiling_start_sampling();
    probes_review();
    branches_review();
    bulletins_update();
    wake_stream_readers();
    own_sleep_end(begun);
    return result;
}

/* The way of a program's own events is part of the machine's `call_ticks`. */
long profiling_syscall(unsigned long number, const uintptr_t arguments[6])
{
    if (syscall_is_event(number))
        return control(number, arguments);
    current_thread()->profiling.counts->syscalls--; /* it is for the profiler's sake */
    current_process()->profiling.reports_allocations |=
        (number == SONDE_CALL_EVENT) & (arguments[0] == SONDE_MASK(SONDE_MALLOC));
    return sonde_call(number, arguments);
}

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

long profiling_syscall(unsigned long number, const uintptr_t arguments[6])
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

    if (number == SONDE_CALL_DISABLE || number == SONDE_CALL_ENABLE || number == SONDE_CALL_START)
        branches_flush();
    long result = sonde_call(number, arguments);
    if (result == 0 && (number == SONDE_CALL_ENABLE || number == SONDE_CALL_START))
        profiling_start_sampling();
    if (syscall_is_event(number)) {
        probes_review();
        branches_review();
        bulletins_update();
        wake_stream_readers();
    } else {
        current_thread()->profiling.counts->syscalls--; /* it was for the profiler's sake */
    }
    return result;
}

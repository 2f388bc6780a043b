/* The profiling syscalls. Their logic is the core's; the timers and the sleeping are here. */
#include "profiling/hooks.h"
#include "profiling/sampler.h"
#include "profiling/streams.h"

long profiling_syscall(unsigned long number, const uintptr_t arguments[6])
{
    if (number == SONDE_CALL_READ)
        return read_stream(arguments);
    if (number == SONDE_CALL_PROBE)
        return probes_add((int)arguments[0], arguments[1]);

    long result = sonde_call(number, arguments);
    bool has_started = result == 0 && (number == SONDE_CALL_ENABLE || number == SONDE_CALL_START);
    for (unsigned cpu = 0; has_started && cpu < cpu_count; cpu++) {
        if (sonde_wants(SONDE_MASK(SONDE_SAMPLE)))
            sampler_kick(cpu);
    }
    if (syscall_is_event(number)) {
        probes_review();
        wake_stream_readers();
    }
    return result;
}

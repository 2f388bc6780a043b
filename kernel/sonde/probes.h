/* Probes. The kernel finds a way to stop at a function, and the core records what it sees there. */
#ifndef SONDE_PROBES_H
#define SONDE_PROBES_H

#include "calls.h"
#include "recorder.h"

#if SONDE_PROBES
SONDE_BEGIN_C

#define SONDE_PROBE_ARGUMENTS 6

/* It may be copied, and may outlive its recording. */
struct sonde_probe {
    uintptr_t member_bit; /* among the `recordings` of each process that it applies to */
    uint32_t recording, name;
};

enum sonde_probe_state {
    SONDE_PROBE_ON,
    SONDE_PROBE_OFF,
    SONDE_PROBE_GONE /* its recording has been closed */
};

/* These are control. `name` is a string's index. The recording's probe events are turned on. */
void sonde_probe_init(struct sonde_probe *probe, struct sonde_recording *recording, uint32_t name);
#if SONDE_SYSCALLS
/* The same for SONDE_CALL_PROBE, if the current process may. */
int sonde_probe_init_for_caller(struct sonde_probe *probe, int32_t pid,
                                const struct sonde_probe_request *request);
#endif
enum sonde_probe_state sonde_probe_state(const struct sonde_probe *probe);

/* Hooks. `entry` is at the function's first instruction. The first gives the second its `call`. */
uint64_t sonde_record_call(const struct sonde_probe *probe, const struct sonde_registers *entry,
                           const uintptr_t arguments[SONDE_PROBE_ARGUMENTS]);
void sonde_record_return(const struct sonde_probe *probe, uint64_t call, intptr_t result,
                         uint64_t ticks);

SONDE_END_C
#endif

#endif

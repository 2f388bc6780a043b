/* The least of a kernel, on the host, for the core at any tier and on any kind of machine. */
#ifndef TESTS_BARE_PORT_H
#define TESTS_BARE_PORT_H

#include "../capture.h"

#define BARE_CPUS 4
#define BARE_CODE ((uintptr_t)0x10000)
#define BARE_CALLERS 3
#define SAMPLES SONDE_MASK(SONDE_SAMPLE)

struct bare_kernel {
    _Alignas(64) uint8_t ram[1 << 17];
    struct sonde_machine machine;
    struct sonde_recording *recording;
    uint64_t clock;
    void (*on_clock)(void);    /* runs once, just before the next reading */
    void (*after_clock)(void); /* runs once, just after it */
#if SONDE_TASKS
    struct sonde_task idle, tasks[BARE_CPUS + 2], *running[BARE_CPUS + 2];
#endif
};

extern struct bare_kernel bare;
extern _Thread_local unsigned bare_cpu;
extern _Thread_local volatile bool bare_is_masked;

/* Starts afresh, and starts a recording with these options, in `ram`. The clock goes on. */
void bare_start(unsigned cpus, struct sonde_options options);
/* A sample whose pc and callers follow from its number. */
void bare_sample(uintptr_t number);
/* The number of such a sample, or UINTPTR_MAX if it is not whole. */
uintptr_t bare_number_of(const struct sonde_record *sample);

#endif

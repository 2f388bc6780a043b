/* What the Cortex-M3 kernel shares with its port. */
#ifndef MACHINE_H
#define MACHINE_H

#include "../example.h"
#include "sonde.h"

#define REQUEST_PENDSV() (DEVICE(0xe000ed04) = 1 << 28)

/* What the CPU pushes on an exception. */
struct exception_frame {
    uint32_t r0, r1, r2, r3, r12, link, pc, status;
};

struct task {
    void *sp;
    bool has_ended;
    struct sonde_task profiling;
};

extern struct task *current_task;
extern struct sonde_recording *recording;

/* Starts the clock and the core, before any task is created. */
void profile_init(void);
void on_systick(const struct exception_frame *frame, uintptr_t sp, uintptr_t r7);
void *on_pendsv(void *sp);

#endif

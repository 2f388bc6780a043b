/* The part of the port that the core calls for every event. sonde/port.h says what each does. */
#ifndef PROFILING_INLINE_PORT_H
#define PROFILING_INLINE_PORT_H

#include "process/process.h"
#include "profiling/edges.h"
#include "profiling/probes/kernel_slots.h"

static inline uint64_t sonde_port_clock(void)
{
    MARK_EDGE(CLOCK_IS_READ);
    return clock_ticks();
}

/* There is nothing to mask: kernel code is never preempted, and the hook of a probe in an interrupt
 * handler nests as an NMI's does. */
static inline uintptr_t sonde_port_mask_interrupts(void)
{
    MARK_EDGE(HOOK_BEGINS);
    return 0;
}

static inline void sonde_port_restore_interrupts(uintptr_t state)
{
    (void)state;
    MARK_EDGE(HOOK_ENDS);
}

static inline unsigned sonde_port_cpu(void)
{
    return this_cpu()->number;
}

static inline struct sonde_task *sonde_port_task(unsigned cpu)
{
    return cpus[cpu].thread->profiling.task;
}

#define sonde_port_kernel_entries() (this_cpu()->kernel_entries)
#define sonde_port_current_task() (current_thread()->profiling.task)

/* In the kernel, only the current thread's stack. */
static inline const void *sonde_port_peek(uintptr_t address, bool is_user, size_t *size)
{
    if (is_user) {
        *size = PAGE_SIZE - address % PAGE_SIZE;
        return space_peek(current_process()->space, address);
    }
    *size = this_cpu()->stack_top - address;
    return *size - 1 < KERNEL_STACK_SIZE ? (const void *)address : NULL;
}

static inline void registers_from_frame(struct sonde_registers *registers,
                                        const struct trap_frame *frame, bool is_user)
{
    registers->pc = frame_pc(frame);
    registers->sp = frame_sp(frame);
    registers->fp = frame_fp(frame);
    registers->link = frame_link(frame);
    registers->saved = (const uintptr_t *)frame;
    registers->is_user = is_user;
}

/* Entry code leaves the address of its trap frame, plus one, as the frame pointer. */
static inline bool sonde_port_trap(uintptr_t fp, struct sonde_registers *interrupted)
{
    const struct trap_frame *frame = (const struct trap_frame *)(fp - 1);
    size_t size;
    if (fp % sizeof fp != 1 || !sonde_port_peek(fp - 1, false, &size) || size < sizeof *frame)
        return false;
    registers_from_frame(interrupted, frame, frame_is_user(frame) || !frame_pc(frame));
    if (!interrupted->is_user)
        interrupted->pc = unprobed_pc(interrupted->pc);
    return true;
}

/* The pc is 0 in an idle thread, and from an exec or exit until there is a new one. */
static inline bool sonde_port_user_registers(struct sonde_registers *user)
{
    registers_from_frame(user, user_frame(current_thread()), true);
    return user->pc != 0;
}

#endif

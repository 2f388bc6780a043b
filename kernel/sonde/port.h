/*
 * What a kernel supplies to the core. Unless noted, each function may be called from any hook, an
 * NMI included, and must not sleep, take a lock or fault.
 */
#ifndef SONDE_PORT_H
#define SONDE_PORT_H

#include "config.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define SONDE_BEGIN_C extern "C" {
#define SONDE_END_C }
#else
#define SONDE_BEGIN_C
#define SONDE_END_C
#endif

struct sonde_task;
struct sonde_process;

/* Where some code was stopped. */
struct sonde_registers {
    uintptr_t pc, sp, fp;
    uintptr_t link; /* the return address register; 0 on x86 */
    /* The other registers, for copied stacks, as the machine's register_slots say; or NULL. */
    const uintptr_t *saved;
    bool is_user;
};

SONDE_BEGIN_C

/* These are called for every event, and may be static inline in the header SONDE_INLINE_PORT. */
#ifndef SONDE_INLINE_PORT

/* Ticks since boot: never backwards, and the same on every CPU. */
uint64_t sonde_port_clock(void);

/* Masks this CPU's interrupts, and returns what restores them to how they were. */
uintptr_t sonde_port_mask_interrupts(void);
void sonde_port_restore_interrupts(uintptr_t state);

/*
 * A pointer through which `address` is safe to read, with the number of bytes that it is good for
 * in *size; or NULL. With `is_user`, only what the current process may read itself.
 */
const void *sonde_port_peek(uintptr_t address, bool is_user, size_t *size);

/* From 0 to below the machine's cpu_count. It is not called if SONDE_MAX_CPUS is 1. */
unsigned sonde_port_cpu(void);

#if SONDE_TASKS
/* The task that is on that CPU now. Never NULL: an idle loop is a task too. */
struct sonde_task *sonde_port_task(unsigned cpu);
#endif

#if SONDE_TRAP_FRAMES
/*
 * Asked about the frame pointer that ended a kernel walk. If it is the mark that the kernel's entry
 * code leaves for a trap frame, fills in the registers from that frame and returns true.
 */
bool sonde_port_trap(uintptr_t fp, struct sonde_registers *interrupted);
#endif

#if SONDE_PROCESSES
/* The current task's user registers. False for a kernel thread, and in the midst of an exec. */
bool sonde_port_user_registers(struct sonde_registers *user);
#endif

#endif

#if SONDE_NOTICES
/* A chunk is full: a hint to call sonde_housekeep() and wake a reader soon. */
void sonde_port_chunk_sealed(void);
#endif

#if SONDE_PROCESSES
/* Calls sonde_mmap() for each mapping of the process; for NULL, of the kernel. Not from an NMI. */
void sonde_port_list_mappings(struct sonde_process *process);
#endif

#if SONDE_COUNTERS
#define SONDE_MAX_COUNTERS 5
/*
 * A task's running totals of switches, faults, syscalls, instructions and cycles, or as many of
 * those, from the first, as the kernel counts. Returns how many. Not from an NMI.
 */
unsigned sonde_port_counters(const struct sonde_task *task, uint64_t values[SONDE_MAX_COUNTERS]);
#endif

#if SONDE_SYSCALLS
/* These four are called only within a syscall or an exit. Blocks are aligned to 64 bytes, and no
 * larger than the machine's largest_block. */
void *sonde_port_allocate(size_t size);
void sonde_port_release(void *block, size_t size);
/* False if the calling process's memory is not there. */
bool sonde_port_copy_in(void *to, uintptr_t from, size_t size);
bool sonde_port_copy_out(uintptr_t to, const void *from, size_t size);
#endif

SONDE_END_C

#endif

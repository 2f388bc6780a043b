/* All that the recorder asks of the layers above it. Where one is left out, nothing happens. */
#ifndef SONDE_UPCALLS_H
#define SONDE_UPCALLS_H

#include "internal.h"

#if SONDE_TASKS
/*
 * An inline port may define these two, for speed. The first is a number, not 0, that changes
 * whenever this CPU enters the kernel or another task: while it holds, so does the user stack.
 */
#ifndef sonde_port_kernel_entries
#define sonde_port_kernel_entries() 0
#endif
#ifndef sonde_port_current_task
#define sonde_port_current_task() sonde_port_task(sonde_this_cpu())
#endif

/* Two wide fields: the run time and own time so far of the task that is running the hook. */
SONDE_INTERNAL uint8_t *sonde_put_running_time(uint8_t *out, const struct sonde_hook *hook);
SONDE_INTERNAL void sonde_write_members_run_times(struct sonde_recording *recording);
/* Writes the recording's processes, tasks and mappings as they stand. */
SONDE_INTERNAL void sonde_restate_members(struct sonde_recording *recording, bool is_start);
#else
#define sonde_write_members_run_times(recording) ((void)0)
#define sonde_restate_members(recording, is_start) ((void)(is_start))
#endif

#if SONDE_SYSCALLS
SONDE_INTERNAL void sonde_forget_members(const struct sonde_recording *recording);
#else
#define sonde_forget_members(recording) ((void)0)
#endif

#if SONDE_PROVIDERS
SONDE_INTERNAL void sonde_update_events(void);
#else
#define sonde_update_events() ((void)0)
#endif

#if SONDE_AUX_AREA
SONDE_INTERNAL bool sonde_make_aux(struct sonde_recording *recording);
SONDE_INTERNAL void sonde_release_aux(struct sonde_recording *recording);
SONDE_INTERNAL bool sonde_give_aux(const struct sonde_recording *recording, sonde_chunk_sink *sink,
                                   void *context);
SONDE_INTERNAL bool sonde_drain_aux(struct sonde_recording *recording, sonde_chunk_sink *sink,
                                    void *context);
#else
#define sonde_make_aux(recording) true
#define sonde_release_aux(recording) ((void)0)
#define sonde_give_aux(recording, sink, context) true
#define sonde_drain_aux(recording, sink, context) true
#endif

#endif

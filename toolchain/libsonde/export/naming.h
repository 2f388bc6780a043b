/* Names and numbers for what other formats need and a recording may lack. */
#ifndef SONDE_EXPORT_NAMING_H
#define SONDE_EXPORT_NAMING_H

#include "base/output.h"

/* A file without ids gets them by position. */
static inline int64_t sonde_exported_pid(const struct sonde_profile_process *process)
{
    return process->pid < 0 ? (int64_t)process->index + 1 : process->pid;
}

static inline int64_t sonde_exported_tid(const struct sonde_profile_thread *thread)
{
    return thread->tid < 0 ? (int64_t)thread->index + 1 : thread->tid;
}

/* What the event is, within its type: "read", a span's name, a probed function, "Provider/Event".
 * For the other types, the type's name. It may lie in `storage`, until the next call. */
const char *sonde_event_name(const struct sonde_profile *profile, const struct sonde_event *event,
                             struct sonde_buffer *storage);

#endif

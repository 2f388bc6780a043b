/* What the files of the syscalls layer offer one another, and ask of the extensions. */
#ifndef SONDE_SYSCALLS_INTERNAL_H
#define SONDE_SYSCALLS_INTERNAL_H

#include "../processes/internal.h"

#if SONDE_SYSCALLS

#define SONDE_SYSTEM_PID (-1)
#define SONDE_NO_PID (-2)

/* exit_dumps.c. While the root is still there. `directory` may be NULL. */
SONDE_INTERNAL void sonde_name_dump(struct sonde_recording *recording, const char *directory);

/* pressure.c. At most SONDE_SLOW_DOWN. */
SONDE_INTERNAL enum sonde_pressure sonde_buffer_pressure(const struct sonde_recording *recording);

/* enable.c. `recording` is the one that `root` has already, or NULL. */
SONDE_INTERNAL int sonde_enable(struct sonde_process *caller, struct sonde_process *root,
                                struct sonde_recording *recording,
                                const struct sonde_options *options);

/* syscalls.c */
SONDE_INTERNAL struct sonde_recording *sonde_recording_of(int32_t pid);

/* user_strings.c */
SONDE_INTERNAL intptr_t sonde_register_string(struct sonde_process *process, uintptr_t text,
                                              size_t size);
SONDE_INTERNAL void sonde_release_unused_strings(void);

#if SONDE_PROVIDERS
/* extensions/program_events.c */
SONDE_INTERNAL int sonde_call_provide(const struct sonde_process *caller, uint32_t index,
                                      uintptr_t values);
SONDE_INTERNAL int sonde_call_select(struct sonde_recording *recording, uintptr_t address,
                                     size_t size);
#endif

#endif
#endif

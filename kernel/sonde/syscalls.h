/* The profiling syscalls, as the kernel serves them. All of this is control. */
#ifndef SONDE_SYSCALLS_H
#define SONDE_SYSCALLS_H

#include "calls.h"
#include "processes.h"

#if SONDE_SYSCALLS
SONDE_BEGIN_C

/*
 * Serves one of enum sonde_call for the current process, from its first four arguments. It never
 * sleeps: where SONDE_CALL_READ would wait it gives -SONDE_EAGAIN, and the kernel may sleep and ask
 * again, with SONDE_READ_IS_DUE among the flags once a second has passed.
 */
intptr_t sonde_call(uintptr_t number, const uintptr_t *arguments);
#define SONDE_READ_IS_DUE 0x80000000u

/* Enables the recording of the whole system from within the kernel, as root would. */
int sonde_enable_system(const struct sonde_options *options);

/* The recording that `pid` roots, if the current process may read it. */
int sonde_find(int32_t pid, struct sonde_recording **recording);

/* A recording outlives its root while a child runs, and answers to its pid meanwhile. */
bool sonde_pid_is_taken(uint32_t pid);

#define SONDE_MAX_DUMP_PATH 512

/*
 * Enables the recording of a process that has none, as it would itself. `path` is for its exit
 * dump: the file's whole name, or else as below.
 */
int sonde_enable_process(struct sonde_process *process, const struct sonde_options *options,
                         const char *path, bool is_whole, struct sonde_recording **recording);

struct sonde_exit_dump {
    struct sonde_recording *recording;
    const char *path; /* DIRECTORY/NAME_PID, without an ending */
    bool is_path_whole;
    uint32_t owner;
};

/* After sonde_process_exit(), and until false: write each one out, then sonde_close() it. */
bool sonde_next_exit_dump(struct sonde_exit_dump *dump);

/*
 * The current task's run time so far, without the profiler's. For work of the profiler's that may
 * sleep, read it before and after, and give the difference to sonde_add_own_ticks().
 */
uint64_t sonde_work_ticks(void);

/* Counts more of the current task's run time as the profiler's; or less, if it is negative. */
SONDE_HOOK void sonde_add_own_ticks(struct sonde_task *current, int64_t ticks)
{
    current->own_ticks += (uint64_t)ticks;
}

enum sonde_pressure {
    SONDE_CALM,
    SONDE_WAKE_READERS, /* a stream is a quarter full */
    SONDE_SLOW_DOWN,    /* one is half full */
    SONDE_WAIT          /* and the current process writes to it */
};

enum sonde_pressure sonde_stream_pressure(void);

SONDE_END_C
#endif

#endif

/*
 * Sonde's core, as a kernel sees it. meta/docs/porting.md leads through it.
 *
 * Hooks may run anywhere, on any CPU, at any time. Everything else is control: the kernel makes
 * one such call at a time (one lock will do), and never from within an interrupted hook.
 */
#ifndef SONDE_H
#define SONDE_H

#include "aux_area.h"
#include "calls.h"
#include "port.h"
#include "providers.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Setting up. */

struct sonde_machine {
    uint64_t ticks_per_second;
    enum sonde_clock clock;
    enum sonde_sampling sampling;
    uint32_t rate_hz; /* how often the port calls sonde_sample(); 0 if it uses sonde_sample_due() */
    unsigned cpu_count; /* 0 means 1 */
    uint32_t boot_id;   /* tells boots apart in one log or RAM image, if the kernel can */

    /* The rest is optional. */
    uintptr_t kernel_text, kernel_text_size;
    const uint8_t *build_id;
    size_t build_id_size;
    uintptr_t user_end;   /* addresses from here up are the kernel's */
    size_t largest_block; /* that sonde_port_allocate() can give; 0 means 4096 */
    bool has_linux_syscalls;
    uint8_t trace_kinds; /* a bit for each enum sonde_trace_kind that can fill an AUX area */
    /* For each of 32 DWARF register numbers, 1 + its index in sonde_registers.saved, or 0. */
    const uint8_t *register_slots;
    /* What a hook, a sample and a profiling syscall cost outside the core's own measurement. */
    uint32_t hook_ticks, sample_ticks, call_ticks;
#if SONDE_COUNTERS
    uint32_t sample_sources; /* bit N: the port calls sonde_sample_on_count() for source N */
#endif
};

/* Once, before all else. `machine` must stay. */
void sonde_init(const struct sonde_machine *machine);

/* The port's clock, extended to 64 bits. */
uint64_t sonde_now(void);

/* Recordings. Those made here cover the whole system. Errors are negated enum sonde_errno. */

struct sonde_recording;

/* Memory for a recording, in blocks that need not be adjacent, each aligned to 8 bytes at least. */
struct sonde_memory {
    void *(*allocate)(void *context, size_t size);
    void (*release)(void *context, void *block, size_t size); /* may be NULL */
    void *context;
    size_t largest_block;
};

/* Makes a recording that is off, within one array. A buffer_size of 0 takes all that is left. */
int sonde_open_in(struct sonde_recording **recording, const struct sonde_options *options,
                  void *array, size_t size);
#if !SONDE_SAMPLES_ONLY
/* The same, from blocks. After a failure, all that was allocated has been released. */
int sonde_open(struct sonde_recording **recording, const struct sonde_options *options,
               const struct sonde_memory *memory);
#endif
void sonde_start(struct sonde_recording *recording);
/* Returns once no writer is inside. The events stay. */
void sonde_stop(struct sonde_recording *recording);
#if !SONDE_SAMPLES_ONLY
/* Stops it and releases its memory. The smallest core holds on to nothing once it has stopped. */
void sonde_close(struct sonde_recording *recording);
#endif

#if SONDE_SELF_CHECK
/*
 * Tries the port, and prints what is wrong with it. Call it with interrupts on, while a recording
 * of the whole system takes samples on this CPU. It lasts a few dozen samples.
 */
bool sonde_self_check(void (*put_char)(char));
#endif

/* Getting the data out. */

/* Takes one sealed chunk: the header, then header->length bytes. False means "not now". */
typedef bool sonde_chunk_sink(void *context, const struct sonde_chunk_header *header,
                              const void *payload);

/* Gives a copy of all that the recording holds, on or off. False if the sink refused. */
bool sonde_snapshot(struct sonde_recording *recording, sonde_chunk_sink *sink, void *context);

/* Writes a snapshot as text lines that `sonde` reads. A panic handler may call it. */
void sonde_write_log(struct sonde_recording *recording, void (*put_char)(char));

#if !SONDE_SAMPLES_ONLY
enum sonde_drained {
    SONDE_SINK_REFUSED, /* the next call offers that chunk again */
    SONDE_CAUGHT_UP,
    SONDE_ALL_READ /* the recording is off, and nothing is left */
};

/* Moves full chunks out, which makes room. `flush` takes those being written too. */
enum sonde_drained sonde_drain(struct sonde_recording *recording, bool flush,
                               sonde_chunk_sink *sink, void *context);
/* Flushes and drains into a log that grows. */
void sonde_drain_to_log(struct sonde_recording *recording, void (*put_char)(char));

/* Writes the present state again where some was lost, or a ring is about to overwrite it. */
void sonde_housekeep(void);
#endif

/* Sampling. Both are hooks, for a timer's handler, with interrupts masked. */

/* A sample for every recording that wants them. */
void sonde_sample(const struct sonde_registers *interrupted);

/* From half to one and a half times `period`, so that samples cannot lock step with the work. */
uintptr_t sonde_jitter(uintptr_t period, uint32_t *seed);

#if !SONDE_SAMPLES_ONLY
#define SONDE_NEVER (~(uint64_t)0)

/*
 * For a one-shot timer on each CPU: a sample for each recording whose turn it is, at its own
 * jittered rate. Returns the time at which to call it again, or SONDE_NEVER. Call it on every CPU
 * soon after a recording starts.
 */
uint64_t sonde_sample_due(const struct sonde_registers *interrupted);
#if SONDE_PROCESSES
/* The same for user mode, a little quicker. If *next is 0, call sonde_sample_due() after all. */
void sonde_sample_user_due(uintptr_t pc, uintptr_t sp, uintptr_t fp, uintptr_t link,
                           uint64_t *next);
#endif

#if SONDE_COUNTERS
/*
 * The same for a counter's overflow, from this CPU's running `count`. Returns the count at which to
 * call it again, or SONDE_NEVER. Without registers it takes no sample.
 */
uint64_t sonde_sample_on_count(enum sonde_sample_source source, uint64_t count,
                               const struct sonde_registers *interrupted);
#endif

/* Events. Each inline hook is the test below and a call to the sonde_record_* function. */

/* The mask of all that is being recorded. */
extern uint32_t sonde_active;

#define SONDE_HOOK static inline __attribute__((always_inline))

SONDE_HOOK bool sonde_wants(uint32_t mask)
{
    bool is_on;
#if defined(__x86_64__) || defined(__i386__)
    /* An atomic load would be a third instruction. */
    __asm__ volatile("testl %2, %1" : "=@ccnz"(is_on) : "m"(sonde_active), "ir"(mask));
#else
    is_on = __atomic_load_n(&sonde_active, __ATOMIC_RELAXED) & mask;
#endif
    return __builtin_expect(is_on, 0);
}

/* The stack of these starts at their caller. */
void sonde_record_kmalloc(const void *pointer, size_t size);
void sonde_record_kfree(const void *pointer, size_t size);
void sonde_record_signpost(enum sonde_signpost_kind kind, uint32_t string, uintptr_t argument);

SONDE_HOOK void sonde_kmalloc(const void *pointer, size_t size)
{
    if (sonde_wants(SONDE_MASK(SONDE_KMALLOC)))
        sonde_record_kmalloc(pointer, size);
}

SONDE_HOOK void sonde_kfree(const void *pointer, size_t size)
{
    if (sonde_wants(SONDE_MASK(SONDE_KFREE)))
        sonde_record_kfree(pointer, size);
}

SONDE_HOOK void sonde_signpost(enum sonde_signpost_kind kind, uint32_t string, uintptr_t argument)
{
    if (sonde_wants(SONDE_MASK(SONDE_SIGNPOST)))
        sonde_record_signpost(kind, string, argument);
}

/* These two have arguments to gather, so put sonde_wants() around them. */
void sonde_record_page_fault(const struct sonde_registers *faulting, uintptr_t address,
                             enum sonde_access access);

struct sonde_file_call {
    enum sonde_file_operation operation;
    uint64_t start; /* sonde_now() when it began */
    intptr_t result;
    int fd, directory_fd;
    unsigned options, mode;
    uint64_t offset;
    uintptr_t size, buffer;
    const char *path;
};

void sonde_record_filesystem(const struct sonde_file_call *call);

/* A name for signposts. Adding one is control. The struct and its text must stay. */
struct sonde_string {
    struct sonde_string *next;
    const char *text;
    uint32_t size, index, owner;
};

/* Returns its index. */
uint32_t sonde_add_string(struct sonde_string *string, const char *text);

#if SONDE_PROVIDERS
/* An event of a kernel's provider, for SONDE_EMIT(). It starts as zeros, and must stay. */
struct sonde_kernel_event {
    struct sonde_event event;
    const char *definition;
    struct sonde_string string;
    struct sonde_kernel_event *next;
};

/* Control. The definition is "Provider/Event:HEX_KEYWORDS:LEVEL name:type…", and must stay. */
int sonde_add_event(struct sonde_kernel_event *event, const char *definition);
#endif
#endif

/* Tasks and processes. Their life cycle is control, and is told whether or not anything records. */

#if SONDE_TASKS
/* The kernel keeps one in each process. Only the core writes to it. */
struct sonde_process {
    uintptr_t recordings; /* a bit for each that it is in */
    uintptr_t code_start, code_size;
    uint32_t pid, parent_pid, uid;
    bool is_set_id, holds_strings;
    const char *executable;
    struct sonde_task *tasks;
    struct sonde_process *next, **link;
};

/* The kernel keeps one in each thread. Only the core writes to it. */
struct sonde_task {
    struct sonde_process *process;
    uint64_t id;      /* pid << 32 | tid */
    uintptr_t ticket; /* never 0, and new whenever it leaves a recording */
    uint64_t run_ticks, own_ticks;
    uint32_t parent_tid;
    const char *name;
    struct sonde_task *next, **link;
};

/* Before it first runs. A NULL process is the kernel, pid 0. `name` may be NULL, and must stay. */
void sonde_task_create(struct sonde_task *task, struct sonde_process *process, uint32_t tid,
                       const char *name);
/* The struct must stay until the task has left its CPU. */
void sonde_task_exit(struct sonde_task *task);

/*
 * Between these two, time is the profiler's own, and is kept out of the current task's cost. The
 * task must stay on its CPU. `unseen_ticks` is what the work cost before the first and after the
 * second.
 */
struct sonde_own_work {
    uint64_t start, own_ticks;
};

struct sonde_own_work sonde_begin_own_work(void);
void sonde_end_own_work(struct sonde_own_work work, uint32_t unseen_ticks);

void sonde_record_switch(struct sonde_task *next, enum sonde_switch_reason reason);

/* A hook, just before the current task leaves its CPU. */
SONDE_HOOK void sonde_switch(struct sonde_task *next, enum sonde_switch_reason reason)
{
    if (sonde_wants(SONDE_MASK_STATE))
        sonde_record_switch(next, reason);
}
#endif

#if SONDE_PROCESSES
/* Before its first task. It inherits its user and mappings from `parent`, which may be NULL. */
void sonde_process_create(struct sonde_process *process, const struct sonde_process *parent,
                          uint32_t pid, const char *executable);
/* Before the new mappings. `executable` must stay until the next exec or the exit. */
void sonde_process_exec(struct sonde_process *process, const char *executable, bool is_set_id);
/* One that could take another user's ID back counts as set-id, until its next exec. */
void sonde_process_set_user(struct sonde_process *process, uint32_t uid, bool has_other_id);
/* After its last task. `directory` is its working directory, for an exit dump; it may be NULL. */
void sonde_process_exit(struct sonde_process *process, int status, const char *directory);

struct sonde_mapping {
    uintptr_t start, size;
    uint64_t offset;
    const char *name;
    const uint8_t *build_id;
    size_t build_id_size;
    bool is_executable;
};

/* Control, but needed only if sonde_wants(SONDE_MASK_STATE). A NULL process is the kernel. */
void sonde_mmap(struct sonde_process *process, const struct sonde_mapping *mapping);
void sonde_munmap(struct sonde_process *process, uintptr_t start, uintptr_t size);

/* The stack of these starts at the current task's user registers. */
void sonde_record_user_fault(uintptr_t address, enum sonde_access access);
void sonde_record_syscall(uintptr_t number);
void sonde_record_syscall_exit(intptr_t result);

SONDE_HOOK void sonde_syscall_enter(uintptr_t number)
{
    if (sonde_wants(SONDE_MASK(SONDE_SYSCALL)))
        sonde_record_syscall(number);
}

SONDE_HOOK void sonde_syscall_exit(intptr_t result)
{
    if (sonde_wants(SONDE_MASK(SONDE_SYSCALL)))
        sonde_record_syscall_exit(result);
}
#endif

/* Probes. The kernel finds a way to stop at a function, and the core records what it sees there. */

#if SONDE_PROBES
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
#endif

/* The profiling syscalls. All of this is control. */

#if SONDE_SYSCALLS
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

enum sonde_pressure {
    SONDE_CALM,
    SONDE_WAKE_READERS, /* a stream is a quarter full */
    SONDE_SLOW_DOWN,    /* one is half full */
    SONDE_WAIT          /* and the current process writes to it */
};

enum sonde_pressure sonde_stream_pressure(void);
#endif

#ifdef __cplusplus
}
#endif

#endif

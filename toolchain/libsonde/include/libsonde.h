/* libsonde: reads Sonde's recordings, and other profilers' files, as one stream of events,
 * and weighs, sums, compares and exports them.
 *
 *     struct sonde_error error;
 *     struct sonde_profile *profile = sonde_profile_open("app.sonde", NULL, &error);
 *     for (const struct sonde_event *event; (event = sonde_profile_next(profile));)
 *         ...
 *     sonde_profile_close(profile);
 *
 * The library never prints or exits. A profile belongs to one thread at a time. Unless a comment
 * says otherwise, pointers are never NULL and last until the profile is closed, equal strings are
 * equal pointers, and times are nanoseconds since the guest's boot. An `index` or id counts up
 * without gaps, so it suits an array. Strings are the input's own bytes: escape them for display.
 */
#ifndef LIBSONDE_H
#define LIBSONDE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
/* The library exports what this header declares, and nothing else. */
#pragma GCC visibility push(default)

/* Why a call failed, as a line for a person. Any function takes NULL in its place. */
struct sonde_error {
    char message[512];
};

/* Processes and threads */

/* One life of a pid: when a pid is used again, that is another process. */
struct sonde_profile_process {
    uint32_t index;
    int64_t pid;            /* -1 if the input has none */
    const char *name;       /* the last part of `executable`; "" if the input has none */
    const char *executable; /* the last that it ran; "" if unknown */
    const struct sonde_profile_process *parent; /* NULL if not in the recording */
    uint64_t start_ns, end_ns;                  /* of its first and last event */
    bool has_exited;
    int64_t exit_status;
};

struct sonde_counter_total {
    const char *name; /* "instructions" */
    uint64_t value;
};

struct sonde_profile_thread {
    uint32_t index;
    int64_t tid;      /* -1 if the input has none */
    const char *name; /* its own if it has one, else its process's */
    const struct sonde_profile_process *process;
    uint64_t start_ns, end_ns;
    bool is_idle;         /* it stands for a CPU with nothing to do */
    bool has_run_time;    /* the next two were measured, not estimated from samples */
    uint64_t run_ns;      /* on a CPU, without the profiler's own time */
    uint64_t overhead_ns; /* the profiler's own time */
    const struct sonde_counter_total *counters;
    size_t counter_count;
    uint64_t run_error_ns; /* how far off run_ns may be, if the recording was never stopped */
};

/* Stacks */

/* What was mapped where. Processes that have the same thing at the same place share one. */
struct sonde_profile_mapping {
    uint32_t index;
    uint64_t start, size, file_offset;
    bool has_file_offset;
    const char *name;
    const char *build_id; /* lower-case hex; "" if unknown */
};

/* A place in an object. Two may have one name, and one may have several. */
struct sonde_function {
    uint32_t index;
    const char *name;   /* demangled; "libc.so+0x1a2b" or "0x401a2b" when unresolved */
    const char *object; /* the file's name without its folder; "[kernel]"; "" if unknown */
    bool is_kernel, is_resolved;
    /* What to show: the name, and if need be what tells it apart, as in "poll (disk.c)", or what
     * else it may be, as in "sum_pears (or sum_apples)". */
    const char *label;
    const char *file;           /* its source, if the object has another of its name; else "" */
    const char *const *aliases; /* the other names of its address */
    size_t alias_count;
};

/* Whether a shell pattern matches its name, its label or an alias. */
bool sonde_function_matches(const char *pattern, const struct sonde_function *function);

/* One address in one mapping, or one named frame of an imported file. */
struct sonde_frame {
    uint32_t index;
    uint64_t address; /* at run time; 0 if the input has none */
    bool is_kernel;
    bool is_return; /* a return address: its function and lines are those of address - 1 */
    const struct sonde_function *function;
    const struct sonde_profile_mapping *mapping; /* NULL if none covers it */
};

struct sonde_line {
    const struct sonde_function *function;
    const char *file; /* "" if unknown */
    uint32_t line;    /* 0 if unknown */
};

enum {
    SONDE_STACK_IS_CUT = 1,        /* outer frames were left off at the depth limit */
    SONDE_STACK_IS_BROKEN = 2,     /* the walk met code that it could not see through */
    SONDE_STACK_IS_UNRESOLVED = 4, /* some frame has no name */
};

/* Stacks form a tree: each is its innermost frame, and its caller's stack, whose id is smaller.
 * Id 0 is the empty stack. Equal stacks have equal ids, in every process and every walk. */
struct sonde_stack {
    uint32_t caller;
    uint32_t frame;
    uint16_t depth;
    uint16_t flags; /* of the whole stack */
};

enum {
    SONDE_DEEPEST_STACK = 16384
};

/* Events */

/* These numbers never change. A type may have a name and values without a constant here. */
enum sonde_type {
    SONDE_TYPE_SAMPLE,
    SONDE_TYPE_MALLOC,
    SONDE_TYPE_FREE,
    SONDE_TYPE_MMAP,
    SONDE_TYPE_MUNMAP,
    SONDE_TYPE_PROCESS_CREATE,
    SONDE_TYPE_PROCESS_EXEC,
    SONDE_TYPE_PROCESS_EXIT,
    SONDE_TYPE_THREAD_CREATE,
    SONDE_TYPE_THREAD_EXIT,
    SONDE_TYPE_CONTEXT_SWITCH,
    SONDE_TYPE_KMALLOC,
    SONDE_TYPE_KFREE,
    SONDE_TYPE_PAGE_FAULT,
    SONDE_TYPE_SYSCALL,
    SONDE_TYPE_SIGNPOST,
    SONDE_TYPE_FILESYSTEM,
    SONDE_TYPE_PROBE,
    SONDE_TYPE_PROVIDER,
    SONDE_TYPE_AUX,
    SONDE_TYPE_LOST, /* not an event but a mark: some were lost. Ignore its thread */
    SONDE_TYPE_INTERRUPT,
    SONDE_TYPE_WAKEUP,
    SONDE_TYPE_LOCK,
    SONDE_TYPE_INTERRUPTS_OFF = 30,
    SONDE_TYPE_PRIORITY,
    SONDE_TYPE_COUNT = 64 /* above every type that there will be */
};

#define SONDE_TYPE_BIT(type) ((uint64_t)1 << (type))
#define SONDE_EVERY_TYPE (~(uint64_t)0)

/* As in the JSON dump, by type; "" for a number that is not in use; NULL-terminated. */
extern const char *const sonde_type_names[];

enum sonde_value_kind {
    SONDE_VALUE_UNSIGNED,
    SONDE_VALUE_SIGNED,
    SONDE_VALUE_ADDRESS, /* unsigned, and best shown in hex */
    SONDE_VALUE_BOOLEAN,
    SONDE_VALUE_TEXT,
    SONDE_VALUE_REAL, /* `number` has the bits of a double, and `text` its digits */
};

/* A named field of an event. */
struct sonde_value {
    const char *name;
    enum sonde_value_kind kind;
    bool is_absent;   /* such as the result of a call that never returned; then 0 and "" */
    uint64_t number;  /* cast a signed one to int64_t */
    const char *text; /* for SONDE_VALUE_TEXT */
    const char *unit; /* "instructions", if the field is one of the event's weights; else NULL */
};

enum {
    SONDE_MOST_VALUES = 32,
    SONDE_MOST_ARGUMENTS = 8
};

/* One kind of event that a provider declared. */
struct sonde_description {
    uint32_t index;
    const char *provider, *name;
    uint64_t keywords;
    unsigned level;
    const struct sonde_value *fields; /* names and kinds only */
    size_t field_count;
};

enum sonde_phase {
    SONDE_PHASE_INSTANT,
    SONDE_PHASE_BEGIN,
    SONDE_PHASE_END
};

enum sonde_lock_step {
    SONDE_STEP_WAIT,
    SONDE_STEP_TAKEN,
    SONDE_STEP_RELEASED,
    SONDE_STEP_STOPPED_WAITING /* the wait is over, and the waiter holds nothing */
};

struct sonde_event {
    enum sonde_type type;
    uint32_t cpu;
    uint64_t time_ns;
    const struct sonde_profile_process *process;
    const struct sonde_profile_thread *thread;
    const char *command;     /* the process's name at this time, which exec changes */
    uint32_t stack;          /* repaired; kernel frames are inside user frames */
    bool is_selected;        /* it passes the filter */
    uint64_t count;          /* how many events this stands for: 1, except in some imported files */
    const uint64_t *amounts; /* what it weighs, by sonde_weight.field; they last like the event */
    size_t amount_count;

    /* A syscall, interrupt or probe is at its start, and lasts until it returns. A context switch
     * lasts until its thread runs again, and a loss until its last lost event. A filesystem call, a
     * section with interrupts off and a span's end are at their end. Without `has_duration` the
     * other half was never seen. An imported sample may have its weight here. */
    bool has_duration;
    uint64_t duration_ns;

    union {
        struct {
            uint64_t address, size; /* free and kfree may have no size */
        } memory;                   /* malloc, free, kmalloc, kfree, munmap */
        struct {
            const struct sonde_profile_mapping *mapping;
        } mmap;
        struct {
            int64_t parent; /* a pid for process_create, a tid for thread_create */
            int64_t status; /* process_exit */
            const char *executable;
        } life;
        struct {
            int64_t next_pid, next_tid;
            bool is_blocked;      /* rather than preempted */
            bool has_exited;      /* neither: it will not run again */
            uint32_t resumed_cpu; /* with has_duration */
        } context_switch;
        struct {
            uint64_t address;
            const char *access;                          /* "read", "write", "execute", "unknown" */
            const struct sonde_profile_mapping *mapping; /* around the address, or NULL */
        } page_fault;
        struct {
            bool has_number; /* SerenityOS records none */
            uint64_t number;
            int64_t result;
            const char *name; /* that its port gave it, or NULL */
        } syscall;
        struct {
            const char *name;
            uint64_t name_index, argument;
            enum sonde_phase phase;
            /* For an end: the thread's exact time in the span, as in its totals. */
            bool has_run_time;
            uint64_t run_ns, overhead_ns;
        } signpost;
        struct {
            const char *operation; /* "open", "close", "read", "pread", "preadv", "write"... */
            const char *path;
            int64_t fd, result; /* for open, `fd` is the folder's */
            uint64_t options, mode, offset, size, buffer;
        } filesystem;
        struct {
            const char *function;
            uint64_t arguments[SONDE_MOST_ARGUMENTS];
            size_t argument_count;
            int64_t result;
        } probe;
        struct {
            const struct sonde_description *description;
            const struct sonde_value *values; /* one for each field; they last like the event */
        } provider;
        struct {
            const char *format;   /* "bts" or "pt" */
            uint64_t offset;      /* of these bytes in their stream */
            uint64_t lost;        /* bytes missing just before them */
            const uint8_t *bytes; /* they last like the event */
            size_t size;
        } aux;
        struct {
            uint64_t number;
            const char *name; /* "" if it has none */
        } interrupt;
        struct {
            int64_t pid, tid;     /* of the thread that is now ready */
            bool is_by_interrupt; /* else the event's thread woke it */
            uint64_t interrupt;
            const char *interrupt_name;
        } wakeup;
        struct {
            enum sonde_lock_step step;
            const char *kind; /* "spinlock", "mutex", "queue", "futex", "semaphore"; or "" */
            uint64_t address;
            const char *name; /* "" if it has none */
        } lock;
        int64_t priority; /* of the event's thread; the higher is the more urgent */
        struct {
            enum sonde_type type;
            uint64_t count;
        } lost;
    };

    struct sonde_profile *origin; /* where sonde_event_values() finds the fields, or NULL */
};

/* The event's own fields, under their names in the JSON dump. Returns how many. The names and
 * kinds depend only on the type and the provider's description, so a zeroed event gives them too.
 * Ask before the walk moves on. */
size_t sonde_event_values(const struct sonde_event *event,
                          struct sonde_value values[SONDE_MOST_VALUES]);

/* What an input says about itself */

enum sonde_time_base {
    SONDE_TIME_UNKNOWN,
    SONDE_TIME_WALL,
    SONDE_TIME_INSTRUCTIONS, /* 1 ns is 1 instruction, and runs repeat exactly */
};

enum sonde_sampler {
    SONDE_SAMPLER_UNKNOWN,
    SONDE_SAMPLER_NMI,      /* sees code that runs with interrupts off */
    SONDE_SAMPLER_TIMER,    /* does not */
    SONDE_SAMPLER_DEBUGGER, /* stops the machine from outside */
    SONDE_SAMPLER_COUNTER,  /* a counter's overflow */
};

/* How a run ended. Those from SONDE_ENDING_PANIC on are crashes of the guest's kernel. */
enum sonde_ending {
    SONDE_ENDING_UNKNOWN,
    SONDE_ENDING_EXIT, /* the program ended, or the guest powered off */
    SONDE_ENDING_HALT,
    SONDE_ENDING_EXPECTED, /* its last --expect was met */
    SONDE_ENDING_STOPPED,  /* by the user's keys, or with enough samples */
    SONDE_ENDING_INTERRUPTED,
    SONDE_ENDING_TIMEOUT,
    SONDE_ENDING_RESET,
    SONDE_ENDING_FAILURE, /* of sonde or QEMU */
    SONDE_ENDING_PANIC,
    SONDE_ENDING_FAULT,
    SONDE_ENDING_TRIPLE_FAULT,
    SONDE_ENDING_LOCKUP,
};

/* Complete as soon as the profile is open, and not narrowed by the filter. */
struct sonde_facts {
    const char *format; /* "sonde", "json", "serenity", "log", "memory image", or an importer's */
    unsigned format_version;
    const char *architecture;    /* "x86_64", "riscv64"...; "" if unknown */
    unsigned word_size;          /* in bytes */
    const char *kernel_build_id; /* lower-case hex; "" if unknown */
    const char *mode;            /* "stream", "fill", "ring"; "" if unknown */
    unsigned cpu_count;          /* above every event's `cpu` */
    unsigned last_busy_cpu;      /* a port may count CPUs that the machine lacks */
    unsigned recording_count;    /* in the input */
    unsigned recording;          /* which of them this is, from 1 */
    unsigned file_count;         /* more than 1 in a sum */
    bool is_pair;                /* it has an old and a new count for each stack */
    bool is_whole_system;
    bool is_unprivileged;     /* kernel addresses are hidden */
    bool has_linux_syscalls;  /* syscall numbers are Linux's for this architecture */
    unsigned depth;           /* the limit on a stack's frames; 0 if unknown */
    unsigned stack_copy_size; /* not 0: stacks were copied, not walked */

    bool has_time; /* without it, events are in the file's order and all times are 0 */
    enum sonde_time_base time_base;
    uint64_t start_ns, end_ns;
    unsigned time_unit_digits; /* 3, 6 or 9 if an imported file gave its weights in us, ms or s */

    enum sonde_sampler sampler;
    const char *blind_spot;     /* a sentence on the sampler's bias; "" if none is known */
    uint64_t sample_hz;         /* 0 if unknown, or if samples come from a counter */
    const char *sample_counter; /* with SONDE_SAMPLER_COUNTER */
    uint64_t sample_period;     /* in ns, or in that counter's units; 0 if unknown */

    uint64_t enabled_types; /* SONDE_TYPE_BITs that were asked for, or that occur */
    uint64_t events[SONDE_TYPE_COUNT], lost[SONDE_TYPE_COUNT];
    uint64_t total_events, total_lost;

    uint64_t chunks;
    uint64_t damaged_chunks;    /* left out: cut off, missing, or with a wrong checksum */
    uint64_t unverified_chunks; /* read, but found still open and so without a checksum */
    uint64_t unknown_events;    /* of types newer than this library */
    uint64_t skipped_lines;
    bool is_cut_short;
    bool is_unfinished; /* it was still on when it was taken */
    bool lacks_its_end; /* it is cut short, or breaks off between two chunks */

    enum sonde_ending ending; /* known if sonde ran the machine */
    int exit_status;
    const char *ending_cause; /* a phrase; "" if there is none */

    bool has_run_time; /* the threads' sums: */
    uint64_t run_ns, overhead_ns;
    uint64_t lost_run_times; /* readings; with any, the sums may be too low */
    /* Run time after the last readings of a recording that was never stopped. The clock and the
     * events gave it, so it takes in the profiler's work. */
    uint64_t unread_ns;
    bool has_exact_unread;          /* its sum is exact, and only its split among threads is not */
    uint64_t types_with_lost_parts; /* SONDE_TYPE_BITs: some of their ends or names were lost */
    uint64_t
        mended_stacks;    /* in a trace, times that a return showed a stack to have been mistaken */
    bool omits_processes; /* it did not follow children, or had to leave a set-id program */
};

/* How good the stacks were among the selected events of one type, since the last rewind. A trace's
 * stacks count by their instructions. */
struct sonde_stack_quality {
    uint64_t stacks, cut, broken;
    uint64_t unresolved;      /* with any frame that has no name */
    uint64_t unresolved_leaf; /* whose innermost frame has none */
};

/* Opening */

struct sonde_profile;

struct sonde_open_options {
    const char *const *elf_files; /* as after --elf: binaries, listings, folders, FILE@ADDRESS */
    size_t elf_file_count;
    const char *sysroot; /* the folder that stands for the guest's root, or NULL */
    unsigned recording;  /* of several in one input, from 1; 0 picks the last */
    const char *event;   /* of several in perf script text, such as "cycles"; or NULL */
    bool wants_baseline; /* of a pair of folded counts, the first and not the second */

    /* Frames whose function matches one of these shell patterns are folded into their callers, once
     * the filter has seen them. */
    const char *const *hidden;
    size_t hidden_count;
    bool collapses_recursion; /* a function that calls itself is one frame */
};

/* Tells the format by content. "-" is standard input. `options` may be NULL. NULL on failure. */
struct sonde_profile *sonde_profile_open(const char *path, const struct sonde_open_options *options,
                                         struct sonde_error *error);
/* Several inputs as one sum, in which they follow one another in time. Each keeps its processes. */
struct sonde_profile *sonde_profile_open_sum(const char *const *paths, size_t count,
                                             const struct sonde_open_options *options,
                                             struct sonde_error *error);
/* The bytes must outlive the profile, and cannot be compressed. */
struct sonde_profile *sonde_profile_open_memory(const void *bytes, size_t size,
                                                const struct sonde_open_options *options,
                                                struct sonde_error *error);
void sonde_profile_close(struct sonde_profile *profile);

const struct sonde_facts *sonde_profile_facts(const struct sonde_profile *profile);
/* What was lost, damaged, skipped or not found, oldest first; NULL after the last. Walking the
 * events may add more. */
const char *sonde_profile_warning(struct sonde_profile *profile, size_t index);

/* Each gives NULL after the last. All are known as soon as the profile is open. */
const struct sonde_profile_process *sonde_profile_process(const struct sonde_profile *profile,
                                                          size_t index);
const struct sonde_profile_thread *sonde_profile_thread(const struct sonde_profile *profile,
                                                        size_t index);
const struct sonde_profile_mapping *sonde_profile_mapping(const struct sonde_profile *profile,
                                                          size_t index);
const struct sonde_description *sonde_profile_description(const struct sonde_profile *profile,
                                                          size_t index);

/* Between the guest's clock (its rdtsc or rdtime) and the times of events. */
uint64_t sonde_profile_ticks_to_ns(const struct sonde_profile *profile, uint64_t ticks);
uint64_t sonde_profile_ns_to_ticks(const struct sonde_profile *profile, uint64_t ns);

/* Walking */

enum sonde_side {
    SONDE_SIDE_BOTH,
    SONDE_SIDE_KERNEL,
    SONDE_SIDE_USER
};

/* An event must pass every part that is set. Patterns are the shell's, and may be NULL. */
struct sonde_filter {
    const uint64_t *pids, *tids;
    size_t pid_count, tid_count;
    const char *name;     /* of its process or thread */
    const char *function; /* anywhere in its stack */
    const char *span;     /* that its thread is inside */
    uint64_t from_ns;     /* after the recording's start */
    uint64_t to_ns;       /* the same, and itself left out; 0 is the end */
    enum sonde_side side; /* of its innermost frame */
};

/* Rewinds too. What the filter points to must outlive the profile. NULL selects everything. */
void sonde_profile_set_filter(struct sonde_profile *profile, const struct sonde_filter *filter);
/* NULL if it selects everything. */
const struct sonde_filter *sonde_profile_filter(const struct sonde_profile *profile);

/* Starts again, for the types whose SONDE_TYPE_BIT is given. Others cost almost nothing. */
void sonde_profile_rewind(struct sonde_profile *profile, uint64_t types);
/* The next selected event in time order, or NULL at the end. It lasts until the next call.
 * Memory grows with the number of distinct stacks, not of events. */
const struct sonde_event *sonde_profile_next(struct sonde_profile *profile);
/* The same, but also those that the filter rejects: a free may end a selected allocation. */
const struct sonde_event *sonde_profile_next_unfiltered(struct sonde_profile *profile);
/* After a walk: true, with the cause, if it ended because the input could no longer be read, or
 * passed a limit. */
bool sonde_profile_failed(const struct sonde_profile *profile, struct sonde_error *error);

const struct sonde_stack_quality *sonde_profile_stack_quality(const struct sonde_profile *profile,
                                                              enum sonde_type type);

/* Resolving. These tables grow as events are walked. */

size_t sonde_profile_stack_count(const struct sonde_profile *profile);
size_t sonde_profile_frame_count(const struct sonde_profile *profile);
size_t sonde_profile_function_count(const struct sonde_profile *profile);
struct sonde_stack sonde_profile_stack(const struct sonde_profile *profile, uint32_t id);
const struct sonde_frame *sonde_profile_frame(const struct sonde_profile *profile, uint32_t index);
const struct sonde_function *sonde_profile_function(const struct sonde_profile *profile,
                                                    uint32_t index);

/* A stack's frames, innermost first. The array lasts until the next call. */
size_t sonde_profile_frames(struct sonde_profile *profile, uint32_t stack,
                            const struct sonde_frame *const **frames);

/* A frame's source: the innermost inlined function first, frame->function last; so at least one.
 * All the frames met so far are looked up at once, so walk first and ask afterwards. */
size_t sonde_profile_lines(struct sonde_profile *profile, const struct sonde_frame *frame,
                           const struct sonde_line **lines);

/* The frame for any address in a process, as it is mapped at the walk's present event. */
const struct sonde_frame *sonde_profile_resolve(struct sonde_profile *profile,
                                                const struct sonde_profile_process *process,
                                                uint64_t address, bool is_kernel);

/* Weights */

enum sonde_unit {
    SONDE_UNIT_COUNT,
    SONDE_UNIT_TIME, /* nanoseconds */
    SONDE_UNIT_BYTES,
    SONDE_UNIT_INSTRUCTIONS,
    SONDE_UNIT_CALLS,
    SONDE_UNIT_CYCLES,
};

enum sonde_measure {
    SONDE_MEASURE_EVENTS,
    SONDE_MEASURE_DURATION,
    SONDE_MEASURE_ALLOCATED,
    SONDE_MEASURE_LIVE,
    SONDE_MEASURE_AMOUNT, /* one of the event's `amounts` */
};

struct sonde_weight {
    const char *name;  /* for --weight: "live" */
    const char *title; /* for people: "bytes still live" */
    enum sonde_measure measure;
    enum sonde_unit unit;
    uint64_t types;    /* SONDE_TYPE_BITs */
    bool is_sampled;   /* else it was counted, and has no sampling error */
    unsigned field;    /* with SONDE_MEASURE_AMOUNT: which */
    unsigned decimals; /* amounts are whole: 1.25 with 3 decimals is 1250 */
};

enum sonde_weight_index {
    SONDE_WEIGHT_SAMPLES,
    SONDE_WEIGHT_WAITING,
    SONDE_WEIGHT_ALLOCATED,
    SONDE_WEIGHT_LIVE,
    SONDE_WEIGHT_FAULTS,
    SONDE_WEIGHT_SYSCALL_TIME,
    SONDE_WEIGHT_COUNT
};

extern const struct sonde_weight sonde_weights[SONDE_WEIGHT_COUNT];

/* The standard weights and the input's own, such as cycles or instructions; NULL after the last.
 * The first is the default. */
const struct sonde_weight *sonde_profile_weight(const struct sonde_profile *profile, size_t index);
/* NULL if the profile has none of that name. */
const struct sonde_weight *sonde_find_weight(const struct sonde_profile *profile, const char *name);
/* The profile's first weight of exactly these types, or else the number of such events. */
struct sonde_weight sonde_weight_of_types(const struct sonde_profile *profile, uint64_t types);
/* Whether the recording has any event of the weight's types. */
bool sonde_has_weight(const struct sonde_profile *profile, const struct sonde_weight *weight);

/* What one event weighs; false if it does not count, like a mark of loss, the wait of an idle
 * thread or a syscall that never returned. A thread still blocked at the end has waited until then.
 * For live bytes this is the block's size: only sonde_weigh() and sonde_walk_heap() know whether it
 * was freed. */
bool sonde_event_weight(const struct sonde_profile *profile, const struct sonde_weight *weight,
                        const struct sonde_event *event, uint64_t *amount);

typedef void sonde_weight_visitor(void *context, const struct sonde_event *event, uint64_t amount);

/* Rewinds, and visits each selected event that counts, in time order. For live bytes, these are the
 * selected allocations that nothing in the whole recording frees. */
void sonde_weigh(struct sonde_profile *profile, const struct sonde_weight *weight,
                 sonde_weight_visitor *visit, void *context);

enum sonde_fate {
    SONDE_FATE_IN_USE,    /* when the recording ends */
    SONDE_FATE_FREED,     /* also by an exec, or by its address being given out again */
    SONDE_FATE_ABANDONED, /* its process exited: it is still live, but takes no more room */
};

struct sonde_block {
    uint64_t serial;      /* 0, 1, 2... in order of allocation */
    enum sonde_type type; /* SONDE_TYPE_MALLOC or SONDE_TYPE_KMALLOC */
    uint64_t address, size;
    uint64_t time_ns;
    const struct sonde_profile_thread *thread;
    const char *command;
    uint32_t stack, cpu;
    /* Known when it ends. */
    enum sonde_fate fate;
    uint64_t end_ns;
};

/* Either function may be NULL. Calls come in time order, and every block that begins ends once. */
struct sonde_heap_visitor {
    void (*begins)(void *context, const struct sonde_block *block);
    void (*ends)(void *context, const struct sonde_block *block);
    void *context;
};

/* Rewinds, and visits the selected allocations of `types`: the bits of malloc, kmalloc or both.
 * Memory grows with the blocks that are in use at one time. */
void sonde_walk_heap(struct sonde_profile *profile, uint64_t types,
                     const struct sonde_heap_visitor *visitor);

/* Figures, each returned by value: sonde_weight_figure(weight, amount).text */

struct sonde_figure {
    char text[40];
};

/* An amount of a weight, with its fraction: 1,234.5 for people, and 1234.5 for programs. */
struct sonde_figure sonde_weight_figure(const struct sonde_weight *weight, uint64_t amount);
struct sonde_figure sonde_weight_digits(const struct sonde_weight *weight, uint64_t amount);
/* The amount that stands for one of its unit: 1, 10, 100... */
uint64_t sonde_weight_scale(const struct sonde_weight *weight);
/* "count", "ns", "bytes", "instructions", "calls" or "cycles". */
const char *sonde_unit_name(enum sonde_unit unit);
/* Half the 95% confidence interval of a share, from 0 to 1, that so many samples gave. */
double sonde_sampling_error(double share, uint64_t samples);

/* Totals. The memory of a result is the caller's. */

enum sonde_grouping {
    SONDE_BY_STACK,
    SONDE_BY_COMMAND_AND_STACK,
};

struct sonde_stack_total {
    const struct sonde_profile_thread *thread; /* of the first of its events */
    const char *command;                       /* likewise */
    uint32_t stack;
    uint64_t amount, events;
};

/* In order of first appearance, and its sums. free(items) ends it. */
struct sonde_totals {
    struct sonde_stack_total *items;
    size_t count, capacity;
    uint64_t amount, events;
};

struct sonde_totals sonde_total_by_stack(struct sonde_profile *profile,
                                         const struct sonde_weight *weight,
                                         enum sonde_grouping grouping);

enum sonde_code_unit {
    SONDE_PER_FUNCTION,
    SONDE_PER_LINE,
    SONDE_PER_FILE,
    SONDE_PER_OBJECT,
};

struct sonde_flat_entry {
    /* The first place met. What is finer than the unit says nothing about the rest of the entry.
     * A NULL function stands for the events that have no stack. */
    struct sonde_line place;
    uint64_t self;
    uint64_t total; /* a stack counts once, however often it passes through */
};

/* In order of first appearance. free(items) ends it. */
struct sonde_flat {
    struct sonde_flat_entry *items;
    size_t count, capacity;
};

/* Lines and files take in inlined frames. */
struct sonde_flat sonde_flatten(struct sonde_profile *profile, const struct sonde_totals *totals,
                                enum sonde_code_unit unit);

struct sonde_tree_node {
    const struct sonde_function *function;
    uint32_t depth; /* 0 for a root */
    bool is_last;   /* of the siblings that are visited */
    uint64_t total;
    uint64_t self; /* what has no child: its own work, or in an inverted tree, no caller */
};

struct sonde_tree_walk {
    bool is_inverted;  /* a node's children are its callers */
    const char *root;  /* a pattern for the functions to start from, or NULL */
    uint64_t smallest; /* nodes with a smaller total are left out */
    /* Called for a node and then for its children, the largest first. False ends the walk. */
    bool (*visit)(void *context, const struct sonde_tree_node *node);
    void *context;
};

/* Only the nodes that are visited are ever built. */
void sonde_walk_tree(struct sonde_profile *profile, const struct sonde_totals *totals,
                     const struct sonde_tree_walk *walk);

/* How far a recording can be trusted: what every report opens with. */
struct sonde_trust {
    const struct sonde_facts *facts;
    /* Of the events of the types asked about. `lost` is not narrowed by the filter. */
    struct sonde_stack_quality quality;
    uint64_t events, lost;

    /* Whole sentences: what kind of recording it is, and then each reason for doubt. */
    struct {
        char **items;
        size_t count, capacity;
    } summary, doubts;
};

/* Call it straight after walking the events of `types`: it reads that walk's stack quality.
 * The profile's own warnings (sonde_profile_warning) are not repeated in it. */
struct sonde_trust sonde_assess_trust(struct sonde_profile *profile, uint64_t types);
void sonde_trust_free(struct sonde_trust *trust);

/* What changed between two recordings. Functions are matched by name, so it holds across builds. */

enum {
    SONDE_OLD,
    SONDE_NEW
};

/* One amount in both recordings. */
struct sonde_change {
    double amount[2];
    /* What is broken, cut, lost or unnamed leaves each anywhere between these. `most` may be
     * infinite. */
    double least[2], most[2];
    double noise; /* a difference up to this may be chance; 0 where both are exact */
};

/* Whether the two intervals lie further apart than the noise. */
bool sonde_change_is_real(const struct sonde_change *change);

/* A function, or a node of the call tree. Its name lasts like the diff. */
struct sonde_diff_entry {
    const char *name;
    bool is_kernel;
    uint32_t parent; /* in the tree; smaller than its own index */
    struct sonde_change self, total;
    /* Of a function: self, and its calls to an allocator, which are its doing too. */
    struct sonde_change own;
};

struct sonde_diff {
    /* Samples become time: each recording's exact cost, shared out among its samples. They stay a
     * count only if a recording has neither a run time nor a sampling period. */
    struct sonde_weight weight; /* whose unit and decimals the amounts have */
    struct sonde_change total;
    bool is_cost;  /* it is of the samples */
    bool is_exact; /* the total was counted, and not estimated or timed by a wall clock */
    struct {
        struct sonde_diff_entry *items;
        size_t count, capacity;
    } functions, tree;            /* the tree's item 0 is its root, the empty stack */
    struct sonde_interner *names; /* private */
};

/* False, with the reason, for other clocks, CPUs or weights, damage, heavy loss, and what one of
 * them did not record. Narrows the weight to the types that both have. */
bool sonde_can_compare(struct sonde_profile *const profiles[2], struct sonde_weight *weight,
                       struct sonde_error *error);
/* False, with the reason, if the runs may not have done the same work, as when one crashed. */
bool sonde_ran_alike(struct sonde_profile *const profiles[2], struct sonde_error *error);

enum sonde_verdict {
    SONDE_WITHIN,
    SONDE_OVER,
    SONDE_UNMEASURED,
};

/* Whether the recordings prove that the total grew by no more than this share, or that it did.
 * With neither, the error says why. */
enum sonde_verdict sonde_judge_growth(struct sonde_profile *const profiles[2],
                                      const struct sonde_diff *diff, double allowed,
                                      struct sonde_error *error);

/* Walks both, each by its own filter. Ask sonde_can_compare() first. */
struct sonde_diff sonde_diff_by_stack(struct sonde_profile *const profiles[2],
                                      const struct sonde_weight *weight);
void sonde_diff_free(struct sonde_diff *diff);

/* Exporting, by the profile's filter */

struct sonde_export {
    struct sonde_profile *profile;
    struct sonde_weight weight;
    /* For formats that can hold every event: the weight's types, or SONDE_EVERY_TYPE. */
    uint64_t types;
    const char *title; /* the input's name; may be NULL */
};

/* "folded", "pprof" and the others that `sonde export --to` takes; NULL-terminated. */
extern const char *const sonde_export_format_names[];

bool sonde_export_is_binary(const char *format);
/* "-" is standard output. A file that is already at `path` stays until the new one is whole. */
bool sonde_write_export(const struct sonde_export *job, const char *format, const char *path,
                        struct sonde_error *error);

/* If memory runs out, the library calls this handler, which must not return. Without one, opening
 * or walking fails with that cause, and any other call aborts. */
void sonde_on_out_of_memory(void (*handler)(void));

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif

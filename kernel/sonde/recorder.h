/*
 * The recorder: all that a kernel without tasks calls. meta/docs/porting.md leads through it.
 *
 * Hooks may run anywhere, on any CPU, at any time, and their work is bounded. Everything else is
 * control: the kernel makes one such call at a time (one lock will do), and never from within an
 * interrupted hook.
 */
#ifndef SONDE_RECORDER_H
#define SONDE_RECORDER_H

#include "options.h"
#include "port.h"

SONDE_BEGIN_C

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
#if SONDE_PROCESSES
    uint32_t user_sample_ticks; /* for sonde_sample_user_due(); 0 means `sample_ticks` */
#endif
};

/* Once, before all else. `machine` must stay. */
void sonde_init(const struct sonde_machine *machine);
#if SONDE_SYSCALLS
/* The ticks so far of the hooks that interrupted another on this CPU. They count as the profiler's
 * only if they came between that one's readings of the clock. */
uint64_t sonde_nested_ticks(void);
#endif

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
/* The same two in binary frames, which take a third of the bytes. The line must carry 8 bits. */
void sonde_write_serial(struct sonde_recording *recording, void (*put_char)(char));
void sonde_drain_to_serial(struct sonde_recording *recording, void (*put_char)(char));

/*
 * Does the work that hooks leave, and which draining does too: it checksums full chunks, and writes
 * the present state again where some was lost, or where a ring is about to overwrite it.
 */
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
#elif !SONDE_HAS_ATOMICS
    is_on = *(const volatile uint32_t *)&sonde_active & mask;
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
#endif

SONDE_END_C

#endif

/* A kernel on the host for the core to run in: a port, processes, and stacks made to order. */
#ifndef TESTS_FAKE_KERNEL_H
#define TESTS_FAKE_KERNEL_H

#include "sonde.h"

#define FAKE_PAGE 4096
#define FAKE_STACK_WORDS 8192
#define FAKE_USER_STACK ((uintptr_t)0x7f0000000000)
#define FAKE_KERNEL_STACK ((uintptr_t)0xffff900000000000)
#define FAKE_USER_CODE ((uintptr_t)0x400000)
#define FAKE_KERNEL_CODE ((uintptr_t)0xffffffff80100000)
#define FAKE_CODE_SIZE ((uintptr_t)0x100000)
#define FAKE_BAD_ADDRESS ((uintptr_t)16) /* copies from and to it fail */

#define FAULTS SONDE_MASK(SONDE_PAGE_FAULT)
#define USER 1000 /* a uid that is not root's */

struct fake_process {
    struct sonde_process core;
    struct sonde_task task;
    bool is_alive;
};

/* Each host thread is one CPU, with its own stacks. */
struct fake_cpu {
    uintptr_t user_stack[FAKE_STACK_WORDS], kernel_stack[FAKE_STACK_WORDS];
    struct sonde_registers user;
    struct sonde_registers trap; /* what an odd frame pointer leads to */
    struct sonde_task *task;
    bool is_masked;
    void (*on_peek)(void);  /* stands for an NMI within a hook */
    void (*on_clock)(void); /* stands for a timer */
};

struct fake_kernel {
    struct sonde_machine machine;
    struct fake_cpu cpus[SONDE_MAX_CPUS + 1]; /* one more than the core has room for */
    struct fake_process processes[128];
    struct sonde_task idle;
    uint64_t clock, clock_step;
    const void *(*peek)(uintptr_t address, bool is_user, size_t *size); /* in place of the usual */
    long blocks_in_use, allocations_until_failure;
    uintptr_t seals;
    unsigned counter_count; /* how many a task has: the Nth reads N + 100 times its tid */
    bool has_module;
    /* If not NULL, blocks come from here and are never reused, like RAM to search afterwards. */
    uint8_t *ram;
    size_t ram_used;
};

extern struct fake_kernel fake;
extern _Thread_local unsigned fake_cpu_number;
#define FAKE_CPU (&fake.cpus[fake_cpu_number])

/* Starts afresh, with process 1, of root, running on every CPU's behalf on CPU 0. */
void fake_boot(unsigned cpus);
struct fake_process *fake_fork(uint32_t parent, uint32_t pid);
void fake_exec(uint32_t pid, const char *path, bool is_set_id);
void fake_exit(uint32_t pid);
/* Switches this CPU to the process, or to the idle task for 0. */
void fake_run(uint32_t pid);

/* Forks process 1 and switches to the child, which is that user's. */
void fake_become(uint32_t pid, uint32_t uid);

intptr_t fake_call(uintptr_t number, intptr_t first, uintptr_t second, uintptr_t third);
int fake_start(int32_t pid, struct sonde_options options);
struct sonde_recording *fake_recording(int32_t pid);
/* How many events of the type the recording of that pid holds. */
uint64_t count_of(int32_t pid, unsigned type);
#define fake_enable(pid, mask) fake_call(SONDE_CALL_ENABLE, pid, mask, 0)
#define fake_disable(pid) fake_call(SONDE_CALL_DISABLE, pid, 0, 0)
#define fake_free_buffer(pid) fake_call(SONDE_CALL_FREE_BUFFER, pid, 0, 0)
intptr_t fake_register_string(const char *text);

/* Lays out a chain of frames; `frames` is the pc and then the callers. It ends in `last_fp`. */
struct sonde_registers fake_stack(bool is_user, const uintptr_t *frames, size_t count,
                                  uintptr_t last_fp);
uintptr_t *fake_word(uintptr_t address);

/* Any event whose one value says which it was. */
void fake_fault(uintptr_t value);

#endif

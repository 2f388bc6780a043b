/* The port's functions. There is no user mode, and kernel addresses are the host's. */
#include "bare_port.h"

#include <stdlib.h>
#include <string.h>

struct bare_kernel bare;
_Thread_local unsigned bare_cpu;
_Thread_local volatile bool bare_is_masked;

static void run_once(void (**place)(void))
{
    void (*function)(void) = *place;
    if (function) {
        *place = NULL;
        function();
    }
}

uint64_t sonde_port_clock(void)
{
    run_once(&bare.on_clock);
    uint64_t ticks = __atomic_add_fetch(&bare.clock, 1, __ATOMIC_SEQ_CST);
    run_once(&bare.after_clock);
    return ticks & ~(uint64_t)0 >> (64 - SONDE_CLOCK_BITS);
}

uintptr_t sonde_port_mask_interrupts(void)
{
    bool was_masked = bare_is_masked;
    bare_is_masked = true;
    return was_masked;
}

void sonde_port_restore_interrupts(uintptr_t state)
{
    bare_is_masked = state;
}

unsigned sonde_port_cpu(void)
{
    return bare_cpu;
}

/* Only the frames that bare_sample() lays out can be read. They are aligned to find their end. */
#define CHAIN_SIZE 64
static _Thread_local _Alignas(CHAIN_SIZE) uintptr_t chains[4][CHAIN_SIZE / sizeof(uintptr_t)];

const void *sonde_port_peek(uintptr_t address, bool is_user, size_t *size)
{
    *size = CHAIN_SIZE - address % CHAIN_SIZE;
    return !is_user && address - (uintptr_t)chains < sizeof chains ? (const void *)address : NULL;
}

#if SONDE_TASKS
struct sonde_task *sonde_port_task(unsigned cpu)
{
    return __atomic_load_n(&bare.running[cpu], __ATOMIC_RELAXED);
}
#endif

#if SONDE_PROCESSES
bool sonde_port_user_registers(struct sonde_registers *user)
{
    (void)user;
    return false;
}

void sonde_port_list_mappings(struct sonde_process *process)
{
    (void)process;
}
#endif

#if SONDE_SYSCALLS
void *sonde_port_allocate(size_t size)
{
    return aligned_alloc(64, (size + 63) / 64 * 64);
}

void sonde_port_release(void *block, size_t size)
{
    (void)size;
    free(block);
}

bool sonde_port_copy_in(void *to, uintptr_t from, size_t size)
{
    return memcpy(to, (const void *)from, size);
}

bool sonde_port_copy_out(uintptr_t to, const void *from, size_t size)
{
    return memcpy((void *)to, from, size);
}
#endif

static void shut_down(void)
{
#if SONDE_SAMPLES_ONLY
    sonde_stop(bare.recording);
#else
    sonde_close(bare.recording);
#endif
#if SONDE_TASKS
    sonde_task_exit(&bare.idle);
    for (unsigned cpu = 0; cpu < BARE_CPUS + 2; cpu++)
        sonde_task_exit(&bare.tasks[cpu]);
#endif
}

void bare_start(unsigned cpus, struct sonde_options options)
{
    bare_cpu = 0;
    if (bare.recording)
        shut_down();
    memset(bare.ram, 0, sizeof bare.ram);
    bare.machine = (struct sonde_machine){
        .ticks_per_second = 1000000000, .sampling = SONDE_SAMPLING_NMI, .cpu_count = cpus};
    sonde_init(&bare.machine);
#if SONDE_TASKS
    sonde_task_create(&bare.idle, NULL, 0, "idle");
    for (unsigned cpu = 0; cpu < BARE_CPUS + 2; cpu++)
        sonde_task_create(bare.running[cpu] = &bare.tasks[cpu], NULL, 1 + cpu, NULL);
#endif
    options.depth = 8;
    if (sonde_open_in(&bare.recording, &options, bare.ram, sizeof bare.ram))
        abort();
    sonde_start(bare.recording);
}

static uintptr_t caller_for(uintptr_t number, size_t outward)
{
    return BARE_CODE + 1000 * outward + (outward ? 0 : number % 5);
}

/* A sample that interrupts another has a chain of its own. */
void bare_sample(uintptr_t number)
{
    static _Thread_local volatile unsigned nesting;
    uintptr_t *chain = chains[nesting++ % 4];

    for (size_t i = 0; i < BARE_CALLERS; i++) {
        chain[2 * i] = i + 1 < BARE_CALLERS ? (uintptr_t)&chain[2 * i + 2] : 0;
        chain[2 * i + 1] = caller_for(number, i);
    }
    sonde_sample(&(struct sonde_registers){.pc = BARE_CODE + number, .fp = (uintptr_t)chain});
    nesting--;
}

uintptr_t bare_number_of(const struct sonde_record *sample)
{
    uintptr_t frames[SONDE_MAX_DEPTH + 1] = {0};
    bool is_whole = frames_of(sample->parts[SONDE_KERNEL_PART], frames) == 1 + BARE_CALLERS;

    for (size_t i = 0; i < BARE_CALLERS; i++)
        is_whole &= frames[1 + i] == caller_for(frames[0] - BARE_CODE, i);
    return is_whole ? frames[0] - BARE_CODE : UINTPTR_MAX;
}

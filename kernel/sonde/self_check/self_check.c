/* Trying a new port, and saying in plain words what is wrong with it. */
#include "../recorder/hints.h"
#include "../tasks/internal.h"

#if SONDE_SELF_CHECK

#define SONDE_CLOCK_READINGS (1u << 20) /* before a clock counts as standing still */
#define SONDE_CLOCK_STEPS 256
#define SONDE_PERIODS_TO_WAIT 4
#define SONDE_TRIAL_ROUNDS 10000
#define SONDE_TRIAL_CODE_SIZE 512 /* unoptimized too */
#define SONDE_TRIED_FRAMES 3
#define SONDE_LARGEST_FRAME ((uintptr_t)1 << 20)

/* Each check returns its complaint, or NULL. */

static const char *sonde_check_machine(void)
{
    const struct sonde_machine *machine = sonde_core.machine;

    if (!machine)
        return "setup: call sonde_init() first";
    if (!machine->ticks_per_second)
        return "setup: the machine's ticks_per_second is 0";
    if (machine->kernel_text_size &&
        (uintptr_t)&sonde_self_check - machine->kernel_text >= machine->kernel_text_size)
        return "setup: the machine's kernel_text and its size do not cover the kernel's code";
    if (machine->cpu_count > SONDE_MAX_CPUS)
        return "setup: the machine has more CPUs than SONDE_MAX_CPUS, so some would lose all "
               "events";
    if (sonde_this_cpu() >= sonde_cpu_count())
        return "setup: sonde_port_cpu() is not below the machine's cpu_count";
#if SONDE_TASKS
    if (!sonde_current_task() || !sonde_current_task()->process)
        return "setup: sonde_port_task() gives no task that sonde_task_create() has seen";
#endif
    return NULL;
}

static const char *sonde_check_clock(void)
{
    const uint64_t half_wrap = (uint64_t)1 << (SONDE_CLOCK_BITS - 1);
    uint64_t last = sonde_port_clock();
    unsigned steps = 0;

    for (unsigned i = 0; i < SONDE_CLOCK_READINGS && steps < SONDE_CLOCK_STEPS; i++) {
        uint64_t now = sonde_port_clock();
        if ((now - last) & half_wrap)
            return "clock: it runs backwards. Invert a counter that counts down, and set "
                   "SONDE_CLOCK_BITS for one that wraps";
        steps += now != last;
        last = now;
    }
    return steps ? NULL
                 : "clock: it stands still. sonde_port_clock() needs a running hardware counter, "
                   "not a count of timer interrupts";
}

static bool sonde_peek_shows(volatile uintptr_t *word)
{
    size_t size = 0;
    const volatile uintptr_t *view =
        (const volatile uintptr_t *)sonde_port_peek((uintptr_t)word, false, &size);

    if (!view || size < SONDE_WORD)
        return false;
    *word = ~*view;
    return *view == *word;
}

static const char *sonde_check_peek(void)
{
    volatile uintptr_t on_stack[2] = {0, 0};
    uintptr_t address = (uintptr_t)on_stack;
    size_t size = 0;

    if (!sonde_port_peek(address, false, &size))
        return "peek: it refuses the kernel's own stack";
    if (size < SONDE_WORD || size - 1 > ~address)
        return "peek: *size must be the number of bytes that can be read from the address on";
    if (!sonde_peek_shows(&on_stack[0]) || !sonde_peek_shows(&on_stack[1]))
        return "peek: its pointer leads to other bytes than those at the address";
    if (sonde_port_peek(-SONDE_WORD, false, &size))
        return "peek: it accepts the last word of the address space, so a wild frame pointer "
               "would fault. Return NULL outside of RAM";
    if (SONDE_PROCESSES && sonde_port_peek(address, true, &size))
        return "peek: it shows the kernel's stack to a user program";
    return NULL;
}

#if SONDE_WALK
/* Whether the chain from this function's caller holds the first `count` of these, last first. */
static SONDE_NOT_INLINED bool sonde_chain_holds(const uintptr_t *callers, unsigned count)
{
    uintptr_t fp = SONDE_CALLER_FP(), found;

    while (count--) {
        uintptr_t record = fp - SONDE_FRAME_OFFSET;
        if (!sonde_peek_word(record + SONDE_WORD, false, &found) || found != callers[count] ||
            !sonde_peek_word(record, false, &fp))
            return false;
    }
    return true;
}

/* Nested calls, built as the rest of the core is: with frame pointers or without. */
static SONDE_NOT_INLINED bool sonde_try_frames(uintptr_t *callers, unsigned depth)
{
    callers[depth++] = (uintptr_t)__builtin_return_address(0);
    /* Volatile, so that neither call becomes a jump. */
    volatile bool is_whole = depth < SONDE_TRIED_FRAMES ? sonde_try_frames(callers, depth)
                                                        : sonde_chain_holds(callers, depth);
    return is_whole;
}

static const char *sonde_check_walk(uintptr_t caller_fp)
{
    uintptr_t callers[SONDE_TRIED_FRAMES], word;

    if (!sonde_try_frames(callers, 0))
        return "stack walk: sonde.c has no frame pointers. Build it with -fno-omit-frame-pointer";
    if (caller_fp - (uintptr_t)callers >= SONDE_LARGEST_FRAME ||
        !sonde_peek_word(caller_fp - SONDE_FRAME_OFFSET, false, &word))
        return "stack walk: the kernel has no frame pointers. Build all of it with "
               "-fno-omit-frame-pointer";
    return NULL;
}

/* A sample taken within the check has the check's caller in its stack, unless it was cut. */
static bool sonde_last_stack_holds(const struct sonde_writer *writer, uintptr_t address)
{
    const volatile struct sonde_last_part *part = &writer->parts[0];

    for (size_t i = 0; i < part->count; i++)
        if (part->frames[i].caller == address)
            return true;
    return part->ending == SONDE_WALK_CUT ||
           !(writer->stack_mask & ~writer->unwalked_mask & SONDE_MASK(SONDE_SAMPLE));
}
#endif

static bool sonde_is_within_wait(const struct sonde_writer *writer, uint64_t start)
{
    return sonde_wide_product(sonde_now() - start, writer->recording->options.rate_hz) <
           SONDE_PERIODS_TO_WAIT * sonde_core.machine->ticks_per_second;
}

static bool sonde_sample_arrives(const struct sonde_writer *writer)
{
    uintptr_t before = SONDE_LOAD(writer->ledger.counts[SONDE_SAMPLE], RELAXED);

    for (uint64_t start = sonde_now(); sonde_is_within_wait(writer, start);)
        if (SONDE_LOAD(writer->ledger.counts[SONDE_SAMPLE], RELAXED) != before)
            return true;
    return false;
}

/* This CPU's first writer in a recording that samples everything, or NULL. */
static const struct sonde_writer *sonde_sampling_writer(void)
{
    SONDE_EACH_WANTING(writer, sonde_core.cpus[sonde_this_cpu()].levels, SONDE_MASK(SONDE_SAMPLE)) {
        if (writer->recording->member_bit == SONDE_EVERYONE)
            return writer;
    }
    return NULL;
}

/* Which register it is, is known for these. */
#if defined(__x86_64__)
#define SONDE_READ_SP "mov %%rsp, %0"
#elif defined(__i386__)
#define SONDE_READ_SP "mov %%esp, %0"
#elif defined(__riscv)
#define SONDE_READ_SP "mv %0, sp"
#elif defined(__arm__) || defined(__aarch64__)
#define SONDE_READ_SP "mov %0, sp"
#endif

/* Waits a while in one short loop, so that a sample can only have struck here. Returns its sp. */
static SONDE_NOT_INLINED uintptr_t sonde_await_trial(void)
{
    uintptr_t sp = 0;
#ifdef SONDE_READ_SP
    __asm__ volatile(SONDE_READ_SP : "=r"(sp));
#endif
    sonde_core.trial.cpu = sonde_core.trial.wanted_cpu;
    for (unsigned i = 0; i < SONDE_TRIAL_ROUNDS && sonde_core.trial.cpu; i++)
        continue;
    sonde_core.trial.cpu = 0;
    return sp;
}

static const char *sonde_try_registers(const struct sonde_writer *writer)
{
    volatile struct sonde_trial *trial = &sonde_core.trial;
    uint64_t start = sonde_now();
    uintptr_t sp = 0;
    /* Only a copy of the stack and x86's search for a caller begin at sp. */
    bool needs_sp =
        !SONDE_WALK || !SONDE_HAS_LINK_REGISTER || writer->recording->options.stack_copy_size;

    trial->wanted_cpu = sonde_this_cpu() + 1;
    for (trial->has_struck = false; !trial->has_struck && sonde_is_within_wait(writer, start);)
        sp = sonde_await_trial();
    if (!trial->has_struck)
        return NULL;
    if (trial->is_user)
        return "exception frame: a sample of the kernel has is_user set";
    if (trial->pc - ((uintptr_t)sonde_await_trial & ~(uintptr_t)1) >= SONDE_TRIAL_CODE_SIZE)
        return "exception frame: its pc is not where the code was interrupted. Check the frame's "
               "layout against what the CPU and the entry code push";
    if (needs_sp && sp && trial->sp != sp)
        return "exception frame: its sp is not the interrupted code's. That begins above all that "
               "the CPU and the entry code have pushed";
    return NULL;
}

/* An interrupt of another kind may have been running when one sample struck. */
static const char *sonde_check_registers(const struct sonde_writer *writer)
{
    const char *complaint = sonde_try_registers(writer);

    for (int tries = 1; complaint && tries < SONDE_PERIODS_TO_WAIT; tries++)
        complaint = sonde_try_registers(writer);
    return complaint;
}

/* What the hooks have met with so far, on any CPU. */
static const char *sonde_check_hooks(const struct sonde_writer *writer)
{
    const struct sonde_ledger_chunk *refused = &writer->recording->refused;

    for (size_t type = 0; type < sizeof refused->counts / sizeof *refused->counts; type++)
        if (SONDE_LOAD(refused->counts[type], RELAXED))
            return "CPUs: events were refused. Some CPU's sonde_port_cpu() is not below the "
                   "machine's cpu_count, two CPUs share a number, or an NMI needs SONDE_LEVELS 2";
    if (sonde_core.trial.has_switched_late && !sonde_core.trial.has_switched_in_time)
        return "switches: sonde_port_task() gives the next task already. Call sonde_switch() "
               "before the current task changes";
    return NULL;
}

static const char *sonde_check_samples(const struct sonde_writer *writer, uintptr_t caller)
{
    for (int tries = 0; tries < SONDE_PERIODS_TO_WAIT; tries++) {
        if (!sonde_sample_arrives(writer))
            return "samples: none arrive. The timer must run, with interrupts on, and call "
                   "sonde_sample() at the machine's rate_hz";
#if SONDE_WALK
        if (!sonde_last_stack_holds(writer, caller))
            continue;
#endif
        return NULL;
    }
    (void)caller;
    return "samples: their stacks are wrong. Give sonde_sample() the pc, sp and fp of the "
           "interrupted code";
}

/* An NMI arrives either way, so then only the CPU can tell. Which flag says so is known for x86. */
#if defined(__x86_64__) || defined(__i386__)
#define SONDE_KNOWS_INTERRUPT_FLAG 1
#else
#define SONDE_KNOWS_INTERRUPT_FLAG 0
#endif

static bool sonde_interrupts_are_on(const struct sonde_writer *writer)
{
#if SONDE_KNOWS_INTERRUPT_FLAG
    const uintptr_t interrupt_flag = 1 << 9;
    uintptr_t flags;

    if (sonde_core.machine->sampling == SONDE_SAMPLING_NMI) {
        __asm__ volatile("pushf\n\tpop %0" : "=r"(flags) : : "memory");
        return flags & interrupt_flag;
    }
#endif
    return sonde_sample_arrives(writer);
}

static const char *sonde_check_masking(const struct sonde_writer *writer)
{
    bool were_on = sonde_interrupts_are_on(writer);
    uintptr_t outer = sonde_port_mask_interrupts();
    bool are_on_when_masked = sonde_interrupts_are_on(writer);
    sonde_port_restore_interrupts(sonde_port_mask_interrupts());
    bool are_on_too_soon = sonde_interrupts_are_on(writer);
    sonde_port_restore_interrupts(outer);

    if (are_on_when_masked)
        return "interrupts: sonde_port_mask_interrupts() does not mask them";
    if (are_on_too_soon)
        return "interrupts: sonde_port_restore_interrupts() turns them on though they were masked";
    if (sonde_interrupts_are_on(writer) != were_on)
        return "interrupts: sonde_port_restore_interrupts() does not turn them back on";
    return NULL;
}

/* Prints a line if there is one. True if there was none. */
static bool sonde_say(void (*put_char)(char), const char *line)
{
    if (!line)
        return true;
    for (const char *prefix = "sonde: "; *prefix; prefix++)
        put_char(*prefix);
    while (*line)
        put_char(*line++);
    put_char('\n');
    return false;
}

static bool sonde_check_interrupts(void (*put_char)(char), uintptr_t caller)
{
    const struct sonde_writer *writer = sonde_sampling_writer();

    if (!writer) {
        sonde_say(put_char, "samples and interrupts were not tried: nothing records samples");
        return true;
    }
    if (!sonde_say(put_char, sonde_check_registers(writer)) ||
        !sonde_say(put_char, sonde_check_samples(writer, caller)) ||
        !sonde_say(put_char, sonde_check_hooks(writer)))
        return false;
    if (SONDE_KNOWS_INTERRUPT_FLAG || sonde_core.machine->sampling != SONDE_SAMPLING_NMI)
        return sonde_say(put_char, sonde_check_masking(writer));
    sonde_say(put_char, "masking was not tried: samples from an NMI cannot show it");
    return true;
}

SONDE_NOT_INLINED bool sonde_self_check(void (*put_char)(char))
{
    if (!sonde_say(put_char, sonde_check_machine()))
        return false;
    bool has_clock = sonde_say(put_char, sonde_check_clock());
    bool has_stacks = sonde_say(put_char, sonde_check_peek());
#if SONDE_WALK
    has_stacks = has_stacks && sonde_say(put_char, sonde_check_walk(SONDE_CALLER_FP()));
#endif
    if (!has_clock || !has_stacks || !sonde_check_interrupts(put_char, SONDE_CALLER_PC() + 1))
        return false;
    sonde_say(put_char, "the port passes its self-check");
    return true;
}

#endif

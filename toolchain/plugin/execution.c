/* Runs before every block of guest code, so the usual case, a branch within a function, only adds
 * to two counters. Whatever may change the stack becomes a step. */
#include "plugin/plugin.h"

/* A CPU that does not run, or whose last block is gone. */
struct paused {
    struct exit exit;
    struct slots slots;
};

static struct block no_block;
static struct paused paused[TRACE_MAX_CPUS];

/* The CPU that runs. */
static struct {
    struct block *block;
    uint64_t expected; /* the progress when the block has run to its end */
    unsigned cpu;
    uint64_t last_access, last_repeat; /* moments */
    struct slots slots;
} now = {&no_block, .cpu = TRACE_MAX_CPUS};

/* Differs from each instruction that reaches memory to the next. */
static uint64_t moment(void)
{
    return *progress + trace->time;
}

static void note_access(uint64_t address, uintptr_t meaning)
{
    struct slots *slots = &now.slots;
    address += meaning >> 8;
    if (meaning & ACCESS_PUSHES_LINK && (!slots->pushed || meaning & ACCESS_LAST_COUNTS))
        slots->pushed = address;
    if (meaning & ACCESS_STORES_LINK && !slots->stored)
        slots->stored = address;
    if (meaning & ACCESS_LOADS_LINK)
        slots->loaded = address;
    if (meaning & ACCESS_RESTORES_CONTEXT)
        slots->restored = address;
    if (meaning & ACCESS_SAVES_CONTEXT) {
        slots->first_saved = slots->first_saved ? slots->first_saved : address;
        slots->last_saved = address;
    }
}

void on_single_access(unsigned cpu, uint32_t kind, uint64_t address, void *meaning)
{
    (void)cpu, (void)kind;
    note_access(address, (uintptr_t)meaning);
}

void on_access(unsigned cpu, uint32_t kind, uint64_t address, void *meaning)
{
    (void)cpu, (void)kind;
    if (now.last_access == moment())
        return;
    now.last_access = moment();
    note_access(address, (uintptr_t)meaning);
}

void on_repeated_access(unsigned cpu, uint32_t kind, uint64_t address, void *meaning)
{
    now.last_repeat = moment();
    on_access(cpu, kind, address, meaning);
}

/* The exit of the present block, which has not begun its last `missed` instructions. */
static RARE struct exit early_exit(uint32_t missed)
{
    const struct block *block = now.block;
    struct exit exit = {.next = block->address,
                        .bias = block->exit.bias,
                        .function = block->function,
                        .file = block->file,
                        .run = block->exit.run,
                        .is_thumb = block->exit.is_thumb,
                        .has_faulted = now.last_repeat != moment()};
    for (uint32_t i = 0; i < block->length - missed; i++) {
        exit.address = exit.next;
        exit.next += block->sizes[i];
    }
    if (missed == 1 && decoder == &x86_decoder && may_cross_page(exit.next))
        exit.has_faulted = false;
    return exit;
}

static uint32_t missed_instructions(void)
{
    return (uint32_t)SONDE_MIN(now.expected - *progress, now.block->length - 1);
}

const struct exit *last_exit(unsigned *cpu)
{
    static struct exit exit;
    *cpu = now.cpu;
    if (now.cpu == TRACE_MAX_CPUS)
        return NULL;
    if (now.block == &no_block)
        return &paused[now.cpu].exit;
    exit = missed_instructions() ? early_exit(missed_instructions()) : now.block->exit;
    return &exit;
}

static void take_back(uint64_t instructions)
{
    trace->time = SONDE_MAX(trace->time - instructions, trace->charged_time);
}

/* Takes back what the present block was counted for in advance but did not do. */
static const struct exit *end_block(void)
{
    struct exit *kept = &paused[now.cpu].exit;
    if (now.block == &no_block)
        return kept;
    now.slots.has_switched_stack |= now.block->switches_stack;
    if (*progress == now.expected)
        return &now.block->exit;
    uint32_t missed = missed_instructions();
    *kept = early_exit(missed);
    kept->run = shorten_run(kept->run, now.block->length - missed);
    take_back(missed);
    return kept;
}

static void submit(const struct exit *from, struct block *to)
{
    static const struct slots none;
    struct step step = {from, to, trace->time - trace->charged_time, trace->time,
                        to ? &now.slots : &none};
    trace->charged_time = trace->time;
    submit_step(now.cpu, &step);
    if (to)
        now.slots = none;
}

static RARE void pause_cpu(void)
{
    if (now.cpu == TRACE_MAX_CPUS)
        return;
    paused[now.cpu].exit = *end_block();
    paused[now.cpu].slots = now.slots;
    now.block = &no_block;
    submit(&paused[now.cpu].exit, NULL);
}

static inline void enter(struct block *block)
{
    now.block = block;
    now.expected = *progress + block->progress;
    trace->time += block->length;
    ++*block->runs;
}

/* A jump through a table stays in its function too, unless an interrupt came first. */
static bool stays_in_function(const struct exit *from, const struct block *to)
{
    if (from->function != to->function || from->flow > FLOW_JUMP)
        return false;
    return is_direct_successor(from, to->address) ||
           (from->flow == FLOW_JUMP && !from->is_direct &&
            (to->is_named || (to->file >= TRACE_KERNEL_FILE && !to->site->node)) &&
            !to->looks_like_vector && !to->site->entries && !now.slots.has_switched_stack);
}

static __attribute__((noinline, flatten)) void leave_block(unsigned cpu, struct block *to)
{
    if (cpu != now.cpu) {
        pause_cpu();
        now.cpu = trace->last_cpu = cpu;
        now.slots = paused[cpu].slots;
    }
    struct block *last = now.block;
    const struct exit *from = end_block();
    if (!trace->cpus[cpu].has_run) {
        submit(NULL, to);
    } else if (from->flow == FLOW_NEXT && from->address == to->address) {
        /* QEMU starts an instruction again, as when it has changed its own page. */
        shorten_run(from->run, trace->runs[from->run].length - 1);
        take_back(1);
    } else if (!stays_in_function(from, to)) {
        submit(from, to);
    } else if (from == &last->exit && !last->switches_stack) {
        last->successors[1] = last->successors[0];
        last->successors[0] = to;
    }
    enter(to);
}

void on_block(unsigned cpu, void *block)
{
    const struct block *last = now.block;
    bool is_known = (last->successors[0] == block) | (last->successors[1] == block);
    if (__builtin_expect(is_known && cpu == now.cpu && *progress == now.expected, 1))
        enter(block);
    else
        leave_block(cpu, block);
}

static void settle(void)
{
    pause_cpu();
    for (unsigned cpu = 0; cpu < TRACE_MAX_CPUS; cpu++)
        follow_held_steps(cpu);
}

void on_flush(void)
{
    settle();
    forget_blocks();
}

void on_end(void)
{
    if (trace->has_ended)
        return;
    settle();
    for (unsigned cpu = 0; cpu < TRACE_MAX_CPUS; cpu++)
        trace->cpus[cpu].own_address = paused[cpu].exit.address - paused[cpu].exit.bias;
    trace->has_ended = true;
}

/* flawed FLAW EXTRA [trace] >FILE: a recording of 100 rounds of work, and of EXTRA more that the
 * flaw hides. Each of those adds to every quantity that a verdict can be about. Its functions are
 * at 0x1000 (main), 0x2000 (work), 0x3000 (leaf) and 0x4000 (other). Without arguments, it lists
 * those quantities, and then the weights. */
#include "reader/forge.h"

#include "analysis/budgets.h"

#include <stdio.h>

enum {
    ROUNDS = 100,
    ROUND_NS = 2000000,
    SPAN = 1,
    LOCK = 0x100,
    GETPID = 39,
    SEGFAULT = 139
};

static const char *flaw;
static struct forge forge;
static struct forge_writer events = {&forge, .pid = 1, .tid = 1},
                           state = {&forge, .lane = SONDE_LANE_STATE, .pid = 1, .tid = 1};
static uint64_t now, blocks;
static bool is_trace;

static bool is(const char *name)
{
    return strcmp(flaw, name) == 0;
}

static void add(bool is_hidden, unsigned type, const uint64_t *fields, size_t count,
                const struct forge_part *stack)
{
    now += 1000;
    if (is("unrecorded") || is("unseen"))
        return;
    if (is_hidden && is("lost"))
        forge_drop(&events, now, type);
    else
        forge_add(&events, &(struct forge_record){now, type, fields, count, .kernel = stack});
}

static void switch_to(bool is_hidden, uint64_t tid, unsigned reason, const struct forge_part *stack)
{
    add(is_hidden, SONDE_CONTEXT_SWITCH, NUMBERS(1, tid, reason | SONDE_SWITCH_FOLLOWED), stack);
}

static void create_thread(uint64_t tid, const char *name)
{
    state.tid = tid;
    RECORD(&state, now, SONDE_THREAD_CREATE, NUMBERS(0, 1), .text = name);
    RECORD(&state, now, SONDE_RECORD_RUN_TIME, NUMBERS(1, 0, 0));
    state.tid = 1;
}

static void use_lock(bool is_hidden, unsigned step, uint64_t lock)
{
    add(is_hidden, SONDE_LOCK, NUMBERS(step, SONDE_MUTEX, lock), NULL);
}

/* Thread 1 waits for a lock that thread 2 holds. In a hidden round a thread of middling priority
 * comes between them, is slow to wake, and waits for a lock of its own. */
static void add_latencies(bool is_hidden, const struct forge_part *stack)
{
    uint64_t stranger = blocks;
    add(is_hidden, SONDE_INTERRUPT, NUMBERS(is_hidden), NULL);
    now += is_hidden ? 1000 : 0;
    add(is_hidden, SONDE_RECORD_INTERRUPT_EXIT, NUMBERS(is_hidden), NULL);
    add(is_hidden, SONDE_INTERRUPTS_OFF, NUMBERS(100 + is_hidden), stack);
    add(is_hidden, SONDE_PRIORITY, NUMBERS(SIGNED(3)), NULL);
    switch_to(is_hidden, 2, SONDE_BLOCKED, stack);
    add(is_hidden, SONDE_PRIORITY, NUMBERS(SIGNED(1)), NULL);
    use_lock(is_hidden, SONDE_LOCK_TAKEN, LOCK);
    add(is_hidden, SONDE_WAKEUP, NUMBERS(1, 1), stack);
    switch_to(is_hidden, 1, SONDE_PREEMPTED, stack);
    if (is_hidden) {
        create_thread(stranger, "stranger");
        add(true, SONDE_WAKEUP, NUMBERS(1, stranger), stack);
    }
    use_lock(is_hidden, SONDE_LOCK_WAIT, LOCK);
    if (is_hidden) {
        switch_to(true, stranger, SONDE_BLOCKED, stack);
        add(true, SONDE_PRIORITY, NUMBERS(SIGNED(2)), NULL);
        use_lock(true, SONDE_LOCK_TAKEN, LOCK + stranger);
        use_lock(true, SONDE_LOCK_WAIT, LOCK + stranger);
    }
    switch_to(is_hidden, 2, SONDE_BLOCKED, stack);
    use_lock(is_hidden, SONDE_LOCK_RELEASED, LOCK);
    add(is_hidden, SONDE_WAKEUP, NUMBERS(1, 1), stack);
    switch_to(is_hidden, 1, SONDE_BLOCKED, stack);
    use_lock(is_hidden, SONDE_LOCK_TAKEN, LOCK);
    use_lock(is_hidden, SONDE_LOCK_RELEASED, LOCK);
}

static void add_counts(bool is_hidden, const struct forge_part *stack)
{
    const uint64_t cost = ROUND_NS + is_hidden;
    now += ROUND_NS;
    add(is_hidden, SONDE_COUNTED_STACK, NUMBERS(cost, 1, 0), stack);
    add(is_hidden, SONDE_COUNTED_INSTRUCTION, NUMBERS(cost), stack);
    if (stack)
        add(is_hidden, SONDE_CALL_COSTS, NUMBERS(0, 1, cost, cost, cost, cost, 0, 0, 0, 0), stack);
}

static void add_round(bool is_hidden)
{
    struct forge_part whole = *PART(0x3010, 0x1010, 0x2010), inner = *LEAF(0x3010);
    const struct forge_part *stack = &whole;
    inner.end = is("cut-stacks") ? SONDE_WALK_CUT : SONDE_WALK_BAD_POINTER;
    struct forge_part unnamed = *PART(0x9010, 0x1010, 0x9020);
    if (is_hidden)
        stack = is("broken-stacks") || is("cut-stacks") ? &inner
                : is("unnamed-stacks")                  ? &unnamed
                : is("no-stacks")                       ? NULL
                                                        : &whole;
    if (is_trace) {
        add_counts(is_hidden, stack);
        return;
    }
    uint64_t start = now;
    add(is_hidden, SONDE_SIGNPOST, NUMBERS(SPAN, 0, SONDE_SPAN_BEGIN, now, 0), stack);
    add(is_hidden, SONDE_SAMPLE, NULL, 0, stack);
    add(is_hidden, SONDE_MALLOC, NUMBERS(++blocks << 12, 100), stack);
    add(is_hidden, SONDE_KMALLOC, NUMBERS(++blocks << 12, 100), stack);
    add(is_hidden, SONDE_PAGE_FAULT, NUMBERS(blocks << 12, 0), stack);
    add(is_hidden, SONDE_SYSCALL, NUMBERS(GETPID), stack);
    add_latencies(is_hidden, stack);
    add(is_hidden, SONDE_RECORD_SYSCALL_EXIT, NUMBERS(0), NULL);
    now += is_hidden ? ROUND_NS / 2 : 0;
    add(is_hidden, SONDE_SIGNPOST, NUMBERS(SPAN, 0, SONDE_SPAN_END, now, 0), stack);
    now = start + ROUND_NS - 1000;
    if (is_hidden)
        now += 1000;
    else
        add(false, SONDE_SAMPLE, NULL, 0, PART(0x4010, 0x1010));
}

static void describe(uint64_t stop)
{
    const uint64_t fields[SONDE_DESCRIPTION_FIELDS] = {
        [SONDE_DESCRIBE_FLAGS] = SONDE_IS_SYSTEM_WIDE | (is("unseen") ? 0 : SONDE_IS_LINUX_ABI),
        [SONDE_DESCRIBE_MASK] = is("unrecorded") ? SONDE_MASK_STATE : SONDE_MASK_LISTED,
        [SONDE_DESCRIBE_MODE] = is("overwritten") ? SONDE_RING : SONDE_FILL,
        [SONDE_DESCRIBE_RATE_HZ] = 1000,
        [SONDE_DESCRIBE_DEPTH] = 128,
        [SONDE_DESCRIBE_STOP_TIME] = stop,
    };
    struct sonde_buffer payload = {0};
    forge_head(&payload, SONDE_RECORD_DESCRIPTION, 0, fields, SONDE_COUNT(fields));
    struct sonde_chunk_header header = forge.common;
    header.kind = SONDE_CHUNK_DESCRIPTION;
    header.sequence = stop != 0;
    forge_chunk(&forge, header, &payload);
}

static void finish(void)
{
    if (is("lost-run-time"))
        forge_drop(&state, now, SONDE_RECORD_RUN_TIME);
    else if (!is("never-stopped"))
        RECORD(&state, now, SONDE_RECORD_RUN_TIME, NUMBERS(0, now, 0));
    if (is("crashed") || is("failed"))
        RECORD(&state, now, SONDE_PROCESS_EXIT, NUMBERS(is("failed") ? 1 : SEGFAULT));
    if (is("timed-out"))
        RECORD(&state, now, SONDE_RECORD_ENDING, NUMBERS(SONDE_ENDING_TIMEOUT, 124));
    if (is("panicked"))
        RECORD(&state, now, SONDE_RECORD_ENDING, NUMBERS(SONDE_ENDING_PANIC, 125));
    /* What is taken from memory has its ledgers first. */
    forge_seal(&state);
    struct sonde_buffer records = {0};
    if (is("never-stopped")) {
        records = forge.file;
        forge.file = (struct sonde_buffer){0};
    }
    forge_finish(&events);
    forge_finish(&state);
    if (is("never-stopped"))
        sonde_buffer_append(&forge.file, records.items, records.count);
    else
        describe(now);
    sonde_buffer_free(&records);
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        for (const struct sonde_quantity *quantity = sonde_quantities; quantity->word; quantity++)
            printf("quantity %s\n", quantity->word);
        for (size_t i = 0; i < SONDE_WEIGHT_COUNT; i++)
            printf("weight %s\n", sonde_weights[i].name);
        return 0;
    }
    is_trace = argc > 3;
    flaw = argv[1];
    forge = forge_new(8, 1000000000);
    describe(0);
    RECORD(&state, 0, SONDE_PROCESS_CREATE, NUMBERS(0, 0), .text = "/app");
    RECORD(&state, 0, SONDE_RECORD_STRING, NUMBERS(SPAN), .text = "round");
    RECORD(&state, 0, SONDE_RECORD_RUN_TIME, NUMBERS(1, 0, 0));
    for (int i = 0; i < ROUNDS; i++)
        add_round(false);
    RECORD(&state, now, SONDE_RECORD_RUN_TIME, NUMBERS(0, now, 0));
    state.tid = 2;
    RECORD(&state, now, SONDE_RECORD_RUN_TIME, NUMBERS(1, 0, 0));
    state.tid = 1;
    forge_seal(&state);
    forge_seal(&events);

    /* A run that ends early never comes to the extra rounds. */
    size_t whole_size = forge.file.count;
    bool ends_early = is("crashed") || is("failed") || is("timed-out") || is("panicked");
    for (long i = ends_early ? 0 : strtol(argv[2], NULL, 10); i > 0; i--)
        add_round(true);
    (is("overwritten") ? forge_overwrite : forge_seal)(&events);
    if (is("damaged"))
        forge.file.items[forge.file.count - 1] ^= 1;
    finish();
    size_t size = is("cut-short") ? whole_size + 10 : forge.file.count;
    return fwrite(forge.file.items, 1, size, stdout) != size;
}

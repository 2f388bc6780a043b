/* Seeded random events go in, under random options; what is read back must be those events. */
#include "../check.h"
#include "capture.h"
#include "fake_kernel.h"

#define EVENTS 1500
#define MOST_FRAMES 40
#define SEEDS 60

struct model_stack {
    uintptr_t frames[MOST_FRAMES];
    size_t count;
};

static struct model_event {
    unsigned type, cpu;
    uint32_t pid;
    uint64_t earliest, latest;
    uintptr_t value;
    struct model_stack kernel, user;
} events[EVENTS];

static const unsigned types[] = {SONDE_SAMPLE, SONDE_SAMPLE, SONDE_PAGE_FAULT, SONDE_SYSCALL,
                                 SONDE_FREE};

/* Any size of number, small ones as often as large. */
static uintptr_t random_value(uint64_t *seed)
{
    return check_random(seed) >> check_random(seed) % 64;
}

/* Mostly as a program moves: the same stack, another pc, or a few frames popped and pushed. */
static void change_stack(struct model_stack *stack, uintptr_t code, uint64_t *seed)
{
    size_t popped = check_random(seed) % 3 ? check_random(seed) % 2 : check_random(seed) % 12;
    size_t pushed = check_random(seed) % 2 ? popped : check_random(seed) % 12;
    size_t kept = stack->count - (popped < stack->count ? popped : stack->count);

    pushed = kept + pushed > MOST_FRAMES ? MOST_FRAMES - kept : pushed + !(kept + pushed);
    memmove(stack->frames + pushed, stack->frames + stack->count - kept, kept * sizeof(uintptr_t));
    stack->count = kept + pushed;
    for (size_t i = 0; i < pushed; i++)
        stack->frames[i] = check_random(seed) % 8 ? code + check_random(seed) % 4 * 300
                                                  : (random_value(seed) >> 1) + 1;
}

static void make_event(struct model_event *event, const struct model_event *last, uint64_t *seed)
{
    static struct model_stack kernel;
    kernel.count = last ? kernel.count : 0;
    event->type = types[check_random(seed) % (sizeof types / sizeof *types)];
    event->cpu = check_random(seed) % fake.machine.cpu_count;
    event->pid = 1 + event->cpu * 2 + (check_random(seed) % 8 == 0);
    event->value = random_value(seed);
    event->user = last ? last->user : (struct model_stack){0};
    change_stack(&event->user, FAKE_USER_CODE, seed);
    event->kernel.count = 0;
    if (event->type == SONDE_SAMPLE && check_random(seed) % 2) {
        change_stack(&kernel, FAKE_KERNEL_CODE, seed);
        event->kernel = kernel;
    }
}

static void emit(struct model_event *event, uint64_t *seed)
{
    fake_cpu_number = event->cpu;
    fake_run(event->pid);
    fake.clock += random_value(seed) >> 30;
    FAKE_CPU->user = fake_stack(true, event->user.frames, event->user.count, 0);
    struct sonde_registers top = FAKE_CPU->user;
    if (event->kernel.count)
        top = fake_stack(false, event->kernel.frames, event->kernel.count, 3);

    event->earliest = fake.clock;
    if (event->type == SONDE_SAMPLE)
        sonde_sample(&top);
    else if (event->type == SONDE_PAGE_FAULT)
        fake_fault(event->value);
    else if (event->type == SONDE_SYSCALL)
        sonde_syscall_enter(event->value);
    else
        fake_call(SONDE_CALL_EVENT, SONDE_MASK(SONDE_FREE), event->value, 0);
    event->latest = fake.clock;
    if (event->type == SONDE_SYSCALL)
        sonde_syscall_exit((intptr_t)~event->value);
}

static size_t check_part(const struct sonde_raw_part *part, const struct model_stack *expected,
                         size_t room)
{
    uintptr_t frames[SONDE_MAX_DEPTH + 1];
    size_t count = frames_of(part, frames);

    CHECK_EQUAL(count, expected->count < room ? expected->count : room);
    CHECK(!memcmp(frames, expected->frames, count * sizeof *frames));
    if (count)
        CHECK_EQUAL(part->end, count < expected->count ? SONDE_WALK_CUT : 0);
    return count;
}

static void check_event(const struct sonde_record *record, const struct model_event *event,
                        size_t depth)
{
    CHECK_EQUAL(record->type, event->type);
    CHECK_EQUAL(record->cpu, event->cpu);
    CHECK_EQUAL(record->pid, event->pid);
    CHECK_EQUAL(record->tid, event->pid);
    if (event->type != SONDE_SAMPLE)
        CHECK_EQUAL(sonde_field(record, 0), event->value);
    if (event->type == SONDE_SYSCALL && sonde_has_field(record, SONDE_AT_RESULT))
        CHECK_EQUAL(record->fields[SONDE_AT_RESULT], ~event->value);
    depth -= check_part(record->parts[SONDE_KERNEL_PART], &event->kernel, depth - (depth > 1));
    check_part(record->parts[SONDE_USER_PART], &event->user, depth);
}

/* Returns how many were lost. */
static uint64_t check_against_model(struct sonde_source *source)
{
    uint64_t happened[SONDE_COUNTED_TYPES] = {0}, seen[SONDE_COUNTED_TYPES] = {0}, lost = 0;
    size_t depth = sonde_field(&source->summary, SONDE_DESCRIBE_DEPTH), next = 0;
    uint32_t mask = 0;

    for (size_t i = 0; i < EVENTS; i++) {
        happened[events[i].type]++;
        mask |= SONDE_MASK(events[i].type);
    }
    source->rewind(source, mask);
    for (const struct sonde_record *record; (record = source->next(source)); next++) {
        while (next < EVENTS && events[next].latest < record->time_ns)
            next++;
        CHECK(next < EVENTS && record->time_ns > events[next].earliest);
        check_event(record, &events[next], depth);
        seen[record->type]++;
    }
    for (unsigned type = 0; type < SONDE_RECORD_LOST; type++) {
        if (mask & SONDE_MASK(type)) {
            CHECK_EQUAL(source->events[type], seen[type]);
            CHECK_EQUAL(seen[type] + source->lost[type], happened[type]);
            lost += source->lost[type];
        }
    }
    return lost;
}

static uint64_t round_trip(uint64_t seed, enum sonde_mode mode, uint64_t buffer_size,
                           unsigned drain_one_in)
{
    static struct capture capture;
    static const uint32_t depths[] = {0, 1, 2, 7, 30, 1024};

    capture_free(&capture);
    fake_boot(1 + seed % SONDE_MAX_CPUS);
    for (uint32_t pid = 2; pid <= 2 * SONDE_MAX_CPUS; pid++)
        fake_fork(1, pid);
    CHECK_EQUAL(
        fake_start(-1, (struct sonde_options){.event_mask = ~SONDE_MASK(SONDE_CONTEXT_SWITCH),
                                              .mode = mode,
                                              .buffer_size = buffer_size,
                                              .depth = depths[seed / 4 % 6]}),
        0);
    struct sonde_recording *recording = fake_recording(-1);
    for (size_t i = 0; i < EVENTS; i++) {
        make_event(&events[i], i ? &events[i - 1] : NULL, &seed);
        emit(&events[i], &seed);
        if (drain_one_in && check_random(&seed) % drain_one_in == 0)
            sonde_drain(recording, check_random(&seed) % 2, capture_chunk, &capture);
    }
    if (!drain_one_in)
        return check_against_model(snapshot_of(recording));
    sonde_stop(recording);
    CHECK_EQUAL(sonde_drain(recording, false, capture_chunk, &capture), SONDE_ALL_READ);
    return check_against_model(capture_read(&capture));
}

TEST(a_roomy_buffer_gives_back_every_event)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++)
        CHECK_EQUAL(round_trip(seed, seed % 2 ? SONDE_FILL : SONDE_RING, 1 << 20, 0), 0);
}

TEST(a_full_buffer_counts_what_it_dropped)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++)
        CHECK(round_trip(seed, SONDE_FILL, SONDE_MIN_BUFFER_SIZE, 0) > 0);
}

TEST(a_ring_counts_what_it_overwrote)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++)
        CHECK(round_trip(seed, SONDE_RING, SONDE_MIN_BUFFER_SIZE, 0) > 0);
}

TEST(a_stream_that_is_drained_often_loses_nothing)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++)
        CHECK_EQUAL(round_trip(seed, SONDE_STREAM, 512 << 10, 20), 0);
}

TEST(a_reader_that_falls_behind_learns_what_it_missed)
{
    uint64_t lost = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++)
        lost += round_trip(seed, seed % 2 ? SONDE_STREAM : SONDE_RING, SONDE_MIN_BUFFER_SIZE, 500);
    CHECK(lost > 0);
}

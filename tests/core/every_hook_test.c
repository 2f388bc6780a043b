/* Every hook counts its event once, whatever becomes of it. */
#include "../check.h"
#include "capture.h"
#include "fake_kernel.h"
#include "losing.h"

#define ROUNDS 300

static const unsigned types[] = {SONDE_KMALLOC,   SONDE_KFREE,         SONDE_SYSCALL,
                                 SONDE_MALLOC,    SONDE_FILESYSTEM,    SONDE_WAKEUP,
                                 SONDE_INTERRUPT, SONDE_INTERRUPTS_OFF};

#define WITH_NEW_STACK(call) (change_stack(), (void)(call))

static void call_every_hook(void)
{
    WITH_NEW_STACK(sonde_kmalloc(&fake, 8));
    WITH_NEW_STACK(sonde_kfree(&fake, 8));
    WITH_NEW_STACK(sonde_signpost(SONDE_SPAN_BEGIN, 0, 1));
    WITH_NEW_STACK(fake_call(SONDE_CALL_EVENT, SONDE_MASK(SONDE_SIGNPOST), 0, 1));
    WITH_NEW_STACK(sonde_syscall_enter(1));
    WITH_NEW_STACK(sonde_syscall_exit(0));
    WITH_NEW_STACK(fake_call(SONDE_CALL_EVENT, SONDE_MASK(SONDE_MALLOC), 8, 16));
    WITH_NEW_STACK(sonde_record_filesystem(&(struct sonde_file_call){.path = "a"}));
    WITH_NEW_STACK(sonde_wakeup(&fake.processes[1].task));
    WITH_NEW_STACK(sonde_interrupt_enter(1, "timer"));
    WITH_NEW_STACK(sonde_interrupt_exit(1));
    sonde_interrupts_off();
    WITH_NEW_STACK(sonde_interrupts_on());
    sonde_task_priority(FAKE_CPU->task, 1);
    WITH_NEW_STACK(sonde_lock_taken(SONDE_MUTEX, &fake, "lock"));
    WITH_NEW_STACK(sonde_lock_released(SONDE_MUTEX, &fake));
    WITH_NEW_STACK(sonde_record_user_fault(1, SONDE_ACCESS_READ));
    WITH_NEW_STACK(fake_fault(1));
    WITH_NEW_STACK(sonde_switch(FAKE_CPU->task, SONDE_PREEMPTED));
    WITH_NEW_STACK(sonde_switch_from(FAKE_CPU->task, SONDE_PREEMPTED, &FAKE_CPU->user));
}

static struct sonde_source *check_counts(uint64_t each)
{
    struct sonde_source *source = snapshot_of(fake_recording(1));
    for (size_t i = 0; i < sizeof types / sizeof *types; i++)
        CHECK_EQUAL(source->events[types[i]] + source->lost[types[i]], each);
    /* A ring may also have stated the priority again. */
    CHECK(source->events[SONDE_PRIORITY] + source->lost[SONDE_PRIORITY] >= each);
    CHECK_EQUAL(source->events[SONDE_SIGNPOST] + source->lost[SONDE_SIGNPOST], 2 * each);
    CHECK_EQUAL(source->events[SONDE_LOCK] + source->lost[SONDE_LOCK], 2 * each);
    CHECK_EQUAL(source->events[SONDE_CONTEXT_SWITCH] + source->lost[SONDE_CONTEXT_SWITCH],
                2 * each);
    return source;
}

/* One other recording wants none of the types, and one is of another process. */
static void start(struct sonde_options options)
{
    fake_boot(1);
    fake_fork(1, 2);
    CHECK_EQUAL(fake_enable(2, SONDE_MASK_ALL), 0);
    CHECK_EQUAL(fake_enable(-1, 0), 0);
    options.event_mask = SONDE_MASK_ALL;
    options.buffer_size = SONDE_MIN_BUFFER_SIZE;
    CHECK_EQUAL(fake_start(1, options), 0);
}

TEST(an_event_is_kept_or_counted_as_lost_in_any_mode_and_with_any_stack)
{
    for (uint32_t run = 0; run < 6; run++) {
        start((struct sonde_options){.mode = run % 2 ? SONDE_RING : SONDE_FILL,
                                     .caller_only_mask = run / 2 == 1 ? SONDE_MASK_ALL : 0,
                                     .flags = run / 2 == 2 ? SONDE_NO_STACKS : 0});
        for (unsigned round = 0; round < ROUNDS; round++)
            call_every_hook();
        CHECK(check_counts(ROUNDS)->lost[SONDE_KMALLOC] > 0);
        CHECK_EQUAL(count_of(2, SONDE_KMALLOC) + count_of(-1, SONDE_KMALLOC), 0);
    }
}

TEST(an_event_that_finds_no_free_level_is_counted_as_lost)
{
    start((struct sonde_options){0});
    with_no_free_level(call_every_hook);
    CHECK_EQUAL(check_counts(1)->lost[SONDE_KMALLOC], 1);
}

TEST(an_event_on_a_cpu_that_the_core_has_no_room_for_is_counted_as_lost)
{
    start((struct sonde_options){0});
    fake_cpu_number = SONDE_MAX_CPUS;
    FAKE_CPU->task = &fake.processes[1].task;
    call_every_hook();
    fake_cpu_number = 0;
    CHECK_EQUAL(check_counts(1)->lost[SONDE_KMALLOC], 1);
}

TEST(an_event_after_a_long_silence_keeps_its_time)
{
    const uint64_t silence = (uint64_t)1 << 40;
    start((struct sonde_options){0});
    const struct sonde_file_call call = {.start = sonde_now(), .offset = silence, .path = "a"};
    fake.clock += silence;
    sonde_record_filesystem(&call);
    const struct sonde_record *record = next_of(snapshot_of(fake_recording(1)), SONDE_FILESYSTEM);
    CHECK(record && record->time_ns - call.start - silence < 100);
}

TEST(a_switch_with_registers_is_only_in_the_recording_of_the_task_that_leaves)
{
    start((struct sonde_options){0});
    for (unsigned turn = 0; turn < 3; turn++) {
        struct sonde_task *next = &fake.processes[turn % 2 ? 1 : 2].task;
        WITH_NEW_STACK(sonde_switch_from(next, SONDE_BLOCKED, &FAKE_CPU->user));
        FAKE_CPU->task = next;
    }
    CHECK_EQUAL(count_of(1, SONDE_CONTEXT_SWITCH), 2);
    CHECK_EQUAL(count_of(2, SONDE_CONTEXT_SWITCH), 1);
    CHECK_EQUAL(count_of(-1, SONDE_CONTEXT_SWITCH), 0);
}

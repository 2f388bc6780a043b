/*
 * Comparing with the last stack must give what a plain walk gives. Seeded random changes are made
 * to a stack in memory, one word at a time, and after each an event's stack is compared with such a
 * walk.
 */
#include "../check.h"
#include "capture.h"
#include "fake_kernel.h"
#include "recorder/internal.h"

#define EVENTS 1200
#define MOST_FRAMES 34
#define WORD sizeof(uintptr_t)

struct expected_part {
    uintptr_t frames[MOST_FRAMES + 8], hints[SONDE_HINT_SLOTS];
    size_t count;
    unsigned hint_mask;
    bool is_cut, is_bad;
};

static struct expected {
    unsigned type;
    struct expected_part kernel, user;
} events[EVENTS];

static uint64_t seed;

static uintptr_t below(uintptr_t limit)
{
    return check_random(&seed) % limit;
}

static bool is_on_stack(uintptr_t address, bool is_user)
{
    uintptr_t offset = address - (is_user ? FAKE_USER_STACK : FAKE_KERNEL_STACK);
    return address % WORD == 0 && offset <= sizeof FAKE_CPU->user_stack - 2 * WORD;
}

static void walk_plainly(const struct sonde_registers *top, size_t room, struct expected_part *part)
{
    uintptr_t fp = top->fp, code = top->is_user ? FAKE_USER_CODE : FAKE_KERNEL_CODE;
    size_t hints = 0;

    *part = (struct expected_part){.frames = {top->pc}, .count = 1};
    for (size_t slot = 0; top->sp && slot < SONDE_HINT_SLOTS && top->sp + slot * WORD != fp;
         slot++) {
        if (fake_word(top->sp)[slot] - code < FAKE_CODE_SIZE) {
            part->hints[hints++] = fake_word(top->sp)[slot];
            part->hint_mask |= 1u << slot;
        }
    }
    for (uintptr_t last = 0; fp > last && is_on_stack(fp, top->is_user);
         last = fp, fp = *fake_word(fp)) {
        if ((part->is_cut = part->count == room))
            return;
        part->frames[part->count++] = fake_word(fp)[1];
    }
    part->is_bad = fp != 0 && (top->is_user || fp != 3);
}

/* Frames of several sizes, laid anywhere, so that chains cross pages and records straddle them. */
static void build_stack(struct sonde_registers *top, size_t count)
{
    uintptr_t code = top->is_user ? FAKE_USER_CODE : FAKE_KERNEL_CODE;
    uintptr_t at = (top->is_user ? FAKE_USER_STACK : FAKE_KERNEL_STACK) + 4 * (uintptr_t)FAKE_PAGE +
                   (below(2) ? below(64) * WORD : 3000);
    uintptr_t fp = top->is_user ? below(2) * 8 : below(4) ? 3 : below(2) * 8;

    while (count--) {
        at -= (2 + below(3)) * WORD;
        fake_word(at)[0] = fp;
        fake_word(at)[1] = code + below(3) * 100;
        fp = at;
    }
    top->fp = fp;
    top->sp = is_on_stack(fp, top->is_user) ? fp - below(2) * below(8) * WORD : at - 8 * WORD;
    top->pc = code + below(1000);
}

static void change_stack(struct sonde_registers *top, size_t most_frames)
{
    uintptr_t code = top->is_user ? FAKE_USER_CODE : FAKE_KERNEL_CODE, fp = top->fp;

    for (size_t up = below(most_frames);
         up && is_on_stack(fp, top->is_user) && is_on_stack(*fake_word(fp), top->is_user); up--)
        fp = *fake_word(fp);
    switch (is_on_stack(fp, top->is_user) ? below(12) : 0) {
    case 0:
        build_stack(top, below(most_frames));
        break;
    case 1:
        fake_word(fp)[1] ^= 1 << below(8);
        break;
    case 2: /* a frame is left out, or the chain ends */
        *fake_word(fp) = is_on_stack(*fake_word(fp), top->is_user) ? *fake_word(*fake_word(fp)) : 0;
        break;
    case 3:
        top->pc = code + below(1000);
        break;
    case 4: /* a pc has one layout of its frame, so the slots change with it */
        top->pc++;
        if (top->sp != top->fp)
            fake_word(top->sp)[below((top->fp - top->sp) / WORD)] = below(2) * code + below(9);
        break;
    case 5:
        top->pc++;
        top->sp = top->fp - below(8) * WORD;
        break;
    default:
        break;
    }
}

static void cause_event(struct expected *event, struct sonde_registers *kernel, size_t depth)
{
    struct sonde_registers *user = &FAKE_CPU->user, hook;
    unsigned kind = below(8);
    bool is_in_kernel = kind >= 4;

    /* The user stack changes only between entries to the kernel. */
    if (!is_in_kernel || below(2)) {
        change_stack(user, MOST_FRAMES);
        fake_entries += kind != 4; /* a sample can come before the port has counted */
    }
    if (is_in_kernel && below(4) == 0)
        change_stack(kernel, 6);
    hook = *kernel;
    hook.sp = kind == 4 ? kernel->sp : 0;
    event->kernel.count = event->user.count = 0;
    if (is_in_kernel)
        walk_plainly(&hook, depth - (depth > 1), &event->kernel);
    if (depth > event->kernel.count)
        walk_plainly(user, depth - event->kernel.count, &event->user);

    fake.clock += 2000000;
    event->type = kind < 2 || kind == 4 ? SONDE_SAMPLE
                  : kind == 2           ? SONDE_SYSCALL
                                        : SONDE_PAGE_FAULT;
    uint64_t next = 0;
    if (kind == 0)
        sonde_sample_user_due(user->pc, user->sp, user->fp, 0, &next);
    if (next)
        return;
    if (event->type == SONDE_SAMPLE)
        sonde_sample_due(is_in_kernel ? &hook : user);
    else if (kind == 2)
        sonde_syscall_enter(1);
    else if (kind == 3)
        sonde_record_user_fault(1, SONDE_ACCESS_READ);
    else
        sonde_record_page_fault(&hook, 1, SONDE_ACCESS_READ);
    fake_entries += kind == 4;
}

static void check_part(const struct sonde_raw_part *part, const struct expected_part *expected)
{
    uintptr_t frames[SONDE_MAX_DEPTH + 1];

    CHECK_EQUAL(frames_of(part, frames), expected->count);
    if (!part)
        return;
    CHECK(!memcmp(frames, expected->frames, expected->count * WORD));
    CHECK_EQUAL(part->end,
                expected->is_cut ? SONDE_WALK_CUT : expected->is_bad * SONDE_WALK_BAD_POINTER);
    CHECK_EQUAL(part->hint_mask, expected->hint_mask);
    CHECK(!memcmp(part->hints, expected->hints, __builtin_popcount(part->hint_mask) * WORD));
}

TEST(every_hook_gives_the_stack_of_a_plain_walk)
{
    static const uint32_t depths[] = {128, 128, 128, 30, 12, 5, 2, 1};
    const uint32_t mask =
        SONDE_MASK(SONDE_SAMPLE) | SONDE_MASK(SONDE_SYSCALL) | SONDE_MASK(SONDE_PAGE_FAULT);

    for (uint64_t run = 0; run < 64; run++) {
        struct sonde_registers kernel = {0};
        size_t depth = depths[run % 8];

        seed = run;
        fake_boot(1);
        fake_entries = 1;
        CHECK_EQUAL(fake_start(1, (struct sonde_options){.event_mask = mask,
                                                         .depth = depth,
                                                         .buffer_size = 256 << 10}),
                    0);
        build_stack(&kernel, 3);
        build_stack(&FAKE_CPU->user, 20);
        for (size_t i = 0; i < EVENTS; i++)
            cause_event(&events[i], &kernel, depth);

        struct sonde_source *source = snapshot_of(fake_recording(1));
        source->rewind(source, mask);
        for (size_t i = 0; i < EVENTS; i++) {
            const struct sonde_record *record = source->next(source);
            CHECK(record && record->type == events[i].type);
            check_part(record->parts[SONDE_KERNEL_PART], &events[i].kernel);
            check_part(record->parts[SONDE_USER_PART], &events[i].user);
        }
    }
}

TEST(hooks_do_without_stacks_and_without_a_user)
{
    for (uint32_t flags = 0; flags <= SONDE_NO_STACKS; flags++) {
        fake_boot(1);
        CHECK_EQUAL(
            fake_start(1, (struct sonde_options){.event_mask = SONDE_MASK_ALL, .flags = flags}), 0);
        FAKE_CPU->user.pc = 0;
        for (uintptr_t i = 0; i < 3; i++) {
            sonde_record_user_fault(i, SONDE_ACCESS_EXECUTE);
            sonde_kfree(&fake, i);
            CHECK(sonde_sample_due(&FAKE_CPU->user) > 0);
        }
        struct sonde_source *source = snapshot_of(fake_recording(1));
        for (uintptr_t i = 0; i < 3; i++) {
            const struct sonde_record *record = next_of(source, SONDE_PAGE_FAULT);
            CHECK(record->fields[SONDE_AT_FAULT_ADDRESS] == i && !record->parts[SONDE_USER_PART]);
            CHECK_EQUAL(record->fields[SONDE_AT_FAULT_ACCESS], SONDE_ACCESS_EXECUTE);
            record = next_of(source, SONDE_KFREE);
            CHECK(record->fields[SONDE_AT_POINTER] == (uintptr_t)&fake &&
                  record->fields[SONDE_AT_SIZE] == i);
            CHECK_EQUAL(!record->parts[SONDE_KERNEL_PART], flags);
        }
    }
}

TEST(a_process_that_has_left_a_recording_writes_no_more_to_it)
{
    fake_boot(2);
    fake_become(2, USER);
    CHECK_EQUAL(fake_start(2, (struct sonde_options){.event_mask = SONDE_MASK(SONDE_PAGE_FAULT)}),
                0);
    fake_fork(2, 3);
    fake_cpu_number = 1;
    fake_run(3);
    fake_fault(1);
    fake_cpu_number = 0;
    fake_exec(3, "/bin/su", true);
    fake_cpu_number = 1;
    fake_fault(2);
    CHECK_EQUAL(count_of(2, SONDE_PAGE_FAULT), 1);
}

TEST(a_thread_that_was_switched_in_does_not_lend_its_name)
{
    const uint32_t mask = SONDE_MASK(SONDE_PAGE_FAULT) | SONDE_MASK(SONDE_CONTEXT_SWITCH);
    uint64_t random = 5;

    for (int overlapped = 0; overlapped < 2; overlapped++) {
        fake_boot(1);
        fake_fork(1, 2);
        CHECK_EQUAL(fake_start(2, (struct sonde_options){.event_mask = mask}), 0);
        CHECK_EQUAL(overlapped && fake_start(-1, (struct sonde_options){.event_mask = SONDE_MASK(
                                                                            SONDE_CONTEXT_SWITCH)}),
                    0);
        fake_fork(2, 3);
        size_t faults = 0;
        for (int i = 0; i < 300; i++) {
            uint32_t pid = check_random(&random) % 4;
            /* As an NMI does between the hook and the switch itself. */
            uint32_t leaving = FAKE_CPU->task->process->pid;
            if (pid == leaving)
                continue;
            sonde_switch(pid ? &fake.processes[pid].task : &fake.idle, SONDE_PREEMPTED);
            fake_fault(leaving);
            FAKE_CPU->task = pid ? &fake.processes[pid].task : &fake.idle;
            fake_fault(pid);
            faults += (leaving >= 2) + (pid >= 2);
        }
        struct sonde_source *source = snapshot_of(fake_recording(2));
        CHECK_EQUAL(source->events[SONDE_PAGE_FAULT], faults);
        for (const struct sonde_record *record; (record = next_of(source, SONDE_PAGE_FAULT));)
            CHECK_EQUAL(record->pid, record->fields[SONDE_AT_FAULT_ADDRESS]);
    }
}

static void take_the_limit(void)
{
    fake_recording(1)->cpus[0]->writers[0].limit = 0;
}

TEST(a_flush_that_begins_within_a_record_lets_it_finish)
{
    uintptr_t frames[SONDE_MAX_DEPTH];

    fake_boot(1);
    CHECK_EQUAL(fake_start(1, (struct sonde_options){.event_mask = SONDE_MASK(SONDE_PAGE_FAULT)}),
                0);
    fake_fault(0);
    FAKE_CPU->user = fake_stack(true, (const uintptr_t[]){1, 2, 3}, 3, 0);
    FAKE_CPU->on_peek = take_the_limit;
    fake_fault(1);

    struct sonde_source *source = snapshot_of(fake_recording(1));
    next_of(source, SONDE_PAGE_FAULT);
    CHECK_EQUAL(frames_of(next_of(source, SONDE_PAGE_FAULT)->parts[SONDE_USER_PART], frames), 3);
}

TEST(a_thread_is_named_again_once_another_was_switched_in)
{
    const uint32_t faults = SONDE_MASK(SONDE_PAGE_FAULT);

    fake_boot(1);
    CHECK_EQUAL(fake_start(1, (struct sonde_options){.event_mask = faults}), 0);
    fake_fork(1, 2);
    fake_fault(1);
    fake_run(0);
    CHECK_EQUAL(fake_start(1, (struct sonde_options){.event_mask = SONDE_MASK_ALL}), 0);
    fake_run(2);
    CHECK_EQUAL(fake_start(1, (struct sonde_options){.event_mask = faults}), 0);
    fake_run(1);
    fake_fault(1);

    struct sonde_source *source = snapshot_of(fake_recording(1));
    next_of(source, SONDE_PAGE_FAULT);
    CHECK_EQUAL(next_of(source, SONDE_PAGE_FAULT)->pid, 1);
}

TEST(a_kernel_stack_that_repeats_is_still_followed_into_an_interrupt)
{
    const uintptr_t chain[] = {FAKE_KERNEL_CODE + 1, FAKE_KERNEL_CODE + 2};
    const struct sonde_record *record = NULL;

    fake_boot(1);
    CHECK_EQUAL(fake_start(1, (struct sonde_options){.event_mask = SONDE_MASK_ALL}), 0);
    FAKE_CPU->trap = (struct sonde_registers){.pc = FAKE_KERNEL_CODE + 3};
    for (int i = 0; i < 4; i++) {
        struct sonde_registers hook = fake_stack(false, chain, 2, i < 3 ? 3 : 1);
        hook.sp = 0;
        sonde_record_page_fault(&hook, 0, SONDE_ACCESS_READ);
    }
    struct sonde_source *source = snapshot_of(fake_recording(1));
    for (int i = 0; i < 4; i++)
        record = next_of(source, SONDE_PAGE_FAULT);
    CHECK_EQUAL(record->parts[SONDE_KERNEL_PART]->caller_count, 3);
}

TEST(a_copy_of_the_last_frame_at_a_bad_address_is_no_repeat)
{
    fake_boot(1);
    CHECK_EQUAL(fake_start(1, (struct sonde_options){.event_mask = FAULTS}), 0);
    FAKE_CPU->user = fake_stack(true, (const uintptr_t[]){1, 2, 3}, 3, 0);
    FAKE_CPU->user.sp = 0;
    fake_fault(0);
    uint8_t *record = (uint8_t *)fake_word(FAKE_CPU->user.fp);
    memcpy(record - 17, record, 2 * WORD);
    FAKE_CPU->user.fp -= 17;
    fake_fault(1);

    struct sonde_source *source = snapshot_of(fake_recording(1));
    CHECK_EQUAL(next_of(source, SONDE_PAGE_FAULT)->parts[SONDE_USER_PART]->caller_count, 2);
    CHECK_EQUAL(next_of(source, SONDE_PAGE_FAULT)->parts[SONDE_USER_PART]->caller_count, 0);
}

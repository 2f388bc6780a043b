/* The walk: hints, interrupt frames, copies, and frame pointers that are garbage. */
#include "../check.h"
#include "capture.h"
#include "fake_kernel.h"

#define U(offset) (FAKE_USER_CODE + (offset))
#define K(offset) (FAKE_KERNEL_CODE + (offset))
#define WORD sizeof(uintptr_t)

static const uintptr_t chain[] = {U(1), U(20), U(300), U(4000)};
static const uintptr_t kernel_chain[] = {K(1), K(20)};

static void begin(struct sonde_options options)
{
    fake_boot(1);
    options.event_mask = SONDE_MASK_ALL;
    CHECK_EQUAL(fake_start(1, options), 0);
}

/* Twice, so that the second takes the path of a stack that has not changed. */
static const struct sonde_record *sample(const struct sonde_registers *registers)
{
    sonde_sample(registers);
    sonde_sample(registers);
    struct sonde_source *source = snapshot_of(fake_recording(1));
    const struct sonde_record *record = NULL;
    for (uint64_t i = 0; i < source->events[SONDE_SAMPLE]; i++)
        record = next_of(source, SONDE_SAMPLE);
    CHECK(record);
    return record;
}

static const struct sonde_raw_part *user_part(const struct sonde_registers *registers)
{
    return sample(registers)->parts[SONDE_USER_PART];
}

TEST(garbage_frame_pointers_end_the_walk)
{
    const uintptr_t end = FAKE_USER_STACK + sizeof FAKE_CPU->user_stack;
    begin((struct sonde_options){0});
    struct sonde_registers top = fake_stack(true, chain, 4, 0);
    const uintptr_t garbage[] = {8,   FAKE_KERNEL_STACK + 64, top.fp, top.fp + 97, end - WORD,
                                 end, (uintptr_t)-8};

    for (size_t i = 0; i < sizeof garbage / sizeof *garbage; i++) {
        top = fake_stack(true, chain, 4, garbage[i]);
        const struct sonde_raw_part *part = user_part(&top);
        CHECK_EQUAL(part->caller_count, 3);
        CHECK_EQUAL(part->end, SONDE_WALK_BAD_POINTER);
    }
    top = fake_stack(true, chain, 4, 0);
    CHECK_EQUAL(user_part(&top)->end, 0);
    top.fp = 8;
    CHECK_EQUAL(user_part(&top)->caller_count, 0);
}

TEST(a_return_address_of_zero_ends_a_chain_and_a_marker_breaks_it)
{
    begin((struct sonde_options){0});
    struct sonde_registers top = fake_stack(true, (const uintptr_t[]){U(1), U(2), 0, U(3)}, 4, 0);
    CHECK_EQUAL(user_part(&top)->caller_count, 1);
    CHECK_EQUAL(user_part(&top)->end, 0);
    top = fake_stack(false, (const uintptr_t[]){K(1), K(2), (uintptr_t)-128, K(3)}, 4, 0);
    const struct sonde_raw_part *part = sample(&top)->parts[SONDE_KERNEL_PART];
    CHECK_EQUAL(part->caller_count, 1);
    CHECK_EQUAL(part->end, SONDE_WALK_BAD_POINTER);
}

TEST(hints_are_the_words_below_the_frame_that_could_be_code)
{
    begin((struct sonde_options){0});
    struct sonde_registers top = fake_stack(true, chain, 4, 0);
    top.sp = top.fp - 8 * WORD;
    const uintptr_t words[] = {7, U(55), FAKE_USER_STACK, U(FAKE_CODE_SIZE), U(-1), U(66), U(77)};
    memcpy(fake_word(top.sp), words, sizeof words);

    const struct sonde_raw_part *part = user_part(&top);
    CHECK_EQUAL(part->hint_mask, 1 << 1 | 1 << 5);
    CHECK_EQUAL(part->hints[0], U(55));
    CHECK_EQUAL(part->hints[1], U(66));
    fake_word(top.sp)[5] = U(67);
    CHECK_EQUAL(user_part(&top)->hints[1], U(67));
    top.sp = top.fp;
    CHECK_EQUAL(user_part(&top)->hint_mask, 0);
    top.sp = top.fp - 3 * WORD - 1;
    CHECK_EQUAL(user_part(&top)->hint_mask, 0);
    top.sp = 64;
    CHECK_EQUAL(user_part(&top)->hint_mask, 0);
}

TEST(hints_may_lie_on_two_pages)
{
    const uintptr_t fp = FAKE_USER_STACK + FAKE_PAGE + 2 * WORD;
    const uintptr_t words[] = {U(55), 7, 7, U(66), 0, U(77)};
    const struct sonde_registers top = {U(1), fp - 4 * WORD, fp, 0, NULL, true};

    begin((struct sonde_options){0});
    memcpy(fake_word(top.sp), words, sizeof words);
    const struct sonde_raw_part *part = user_part(&top);
    CHECK_EQUAL(part->hint_mask, 1 << 0 | 1 << 3);
    CHECK_EQUAL(part->hints[1], U(66));
    CHECK_EQUAL(part->caller_count, 1);
    CHECK_EQUAL(part->callers[0], U(77));
}

static struct sonde_registers interrupt_in_kernel(void)
{
    const uintptr_t frame = FAKE_KERNEL_STACK + 800;
    FAKE_CPU->user = fake_stack(true, chain, 4, 0);
    FAKE_CPU->trap = fake_stack(false, kernel_chain, 2, 3);
    FAKE_CPU->trap.sp -= WORD;
    *fake_word(FAKE_CPU->trap.sp) = K(9);
    fake_word(frame)[0] = 1;
    fake_word(frame)[1] = K(700);
    return (struct sonde_registers){K(600), frame, frame, 0, NULL, false};
}

TEST(a_kernel_walk_goes_on_through_an_interrupt)
{
    begin((struct sonde_options){0});
    struct sonde_registers top = interrupt_in_kernel();
    const struct sonde_record *record = sample(&top);
    const uintptr_t expected[] = {K(600), K(700), ~(uintptr_t)1, K(1), K(9), K(20)};
    uintptr_t frames[16];

    CHECK_EQUAL(frames_of(record->parts[SONDE_KERNEL_PART], frames), 6);
    CHECK(!memcmp(frames, expected, sizeof expected));
    CHECK_EQUAL(record->parts[SONDE_KERNEL_PART]->end, 0);
    CHECK_EQUAL(frames_of(record->parts[SONDE_USER_PART], frames), 4);

    FAKE_CPU->trap.pc = K(2);
    frames_of(sample(&top)->parts[SONDE_KERNEL_PART], frames);
    CHECK_EQUAL(frames[3], K(2));
}

TEST(an_interrupt_frame_that_does_not_fit_cuts_the_stack)
{
    begin((struct sonde_options){.depth = 6});
    struct sonde_registers top = interrupt_in_kernel();
    const struct sonde_raw_part *part = sample(&top)->parts[SONDE_KERNEL_PART];
    CHECK_EQUAL(part->caller_count, 1);
    CHECK_EQUAL(part->end, SONDE_WALK_CUT);
}

TEST(a_kernel_thread_has_no_user_part)
{
    begin((struct sonde_options){0});
    struct sonde_registers top = fake_stack(false, kernel_chain, 2, 0);
    FAKE_CPU->user.pc = 0;
    CHECK(!user_part(&top));
}

TEST(the_deepest_stack_is_whole_even_if_no_frame_is_short)
{
    static uintptr_t frames[SONDE_MAX_DEPTH + 1], found[SONDE_MAX_DEPTH + 1];
    uint64_t seed = 1;

    begin((struct sonde_options){.depth = SONDE_MAX_DEPTH});
    for (size_t count = SONDE_MAX_DEPTH - 6; count <= SONDE_MAX_DEPTH + 1; count++) {
        for (size_t i = 0; i < count; i++)
            frames[i] = check_random(&seed) >> 1;
        struct sonde_registers top = fake_stack(true, frames, count, 0);
        const struct sonde_raw_part *part = user_part(&top);
        size_t whole = count > SONDE_MAX_DEPTH ? SONDE_MAX_DEPTH : count;
        CHECK_EQUAL(frames_of(part, found), whole);
        CHECK(!memcmp(frames, found, whole * WORD));
        CHECK_EQUAL(part->end, count > whole ? SONDE_WALK_CUT : 0);
    }
}

TEST(without_stacks_an_event_has_none)
{
    begin((struct sonde_options){.flags = SONDE_NO_STACKS});
    struct sonde_registers top = fake_stack(true, chain, 4, 0);
    CHECK(!user_part(&top));
}

TEST(a_copy_has_the_registers_and_the_stack_up_to_its_end_or_the_limit)
{
    static const uint8_t slots[32] = {[3] = 2};
    const uintptr_t saved[] = {0, 0x33}, end = FAKE_USER_STACK + sizeof FAKE_CPU->user_stack;

    fake_boot(1);
    fake.machine.register_slots = slots;
    CHECK_EQUAL(fake_start(1, (struct sonde_options){.event_mask = 1, .stack_copy_size = 6001}), 0);
    struct sonde_registers top = fake_stack(true, chain, 4, 0);
    top.saved = saved;

    const struct sonde_raw_part *part = user_part(&top);
    struct sonde_slice registers = part->registers;
    uint64_t value;
    CHECK(part->is_copied);
    CHECK_EQUAL(part->pc, U(1));
    CHECK_EQUAL(part->register_mask, 1 << 3 | 1 << 6 | 1 << 7);
    CHECK(sonde_take_varint(&registers, &value) && value == 0x33);
    CHECK_EQUAL(part->copy.size, end - top.sp);
    CHECK(!memcmp(part->copy.bytes, fake_word(top.sp), part->copy.size));
    CHECK_EQUAL(part->end, 0);

    top.sp -= (uintptr_t)2 * FAKE_PAGE;
    top.saved = NULL;
    for (int i = 0; i < 10; i++)
        part = user_part(&top);
    CHECK_EQUAL(part->copy.size, 6001);
    CHECK_EQUAL(part->end, SONDE_WALK_CUT);

    FAKE_CPU->user = top;
    top = fake_stack(false, kernel_chain, 2, 3);
    const struct sonde_record *record = sample(&top);
    CHECK(!record->parts[SONDE_KERNEL_PART]->is_copied &&
          record->parts[SONDE_USER_PART]->is_copied);
}

TEST(stacks_shrink_to_fit_small_blocks)
{
    fake_boot(1);
    fake.machine.largest_block = 0;
    struct sonde_options options = {.event_mask = 1, .depth = 1024, .stack_copy_size = 16384};
    CHECK_EQUAL(fake_start(1, options), 0);
    struct sonde_registers top = fake_stack(true, chain, 4, 0);
    top.sp -= FAKE_PAGE;
    const struct sonde_raw_part *part = user_part(&top);
    CHECK(part->copy.size > 2048 && part->copy.size < 4096);
    CHECK_EQUAL(part->end, SONDE_WALK_CUT);
}

TEST(a_stack_that_repeats_takes_a_few_bytes)
{
    static struct capture capture;
    begin((struct sonde_options){0});
    struct sonde_registers top = fake_stack(true, chain, 4, 0);
    for (int i = 0; i < 10000; i++)
        sonde_sample(&top);
    sonde_snapshot(fake_recording(1), capture_chunk, &capture);
    CHECK(capture.size < 45000);
}

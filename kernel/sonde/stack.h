/* Writing a stack as what differs from the writer's last. This is the common case; see walk.c. */
#ifndef SONDE_STACK_H
#define SONDE_STACK_H

#include "window.h"

#define SONDE_MAX_HINTS (SONDE_HAS_LINK_REGISTER ? 1 : SONDE_HINT_SLOTS)
/* For all of a stack but its callers and copies, which make sure of their own room. */
#define SONDE_STACK_ROOM \
    (1 + SONDE_LAST_PARTS * (1 + (1 + SONDE_MAX_HINTS) * SONDE_MAX_WORD_VARINT))

/* Each returns the byte after what it wrote, or NULL if the chunk has no room for it. */
SONDE_INTERNAL uint8_t *sonde_put_callers(uint8_t *out, struct sonde_writer *writer,
                                          struct sonde_last_part *part, uintptr_t fp, size_t room);
SONDE_INTERNAL uint8_t *sonde_put_copy(uint8_t *out, const struct sonde_writer *writer,
                                       const struct sonde_registers *registers);

SONDE_HOT uint8_t *sonde_put_difference(uint8_t *out, uintptr_t value, uintptr_t from)
{
    return sonde_put_varint(out, sonde_zigzag(value - from));
}

#if SONDE_WALK
/* Where the code is unknown, anything could be. */
SONDE_HOT bool sonde_could_be_code(uintptr_t word, const struct sonde_process *user, bool unknown)
{
    const uintptr_t *start = &sonde_core.code_start, *size = &sonde_core.code_size;
#if SONDE_PROCESSES
    if (user)
        start = &user->code_start, size = &user->code_size;
#endif
    (void)user;
    uintptr_t known = SONDE_LOAD(*size, RELAXED);
    return word - SONDE_LOAD(*start, RELAXED) <= known - 1 && (unknown || known);
}

/*
 * Where the return address may be if no frame is set up: in the link register, or on x86 under up
 * to five saved registers. `user` is NULL in the kernel. Returns the mask of `hints`.
 */
SONDE_HOT unsigned sonde_find_hints(const struct sonde_registers *registers,
                                    const struct sonde_process *user, struct sonde_window *window,
                                    uintptr_t *hints)
{
    uintptr_t sp = registers->sp, word;
    if (!sp)
        return 0;
    if (SONDE_HAS_LINK_REGISTER) {
        *hints = registers->link;
        return SONDE_HINT_LINK;
    }

    /* What lies at and above the frame pointer is the walk's. */
    size_t slots = (registers->fp - sp) / SONDE_WORD;
    unsigned mask = 0;
    for (size_t slot = 0; slot < slots && slot < SONDE_HINT_SLOTS; slot++) {
        if (!sonde_read_word(window, sp + slot * SONDE_WORD, user != NULL, &word))
            break;
        if (sonde_could_be_code(word, user, true)) {
            *hints++ = word;
            mask |= 1u << slot;
        }
    }
    return mask;
}

/* GCC's riscv leaves save the frame pointer alone, where the return address should be. */
SONDE_HOT uintptr_t sonde_first_fp(const struct sonde_registers *registers,
                                   const struct sonde_process *user, struct sonde_window *window)
{
    const uintptr_t largest_frame = (uintptr_t)8 << 20;
    uintptr_t fp = registers->fp, word;
    if (SONDE_RECORD_BELOW_FP && registers->sp &&
        sonde_read_word(window, fp - SONDE_WORD, user != NULL, &word) &&
        word - fp - 1 < largest_frame && word % SONDE_WORD == 0 &&
        !sonde_could_be_code(word, user, false))
        return word;
    return fp;
}

/* Follows the chain from `fp` just far enough to see that it is the last one again. */
SONDE_HOT bool sonde_callers_are_unchanged(const struct sonde_last_part *part,
                                           struct sonde_window *window, uintptr_t fp, bool is_user)
{
    const uintptr_t below = SONDE_RECORD_BELOW_FP * SONDE_WORD;
    const uintptr_t *caller = part->callers, *end = part->end;
    uintptr_t base = window->start + below, offset = fp - base;

#define SONDE_CHECK_FRAME(index)                                                \
    if (SONDE_RARELY(offset >= window->reach || sonde_is_misaligned(offset))) { \
        caller += (index);                                                      \
        goto outside;                                                           \
    }                                                                           \
    if (sonde_window_word(window, offset + SONDE_WORD) != caller[index])        \
        return false;                                                           \
    offset = sonde_window_word(window, offset) - base

    for (;;) {
#ifndef __OPTIMIZE_SIZE__
        for (; end - caller >= 4; caller += 4) {
            SONDE_CHECK_FRAME(0);
            SONDE_CHECK_FRAME(1);
            SONDE_CHECK_FRAME(2);
            SONDE_CHECK_FRAME(3);
        }
#endif
        for (; caller != end; caller++) {
            SONDE_CHECK_FRAME(0);
        }
        return offset + base == part->last_fp;

    outside:
        if (sonde_is_misaligned(offset + base))
            return false;
        sonde_move_window(window, offset + base - below, is_user);
        if (!window->reach)
            return false;
        base += offset;
        offset = 0;
    }
#undef SONDE_CHECK_FRAME
}

SONDE_HOT uint8_t *sonde_put_pc(uint8_t *out, unsigned *bits, struct sonde_last_part *part,
                                uintptr_t pc)
{
    if (pc != part->pc) {
        out = sonde_put_difference(out, pc, part->pc);
        part->pc = pc;
        *bits |= SONDE_PART_PC;
    }
    return out;
}

SONDE_INTERNAL uint8_t *sonde_put_hints(uint8_t *out, struct sonde_last_part *part, unsigned mask,
                                        const uintptr_t *hints);

/* `room` is how many callers it may have. `user` is NULL for the kernel's part. */
SONDE_HOT uint8_t *sonde_put_walk(uint8_t *out, unsigned *bits, struct sonde_writer *writer,
                                  const struct sonde_registers *registers,
                                  const struct sonde_process *user, size_t room)
{
    struct sonde_last_part *part = &writer->parts[user ? SONDE_LAST_PARTS - 1 : SONDE_LAST_KERNEL];
    struct sonde_window window = {0, 0, 0, NULL};

    *bits = SONDE_PART_WALKED;
    out = sonde_put_pc(out, bits, part, registers->pc);

    unsigned mask = sonde_find_hints(registers, user, &window, writer->walked);
    if (mask | part->hint_mask) {
        uint8_t *after = sonde_put_hints(out, part, mask, writer->walked);
        *bits |= after != out ? SONDE_PART_HINTS : 0;
        out = after;
    }

    uintptr_t fp = sonde_first_fp(registers, user, &window);
    if (room - part->least_room < part->room_range &&
        sonde_callers_are_unchanged(part, &window, fp, user != NULL))
        return out;
    uint8_t *after = sonde_put_callers(out, writer, part, fp, room);
    *bits |= after != out ? SONDE_PART_CALLERS : 0;
    return after;
}
#endif

/* `user` is NULL for the kernel's part, and `frames` is how many this part may have. */
SONDE_HOT uint8_t *sonde_put_part(uint8_t *out, unsigned *bits, struct sonde_writer *writer,
                                  const struct sonde_registers *registers,
                                  const struct sonde_process *user, size_t frames)
{
#if SONDE_COPY
    /* A kernel that hosts processes is built with frame pointers, where its CPU has them. */
    if (!SONDE_WALK || (SONDE_RARELY(writer->copy_size) && (user || !SONDE_PROCESSES))) {
        *bits = SONDE_PART_COPIED;
        return sonde_put_copy(out, writer, registers);
    }
#endif
#if SONDE_WALK
    return sonde_put_walk(out, bits, writer, registers, user, frames - 1);
#else
    (void)frames;
    return NULL;
#endif
}

#if SONDE_PROCESSES
/* Takes the frames that it used from *frames, but always leaves one for the user's pc. */
SONDE_INTERNAL uint8_t *sonde_put_kernel_part(uint8_t *out, unsigned *bits,
                                              struct sonde_writer *writer,
                                              const struct sonde_registers *registers,
                                              size_t *frames);
#endif

SONDE_HOT uint8_t *sonde_put_stack(uint8_t *out, struct sonde_writer *writer,
                                   const struct sonde_registers *registers,
                                   const struct sonde_task *task)
{
    uint8_t *first = out++;
    unsigned kernel_bits = 0, user_bits = 0;
#if SONDE_PROCESSES
    struct sonde_registers user;
    size_t frames = writer->depth;
    if (!registers->is_user) {
        unsigned bits;
        size_t left = frames;
        out = sonde_put_kernel_part(out, &bits, writer, registers, &left);
        kernel_bits = bits;
        frames = left;
        registers = out && frames && sonde_port_user_registers(&user) ? &user : NULL;
    }
    if (registers) {
        if (!task->process)
            __builtin_unreachable();
        out = sonde_put_part(out, &user_bits, writer, registers, task->process, frames);
    }
#else
    (void)task;
    out = sonde_put_part(out, &kernel_bits, writer, registers, NULL, writer->depth);
#endif
    *first = (uint8_t)(kernel_bits | user_bits << SONDE_USER_PART_SHIFT);
    return out;
}

#endif

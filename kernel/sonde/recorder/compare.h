/* Seeing that a stack is the writer's last one again, which takes half as long as walking it. */
#ifndef SONDE_COMPARE_H
#define SONDE_COMPARE_H

#include "hints.h"

#if SONDE_WALK

/* Each of these returns the byte after what it wrote, or NULL if there was no room. */

/* walk.c. The stack's first byte, its kernel part, and if `has_user` then the task's user part. */
SONDE_INTERNAL uint8_t *sonde_walk_kernel(uint8_t *first, struct sonde_writer *writer,
                                          const struct sonde_registers *registers, bool has_user);

SONDE_INLINE uint8_t *sonde_put_pc(uint8_t *out, struct sonde_last_part *part, uint8_t *first,
                                   uintptr_t pc, unsigned shift)
{
    uintptr_t last = part->pc;
    if (pc == last) {
        *first |= (uint8_t)(SONDE_PART_WALKED << shift);
        return out;
    }
    *first |= (uint8_t)((SONDE_PART_WALKED | SONDE_PART_PC) << shift);
    part->pc = pc;
    return sonde_put_difference(out, pc, last);
}

SONDE_INLINE bool sonde_needs_hints(const struct sonde_last_part *part,
                                    const struct sonde_registers *registers)
{
    return sonde_may_have_hints(registers) || part->hint_mask;
}

SONDE_INLINE uintptr_t sonde_first_fp(const struct sonde_registers *registers, bool is_user)
{
    (void)is_user;
    return registers->sp ? sonde_skip_leaf_frame(registers->fp, is_user) : registers->fp;
}

#if SONDE_PROCESSES
/* walk.c. Adds a user part's hints, and at most `room` callers. */
SONDE_INTERNAL uint8_t *sonde_walk_user(uint8_t *out, struct sonde_writer *writer,
                                        const struct sonde_registers *registers, uint8_t *first,
                                        size_t room);

/* walk.c. Adds the hints of a user part whose callers repeat. */
SONDE_INTERNAL uint8_t *sonde_put_user_hints(uint8_t *out, struct sonde_writer *writer,
                                             const struct sonde_registers *registers,
                                             uint8_t *first);

/* A frame pointer is followed only once it has proved equal to one that a walk has checked. */
SONDE_INLINE bool sonde_frame_repeats(const struct sonde_call_frame *frame, uintptr_t *fp,
                                      uintptr_t alias, uintptr_t caller_alias)
{
    SONDE_KEEP_IN_REGISTER(*fp);
    return sonde_word_at(caller_alias, *fp) == frame->caller &&
           (*fp = sonde_word_at(alias, *fp)) == frame[1].fp;
}

SONDE_INLINE bool sonde_user_callers_repeat(const struct sonde_last_part *part, uintptr_t fp)
{
    const struct sonde_call_frame *frame = part->frames;

    if (fp != frame->fp)
        return false;
    struct sonde_window window = sonde_window_at(fp - SONDE_FRAME_OFFSET, true);
    uintptr_t alias = window.alias - SONDE_FRAME_OFFSET, caller_alias = alias + SONDE_WORD;
    size_t left = part->count;
    if (window.size < part->span)
        return false;
#ifndef __OPTIMIZE_SIZE__
    for (; left >= 8; left -= 8, frame += 8) {
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++)
            if (SONDE_RARELY(!sonde_frame_repeats(frame + i, &fp, alias, caller_alias)))
                return false;
    }
#endif
    for (; left; left--)
        if (SONDE_RARELY(!sonde_frame_repeats(frame++, &fp, alias, caller_alias)))
            return false;
    return true;
}

/* With no kernel part before it, the last callers are sure to fit. */
SONDE_STEP uint8_t *sonde_put_user_part(uint8_t *out, struct sonde_writer *writer,
                                        const struct sonde_registers *registers, uint8_t *first,
                                        bool follows_kernel)
{
    struct sonde_last_part *part = &writer->parts[1];
    size_t taken = follows_kernel ? 1 + writer->parts[0].count : 0;

    out = sonde_put_pc(out, part, first, registers->pc, SONDE_USER_PART_SHIFT);
    if ((follows_kernel && taken + part->count > writer->most_callers) ||
        !sonde_user_callers_repeat(part, sonde_first_fp(registers, true)))
        return sonde_walk_user(out, writer, registers, first, writer->most_callers - taken);
    return sonde_needs_hints(part, registers) ? sonde_put_user_hints(out, writer, registers, first)
                                              : out;
}
#endif

SONDE_INLINE uint8_t *sonde_put_walked_stack(uint8_t *out, struct sonde_writer *writer,
                                             const struct sonde_registers *registers, bool is_user)
{
#if SONDE_PROCESSES
    if (is_user) {
        *out = 0;
        return sonde_put_user_part(out + 1, writer, registers, out, false);
    }
#endif
    (void)is_user;
    return sonde_walk_kernel(out, writer, registers, true);
}

#else
#define sonde_put_walked_stack(out, writer, registers, is_user) ((void)(is_user), (uint8_t *)NULL)
#endif

#endif

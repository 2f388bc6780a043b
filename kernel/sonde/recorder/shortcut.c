/*
 * The short path's last step: the stack. It does what stack.c does, cut into tail calls to save
 * instructions, so change the two together.
 */
#include "shortcut.h"

#if SONDE_SHORTCUTS

#if SONDE_PROCESSES
/* In each of these, `first` is the stack's first byte, which has the kernel part's bits already. */
SONDE_HOT void sonde_end_with(struct sonde_written user, struct sonde_writer *writer,
                              uint8_t *first)
{
    *first |= (uint8_t)(user.bits << SONDE_USER_PART_SHIFT);
    sonde_end_shortly(user.end, writer);
}

static SONDE_NOT_INLINED void sonde_end_with_walk(uint8_t *out, struct sonde_writer *writer,
                                                  uintptr_t pc, uint8_t *first, uintptr_t source,
                                                  uintptr_t fp)
{
    size_t room = *first ? sonde_room_after_kernel(writer) : writer->depth - 1;
    sonde_end_with(sonde_walk_user(out, writer, pc, source, fp, room), writer, first);
}

SONDE_HOT void sonde_end_with_comparison(uint8_t *out, struct sonde_writer *writer, uintptr_t pc,
                                         uint8_t *first, size_t slots)
{
    struct sonde_last_part *part = &writer->parts[1];
    if (SONDE_RARELY(!sonde_part_stands(part, slots)))
        sonde_end_with_walk(out, writer, pc, first, part->source, part->first_fp);
    else
        sonde_end_with(sonde_put_pc(out, part, pc), writer, first);
}

static SONDE_NOT_INLINED void sonde_end_with_hints(uint8_t *out, struct sonde_writer *writer,
                                                   uintptr_t pc, uint8_t *first, size_t slots)
{
    sonde_end_with_comparison(out, writer, pc, first, slots);
}

static SONDE_NOT_INLINED void sonde_end_with_frames(uint8_t *out, struct sonde_writer *writer,
                                                    uintptr_t pc, uint8_t *first)
{
    sonde_end_with_comparison(out, writer, pc, first, 0);
}

SONDE_HOT void sonde_end_with_user_part(uint8_t *out, struct sonde_writer *writer, uintptr_t pc,
                                        uint8_t *first, uintptr_t source, uintptr_t fp, size_t room)
{
    const struct sonde_last_part *part = &writer->parts[1];
    if (SONDE_RARELY(!sonde_starts_alike(part, source, fp, room)))
        sonde_end_with_walk(out, writer, pc, first, source, fp);
    else if (part->slots && sonde_slots_to_compare(part, pc))
        sonde_end_with_hints(out, writer, pc, first, sonde_slots_to_compare(part, pc));
    else
        sonde_end_with_frames(out, writer, pc, first);
}

void sonde_end_with_user_stack(uint8_t *out, struct sonde_writer *writer, uintptr_t pc,
                               uintptr_t source, uintptr_t fp)
{
    /* With no kernel part, the last callers are sure to fit. */
    *out = 0;
    sonde_end_with_user_part(out + 1, writer, pc, out, source, fp, SIZE_MAX);
}

/* A sample may come before its port has counted the stay, so only hooks use that. */
SONDE_HOT bool sonde_is_same_stay(struct sonde_last_part *part, bool is_hook)
{
    uintptr_t last = part->stay;
    part->stay = is_hook ? sonde_port_stay() : 0;
    return part->stay && part->stay == last && part->span != SIZE_MAX;
}
#endif

/* Whether the chain from `fp` has the last kernel part's callers, on whatever thread's stack. */
SONDE_HOT bool sonde_kernel_callers_repeat(const struct sonde_last_part *part, uintptr_t fp)
{
    struct sonde_window window = sonde_window_at(fp - SONDE_RECORD_OFFSET, false);
    uintptr_t alias = window.alias - SONDE_RECORD_OFFSET;

    for (const struct sonde_call_frame *frame = part->callers; frame != part->end; frame++) {
        if (!sonde_window_holds(&window, fp) || fp % SONDE_WORD ||
            sonde_word_at(alias + SONDE_WORD, fp) != frame->caller)
            return false;
        fp = sonde_word_at(alias, fp);
    }
#if SONDE_TRAP_FRAMES
    struct sonde_registers interrupted;
    if (sonde_port_trap(fp, &interrupted))
        return interrupted.is_user;
#endif
    return !fp;
}

/* Where the last walk found nothing new, as between context switches, comparing is enough. */
SONDE_HOT unsigned sonde_put_kernel_part(uint8_t **out, struct sonde_writer *writer, uintptr_t pc,
                                         uintptr_t source, uintptr_t fp)
{
    struct sonde_last_part *part = &writer->parts[0];
    if (part->has_repeated && pc == part->pc && !source && sonde_kernel_callers_repeat(part, fp))
        return SONDE_PART_WALKED;

    struct sonde_written written =
        sonde_walk_kernel(*out, writer, pc, source, fp, sonde_kernel_room(writer));
    part->has_repeated = written.bits == SONDE_PART_WALKED && !part->ending && !part->hint_mask;
    *out = written.end;
    return (unsigned)written.bits;
}

void sonde_end_with_kernel_stack(uint8_t *out, struct sonde_writer *writer, uintptr_t pc,
                                 uintptr_t source, uintptr_t fp)
{
    uint8_t *first = out++;

    *first = (uint8_t)sonde_put_kernel_part(&out, writer, pc, source, fp);
#if SONDE_PROCESSES
    struct sonde_last_part *part = &writer->parts[1];
    struct sonde_registers user;
    if (writer->depth > 1 && sonde_port_user_registers(&user)) {
        size_t room = sonde_room_after_kernel(writer);
        if (!sonde_is_same_stay(part, !source) || user.pc != part->pc || room < part->count) {
            sonde_end_with_user_part(out, writer, user.pc, first, sonde_hint_source(&user),
                                     sonde_first_fp(&user, true), room);
            return;
        }
        *first |= SONDE_PART_WALKED << SONDE_USER_PART_SHIFT;
    }
#endif
    sonde_end_shortly(out, writer);
}

#endif

/* Seeing that a stack is the writer's last one again, which takes far less than walking it. */
#ifndef SONDE_COMPARE_H
#define SONDE_COMPARE_H

#include "window.h"

#if SONDE_WALK

/* A frame pointer is followed only once it has proved equal to one that was checked before. */
#define SONDE_COMPARE_FRAME(index)                                      \
    if (sonde_word_at(alias + SONDE_WORD, fp) != frame[index].caller || \
        (fp = sonde_word_at(alias, fp)) != frame[(index) + 1].fp)       \
    return frame + (index)

/* The first frame that memory no longer holds, or NULL. All must be readable through the alias. */
SONDE_HOT const struct sonde_call_frame *sonde_first_change(const struct sonde_call_frame *frame,
                                                            const struct sonde_call_frame *end,
                                                            uintptr_t window_alias)
{
    uintptr_t alias = window_alias - SONDE_RECORD_OFFSET, fp = frame->fp;

#if SONDE_SHORTCUTS
    for (; frame + 4 <= end; frame += 4) {
        SONDE_COMPARE_FRAME(0);
        SONDE_COMPARE_FRAME(1);
        SONDE_COMPARE_FRAME(2);
        SONDE_COMPARE_FRAME(3);
    }
#endif
    for (; frame != end; frame++) {
        SONDE_COMPARE_FRAME(0);
    }
    return NULL;
}

#undef SONDE_COMPARE_FRAME

/* Keeps a value in one register, where the compiler would spend instructions on being clever. */
#define SONDE_OPAQUE(value) __asm__("" : "+r"(value))

/* The same check without a loop, entered by the number of frames and counted from the end. */
#define SONDE_COMPARE_FRAME(count)                                     \
    case count:                                                        \
        SONDE_OPAQUE(fp);                                              \
        if (sonde_word_at(caller_alias, fp) != end[-(count)].caller || \
            (fp = sonde_word_at(alias, fp)) != end[1 - (count)].fp)    \
            return false;                                              \
        __attribute__((fallthrough))
#define SONDE_COMPARE_FOUR_FRAMES(count) \
    SONDE_COMPARE_FRAME(count);          \
    SONDE_COMPARE_FRAME((count)-1);      \
    SONDE_COMPARE_FRAME((count)-2);      \
    SONDE_COMPARE_FRAME((count)-3)

SONDE_HOT bool sonde_frames_stand(const struct sonde_call_frame *end, size_t count, uintptr_t fp,
                                  uintptr_t window_alias)
{
    uintptr_t alias = window_alias - SONDE_RECORD_OFFSET, caller_alias = alias + SONDE_WORD;

    SONDE_OPAQUE(alias);
    SONDE_OPAQUE(caller_alias);
    switch (count) {
    default:
        return !sonde_first_change(end - count, end, window_alias);
        SONDE_COMPARE_FOUR_FRAMES(24);
        SONDE_COMPARE_FOUR_FRAMES(20);
        SONDE_COMPARE_FOUR_FRAMES(16);
        SONDE_COMPARE_FOUR_FRAMES(12);
        SONDE_COMPARE_FOUR_FRAMES(8);
        SONDE_COMPARE_FOUR_FRAMES(4);
    case 0:
        return true;
    }
}

/* Whether a walk from these registers would begin where the user part's last one did. */
SONDE_HOT bool sonde_starts_alike(const struct sonde_last_part *part, uintptr_t source,
                                  uintptr_t fp, size_t room)
{
    return fp == part->first_fp && source == part->source && room >= part->count;
}

/* How many slots could give other hints. A pc keeps its return address in one slot, so at the same
 * pc only those that gave hints can matter. */
SONDE_HOT size_t sonde_slots_to_compare(const struct sonde_last_part *part, uintptr_t pc)
{
    return SONDE_HAS_LINK_REGISTER ? 0 : pc == part->pc ? part->hinted_slots : part->slots;
}

/* Whether the user part, if it starts alike, has its last hints and callers. */
SONDE_HOT bool sonde_part_stands(const struct sonde_last_part *part, size_t slots)
{
    struct sonde_window window = sonde_window_at(part->low, true);
    if (SONDE_RARELY(window.size < part->span))
        return false;

    if (slots) {
        struct sonde_code code = sonde_code_of(true);
        while (slots--)
            if (sonde_hint_or_zero(sonde_word_at(window.alias, part->low + slots * SONDE_WORD),
                                   code) != part->hints[slots])
                return false;
    }
    return sonde_frames_stand(part->end, part->count, part->first_fp, window.alias);
}

#endif
#endif

/* Reading a stack that cannot be trusted, through what the port's peek gives. */
#ifndef SONDE_WINDOW_H
#define SONDE_WINDOW_H

#include "internal.h"

#define SONDE_RECORD_OFFSET (SONDE_RECORD_BELOW_FP * SONDE_WORD)
#define SONDE_RECORD_SIZE (2 * SONDE_WORD)

/* The `size` bytes from `start` can be read at their address plus `alias`. */
struct sonde_window {
    uintptr_t start, size, alias;
};

SONDE_HOT struct sonde_window sonde_window_at(uintptr_t address, bool is_user)
{
    size_t size = 0;
    const void *bytes = sonde_port_peek(address, is_user, &size);
    struct sonde_window window = {address, bytes ? size : 0, (uintptr_t)bytes - address};
    return window;
}

/* How many offsets in the window a whole record could start at. */
SONDE_HOT uintptr_t sonde_window_reach(const struct sonde_window *window)
{
    return window->size >= SONDE_RECORD_SIZE ? window->size - SONDE_RECORD_SIZE + 1 : 0;
}

SONDE_HOT bool sonde_window_holds(const struct sonde_window *window, uintptr_t fp)
{
    return fp - SONDE_RECORD_OFFSET - window->start < sonde_window_reach(window);
}

SONDE_HOT uintptr_t sonde_word_at(uintptr_t alias, uintptr_t address)
{
    return *(const uintptr_t *)(alias + address);
}

struct sonde_code {
    uintptr_t start, size; /* a size of 0: not known */
};

SONDE_HOT struct sonde_code sonde_code_of(bool is_user)
{
    const uintptr_t *start = &sonde_core.code_start, *size = &sonde_core.code_size;
#if SONDE_PROCESSES
    if (is_user) {
        const struct sonde_process *process = sonde_port_current_task()->process;
        start = &process->code_start;
        size = &process->code_size;
    }
#endif
    (void)is_user;
    struct sonde_code code = {SONDE_LOAD(*start, RELAXED), SONDE_LOAD(*size, RELAXED)};
    return code;
}

/* Where the code is not known, any word could be in it. */
SONDE_HOT uintptr_t sonde_hint_or_zero(uintptr_t word, struct sonde_code code)
{
    return word - code.start <= code.size - 1 ? word : 0;
}

/* On x86 the return address lies under up to five saved registers, below the frame pointer. */
SONDE_HOT size_t sonde_count_slots(uintptr_t source, uintptr_t fp)
{
    size_t slots = (fp - source) / SONDE_WORD;
    if (SONDE_HAS_LINK_REGISTER || !source || source % SONDE_WORD)
        return 0;
    return slots < SONDE_HINT_SLOTS ? slots : (size_t)SONDE_HINT_SLOTS;
}

/* hints.c. For the odd word that no window holds. */
SONDE_INTERNAL bool sonde_peek_word(uintptr_t address, bool is_user, uintptr_t *word);
/*
 * Stores the hints that `source` (see sonde_hint_source) leads to, by slot, and returns their mask.
 * The first `readable` bytes of the stack can be read through `alias`.
 */
SONDE_INTERNAL unsigned sonde_find_hints(uintptr_t source, uintptr_t fp, bool is_user,
                                         uintptr_t alias, size_t readable, uintptr_t *hints);
/* Writes them if they differ from the part's last. Returns the byte after what it wrote. */
SONDE_INTERNAL uint8_t *sonde_put_hints(uint8_t *out, struct sonde_last_part *part, unsigned mask,
                                        const uintptr_t *hints);

/* The bits of a mask that stand for hints[0], hints[1] and so on. */
SONDE_HOT unsigned sonde_hint_slots(unsigned mask)
{
    return SONDE_HAS_LINK_REGISTER ? mask >> SONDE_HINT_SLOTS : mask;
}

#if SONDE_RECORD_BELOW_FP
/* The frame pointer with which a walk from an exact pc begins. */
SONDE_INTERNAL uintptr_t sonde_skip_leaf_frame(uintptr_t fp, bool is_user);
#else
#define sonde_skip_leaf_frame(fp, is_user) (fp)
#endif

#endif

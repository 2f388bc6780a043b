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

/* Whether the record of this frame pointer lies in the window. */
SONDE_HOT bool sonde_window_holds(const struct sonde_window *window, uintptr_t fp)
{
    return window->size >= SONDE_RECORD_SIZE &&
           fp - SONDE_RECORD_OFFSET - window->start <= window->size - SONDE_RECORD_SIZE;
}

SONDE_HOT uintptr_t sonde_word_at(uintptr_t alias, uintptr_t address)
{
    return *(const uintptr_t *)(alias + address);
}

/* hints.c. For the odd word that no window holds. */
SONDE_INTERNAL bool sonde_peek_word(uintptr_t address, bool is_user, uintptr_t *word);
/*
 * Stores the hints that `source` (see sonde_hint_source) leads to, and returns their mask. The
 * first `readable` bytes of the stack can be read through `alias`.
 */
SONDE_INTERNAL unsigned sonde_find_hints(uintptr_t source, uintptr_t fp, bool is_user,
                                         uintptr_t alias, size_t readable, uintptr_t *hints);
/* Writes them if they differ from the part's last. Returns the byte after what it wrote. */
SONDE_INTERNAL uint8_t *sonde_put_hints(uint8_t *out, struct sonde_last_part *part, unsigned mask,
                                        const uintptr_t *hints);
#if SONDE_RECORD_BELOW_FP
/* The frame pointer with which a walk from an exact pc begins. */
SONDE_INTERNAL uintptr_t sonde_skip_leaf_frame(uintptr_t fp, bool is_user);
#else
#define sonde_skip_leaf_frame(fp, is_user) (fp)
#endif

#endif

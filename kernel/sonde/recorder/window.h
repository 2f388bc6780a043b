/* Reading a stack that cannot be trusted, through what the port's peek gives. */
#ifndef SONDE_WINDOW_H
#define SONDE_WINDOW_H

#include "stack.h"

#if SONDE_WALK

#define SONDE_FRAME_OFFSET (SONDE_RECORD_BELOW_FP * SONDE_WORD)
#define SONDE_FRAME_SIZE (2 * SONDE_WORD)

/* The `size` bytes from some address on can be read at their address plus `alias`. */
struct sonde_window {
    uintptr_t size, alias;
};

SONDE_INLINE struct sonde_window sonde_window_at(uintptr_t address, bool is_user)
{
    size_t size = 0;
    const void *bytes = sonde_port_peek(address, is_user, &size);
    struct sonde_window window = {bytes ? size : 0, (uintptr_t)bytes - address};
    return window;
}

/* What is left of it that many bytes further on. */
SONDE_INLINE struct sonde_window sonde_slide_window(struct sonde_window window, uintptr_t distance)
{
    window.size = distance < window.size ? window.size - distance : 0;
    return window;
}

SONDE_INLINE uintptr_t sonde_word_at(uintptr_t alias, uintptr_t address)
{
    return *(const uintptr_t *)(alias + address);
}

/* For the odd word that no window holds. */
SONDE_STEP bool sonde_peek_word(uintptr_t address, bool is_user, uintptr_t *word)
{
    struct sonde_window window = sonde_window_at(address, is_user);
    if (address % SONDE_WORD || window.size < SONDE_WORD)
        return false;
    *word = sonde_word_at(window.alias, address);
    return true;
}

#endif
#endif

/* Reading a stack that cannot be trusted, through what the port's peek last gave. */
#ifndef SONDE_WINDOW_H
#define SONDE_WINDOW_H

#include "internal.h"

struct sonde_window {
    uintptr_t start;
    size_t reach; /* a frame record can be read at each offset below this */
    size_t size;
    const uint8_t *bytes;
};

SONDE_HOT void sonde_move_window(struct sonde_window *window, uintptr_t address, bool is_user)
{
    size_t size = 0;
    window->start = address;
    window->bytes = (const uint8_t *)sonde_port_peek(address, is_user, &size);
    window->size = window->bytes ? size : 0;
    window->reach = window->size >= 2 * SONDE_WORD ? window->size - (2 * SONDE_WORD - 1) : 0;
}

/* x86 reads at any alignment. Other CPUs must not be given an odd address. */
SONDE_HOT bool sonde_is_misaligned(uintptr_t address)
{
    return SONDE_HAS_LINK_REGISTER && address % SONDE_WORD;
}

SONDE_HOT uintptr_t sonde_window_word(const struct sonde_window *window, size_t offset)
{
#if defined(__x86_64__) || defined(__i386__)
    return ((const struct sonde_loose_word *)(window->bytes + offset))->value;
#else
    return *(const uintptr_t *)(const void *)(window->bytes + offset);
#endif
}

SONDE_HOT bool sonde_read_word(struct sonde_window *window, uintptr_t address, bool is_user,
                               uintptr_t *word)
{
    if (sonde_is_misaligned(address))
        return false;
    if (SONDE_RARELY(address - window->start >= window->reach)) {
        sonde_move_window(window, address, is_user);
        if (window->size < SONDE_WORD)
            return false;
    }
    *word = sonde_window_word(window, address - window->start);
    return true;
}

#endif

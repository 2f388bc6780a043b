/* Binary search in tables that are ordered by address. */
#ifndef SONDE_SYMBOLS_SEARCH_H
#define SONDE_SYMBOLS_SEARCH_H

#include <stddef.h>
#include <stdint.h>

/* The last item at or below an address, or NULL. Each item begins with its uint64_t address. */
static inline const void *sonde_find_by_address(const void *items, size_t count, size_t item_size,
                                                uint64_t address)
{
    const char *first = items;
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (*(const uint64_t *)(const void *)(first + middle * item_size) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? first + (low - 1) * item_size : NULL;
}

#define SONDE_FIND_BY_ADDRESS(array, address) \
    sonde_find_by_address((array).items, (array).count, sizeof *(array).items, address)

#endif

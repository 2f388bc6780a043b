/* A bad line, for the mocks: it drops, damages or delays about one byte in `rarity`. */
#ifndef TESTS_BOARD_NOISE_H
#define TESTS_BOARD_NOISE_H

#include "base/map.h"
#include "machine/system.h"

struct noise {
    uint64_t seed, rarity; /* a rarity of 0 is a clean line */
    uint64_t delay_ms;
    unsigned faults;
};

/* False if the byte is dropped. */
static inline bool pass_through_noise(struct noise *noise, uint8_t *byte)
{
    uint64_t luck = sonde_hash_number(sonde_hash_number(++noise->seed));
    if (noise->rarity == 0 || (luck >> 8) % noise->rarity != 0)
        return true;
    unsigned kind = noise->faults++ % 3;
    if (kind == 0)
        *byte ^= (uint8_t)(1 << luck % 8);
    else if (kind == 1)
        host_sleep_ns(noise->delay_ms * NS_PER_MS);
    return kind != 2;
}

#endif

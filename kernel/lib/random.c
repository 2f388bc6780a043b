/* Seeded random bytes, from SplitMix64. */
#include "lib/base.h"

static uint64_t next_random(void)
{
    static uint64_t state;
    uint64_t mixed = state += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return mixed ^ mixed >> 31;
}

void random_fill(void *buffer, size_t size)
{
    for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
        uint64_t random = next_random();
        memcpy((char *)buffer + done, &random, MIN(size - done, sizeof random));
    }
}

/* What the recorder and the reader need in place of a C library and libgcc. A compiler turns plain
 * loops into calls of those, so each loop here has something that stops it. */
#ifndef SONDE_FREESTANDING_H
#define SONDE_FREESTANDING_H

#include "encode.h"

static inline size_t sonde_text_size(const char *text)
{
    size_t size = 0;
    for (; text && text[size]; size++)
        __asm__("");
    return size;
}

/* `size` is in whole words. */
static inline void sonde_clear(void *block, size_t size)
{
    for (; size >= sizeof(uintptr_t); size -= sizeof(uintptr_t)) {
        ((struct sonde_loose_word *)((uint8_t *)block + size))[-1].value = 0;
        __asm__("" ::: "memory");
    }
}

/* Returns the byte after the copy. */
static inline uint8_t *sonde_copy(void *to, const void *from, size_t size)
{
    uint8_t *out = (uint8_t *)to;
    const uint8_t *in = (const uint8_t *)from;
#if !defined(__OPTIMIZE_SIZE__) || defined(__ARM_FEATURE_UNALIGNED)
    const size_t word = sizeof(uintptr_t);
    size_t words = size / word;
    if (words) {
        do {
            ((struct sonde_loose_word *)out)->value = ((const struct sonde_loose_word *)in)->value;
            in += word, out += word;
            SONDE_KEEP_IN_REGISTER(words);
        } while (--words);
    }
    size %= word;
#endif
    while (size--)
        *(volatile uint8_t *)out++ = *in++;
    return out;
}

/* Cortex-M0 can only multiply 32 bits into 32, so there it is done by halves. */
static inline uint64_t sonde_wide_product(uint64_t wide, uint32_t factor)
{
#if defined(__thumb__) && !defined(__thumb2__)
    uint32_t low = (uint32_t)wide, a = low & 0xffff, b = low >> 16;
    uint32_t c = factor & 0xffff, d = factor >> 16;
    uint32_t top = (uint32_t)(wide >> 32) * factor + b * d;
    return ((uint64_t)top << 32 | a * c) + (((uint64_t)(a * d) + b * c) << 16);
#else
    return wide * factor;
#endif
}

/* On a 32-bit CPU, by long division. */
static inline uint64_t sonde_quotient(uint64_t dividend, uint64_t divisor)
{
#if UINTPTR_MAX > UINT32_MAX
    return dividend / divisor;
#else
    uint64_t remainder = 0;
    for (int bit = 0; bit < 64; bit++) {
        remainder = remainder << 1 | dividend >> 63;
        dividend <<= 1;
        if (remainder >= divisor) {
            remainder -= divisor;
            dividend |= 1;
        }
    }
    return dividend;
#endif
}

#endif

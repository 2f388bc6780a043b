/* The format's arithmetic: variable-length integers, the checksum and base64. */
#ifndef SONDE_ENCODE_H
#define SONDE_ENCODE_H

#include "../format.h"

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Sonde supports little-endian CPUs only"
#endif

#define SONDE_MAX_VARINT 10
#define SONDE_MAX_WORD_VARINT ((sizeof(uintptr_t) * 8 + 6) / 7)

#ifdef __OPTIMIZE_SIZE__
#define SONDE_INLINE_FOR_SPEED
#else
#define SONDE_INLINE_FOR_SPEED __attribute__((always_inline))
#endif

/*
 * Hides a value from the compiler, which can then neither unroll a loop by it, nor work out ahead
 * of a loop what may never be needed.
 */
#define SONDE_KEEP_IN_REGISTER(value) __asm__ volatile("" : "+r"(value))

/* Views of bytes that need no alignment, and no call to memcpy. */
struct __attribute__((packed, may_alias)) sonde_loose16 {
    uint16_t value;
};
struct __attribute__((packed, may_alias)) sonde_loose32 {
    uint32_t value;
};
struct __attribute__((packed, may_alias)) sonde_loose_word {
    uintptr_t value;
};

/* LEB128. Returns the byte after it. */
static __attribute__((noinline, unused, returns_nonnull)) uint8_t *sonde_put_varint(uint8_t *out,
                                                                                    uint64_t value)
{
    while (value >= 0x80) {
        *out++ = (uint8_t)(value | 0x80);
        value >>= 7;
    }
    *out = (uint8_t)value;
    return out + 1;
}

/* The same for a word. Building for size, a compiler makes this loop half as long again. */
static inline SONDE_INLINE_FOR_SPEED uint8_t *sonde_put_groups(uint8_t *out, uintptr_t value)
{
#if defined(__thumb2__)
    uintptr_t byte;
    __asm__ volatile(
        "cmp %1, #0x80; blo 2f\n"
        "1: orr %2, %1, #0x80; strb %2, [%0], #1; lsrs %1, %1, #7; cmp %1, #0x80; bhs 1b\n"
        "2: strb %1, [%0], #1"
        : "+r"(out), "+l"(value), "=&r"(byte)
        :
        : "cc", "memory");
#elif defined(__riscv)
    uintptr_t byte, more;
    __asm__ volatile(
        "li %3, 0x80; bltu %1, %3, 2f\n"
        "1: or %2, %1, %3; sb %2, (%0); addi %0, %0, 1; srli %1, %1, 7; bgeu %1, %3, 1b\n"
        "2: sb %1, (%0); addi %0, %0, 1"
        : "+r"(out), "+r"(value), "=&r"(byte), "=&r"(more)
        :
        : "memory");
#else
    for (; value >= 0x80; value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
#endif
    return out;
}

/* The same again, but up to four bytes at once where that is quicker. It may store one too many. */
static inline SONDE_INLINE_FOR_SPEED uint8_t *sonde_put_word(uint8_t *out, uintptr_t value)
{
#if !defined(__OPTIMIZE_SIZE__) && !defined(__riscv)
    SONDE_KEEP_IN_REGISTER(value);
    if (__builtin_expect(value < 1 << 7, 1)) {
        *out = (uint8_t)value;
        return out + 1;
    }
    /* Adding the bits above a group of seven to themselves moves them up by one. */
    uint32_t spread = (uint32_t)value + ((uint32_t)value & ~0x7fu) + 0x80;
    if (__builtin_expect(value < 1 << 14, 1)) {
        ((struct sonde_loose16 *)out)->value = (uint16_t)spread;
        return out + 2;
    }
    spread += (spread & ~0x7fffu) + 0x8000;
    if (value < 1 << 21) {
        ((struct sonde_loose32 *)out)->value = spread;
        return out + 3;
    }
    ((struct sonde_loose32 *)out)->value = spread + (spread & ~0x7fffffu) + 0x800000;
    if (value < 1 << 28)
        return out + 4;
    out[3] |= 0x80;
    return sonde_put_groups(out + 4, value >> 28);
#else
    return sonde_put_groups(out, value);
#endif
}

/* The same for 64 bits that seldom need more than a word. */
static inline __attribute__((always_inline)) uint8_t *sonde_put_wide(uint8_t *out, uint64_t value)
{
    if (__builtin_expect(value != (uintptr_t)value, 0))
        return sonde_put_varint(out, value);
    return sonde_put_word(out, (uintptr_t)value);
}

/* The head of a struct sonde_tally, whose bytes are `size` in all. */
#define SONDE_TALLY_HEAD(size)                                           \
    (SONDE_RECORD_TALLY | SONDE_TAG_BYTES | (uint64_t)0x80008080800000 | \
     (uint64_t)((size) + ((size) & ~0x7fu)) << 48)

/* 0, -1, 1, -2... become 0, 1, 2, 3..., so that small differences of either sign are short. */
static inline __attribute__((always_inline)) uintptr_t sonde_zigzag(uintptr_t value)
{
    return value << 1 ^ (uintptr_t)((intptr_t)value >> (sizeof value * 8 - 1));
}

/* One to one in each argument, so a change within any one word always changes the checksum. */
static inline uint32_t sonde_checksum_step(uint32_t sum, uint32_t word)
{
    sum = (sum ^ word) * 0x9e3779b1u;
    return sum << 13 | sum >> 19;
}

static inline uint32_t sonde_checksum(uint32_t sum, const void *data, size_t size)
{
    const struct sonde_loose32 *word = (const struct sonde_loose32 *)data;
#ifndef __OPTIMIZE_SIZE__
    for (; size >= 32; size -= 32, word += 8) {
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++)
            sum = sonde_checksum_step(sum, word[i].value);
    }
#endif
    for (; size >= 4; size -= 4)
        sum = sonde_checksum_step(sum, word++->value);
    for (size_t i = 0; i < size; i++)
        sum = sonde_checksum_step(sum, ((const uint8_t *)word)[i]);
    return sum;
}

/* The checksum that a chunk has once its seal is `seal`. `header` may be a copy. */
static inline uint32_t sonde_chunk_checksum(const struct sonde_chunk_header *header, uint8_t seal,
                                            const void *payload)
{
    const size_t after_seal = offsetof(struct sonde_chunk_header, cpu);
    uint32_t before_seal = ((const struct sonde_loose32 *)&header->version)->value & 0xffffff;
    uint32_t sum = sonde_checksum_step(SONDE_MAGIC_LOW, before_seal | (uint32_t)seal << 24);
    sum = sonde_checksum(sum, (const uint8_t *)header + after_seal,
                         offsetof(struct sonde_chunk_header, checksum) - after_seal);
    return sonde_checksum(sum, payload, header->length);
}

/* One of base64's four characters for the first three of `size` bytes, or as many as there are. */
static inline char sonde_base64_character(const uint8_t *bytes, size_t size, size_t index)
{
    uint32_t group = 0;
    for (size_t i = 0; i < 3; i++)
        group = group << 8 | (i < size ? bytes[i] : 0);
    unsigned digit = group >> (18 - 6 * index) & 63;
    if (index > size)
        return '=';
    if (digit < 52)
        return (char)(digit < 26 ? digit + 'A' : digit - 26 + 'a');
    return (char)(digit < 62 ? digit - 52 + '0' : digit == 62 ? '+' : '/');
}

/* The CHECK of a log line, where `id` is the chunk's checksum. */
static inline uint32_t sonde_log_line_checksum(uint32_t id, uint32_t offset, const void *bytes,
                                               size_t size)
{
    return sonde_checksum(sonde_checksum_step(id, offset), bytes, size);
}

#endif

/* Bytes and strings. Both CPUs allow misaligned words, and whole words save instructions. */
#include "lib/base.h"

typedef uint64_t word;
#define BLOCK_WORDS 16
#define BLOCK_SIZE (BLOCK_WORDS * sizeof(word))

/* Copies upwards, which memmove() relies on. */
void *memcpy(void *to, const void *from, size_t size)
{
    char *out = to;
    const char *in = from;
    for (; size >= BLOCK_SIZE; size -= BLOCK_SIZE, out += BLOCK_SIZE, in += BLOCK_SIZE) {
#pragma GCC unroll 16
        for (int i = 0; i < BLOCK_WORDS; i++)
            ((word *)out)[i] = ((const word *)in)[i];
    }
    for (; size >= sizeof(word); size -= sizeof(word), out += sizeof(word), in += sizeof(word))
        *(word *)out = *(const word *)in;
    while (size--)
        *out++ = *in++;
    return to;
}

void *memmove(void *to, const void *from, size_t size)
{
    if ((uintptr_t)to - (uintptr_t)from >= size)
        return memcpy(to, from, size);
    while (size--)
        ((char *)to)[size] = ((const char *)from)[size];
    return to;
}

void *memset(void *to, int byte, size_t size)
{
    char *out = to;
    uint64_t pattern = (uint8_t)byte * (UINT64_MAX / UINT8_MAX);
    for (; size >= BLOCK_SIZE; size -= BLOCK_SIZE, out += BLOCK_SIZE) {
#pragma GCC unroll 16
        for (int i = 0; i < BLOCK_WORDS; i++)
            ((word *)out)[i] = pattern;
    }
    for (; size >= sizeof(word); size -= sizeof(word), out += sizeof(word))
        *(word *)out = pattern;
    while (size--)
        *out++ = (char)byte;
    return to;
}

int memcmp(const void *a, const void *b, size_t size)
{
    const uint8_t *left = a, *right = b;
    for (size_t i = 0; i < size; i++) {
        if (left[i] != right[i])
            return left[i] - right[i];
    }
    return 0;
}

size_t length_until(const char *text, char stop)
{
    size_t length = 0;
    while (text[length] && text[length] != stop)
        length++;
    return length;
}

size_t strlen(const char *text)
{
    return length_until(text, '\0');
}

int strcmp(const char *a, const char *b)
{
    while (*a && *a == *b)
        a++, b++;
    return (uint8_t)*a - (uint8_t)*b;
}

static unsigned digit_value(char digit)
{
    if (digit >= '0' && digit <= '9')
        return digit - '0';
    digit |= 'a' - 'A';
    return digit >= 'a' && digit <= 'f' ? (unsigned)digit - 'a' + 10 : UINT32_MAX;
}

bool parse_number(const char *text, size_t size, unsigned base, uint64_t most, uint64_t *number)
{
    *number = 0;
    for (size_t i = 0; i < size; i++) {
        unsigned digit = digit_value(text[i]);
        if (digit >= base || digit > most || *number > (most - digit) / base)
            return false;
        *number = *number * base + digit;
    }
    return size > 0;
}

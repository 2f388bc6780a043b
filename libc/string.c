/* Strings and blocks of bytes. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef uintptr_t __attribute__((may_alias)) word;

static int is_aligned(const void *pointer)
{
    return (uintptr_t)pointer % sizeof(word) == 0;
}

static void copy_upwards(char *to, const char *from, size_t size)
{
    size_t done = 0;
    if (is_aligned(to) && is_aligned(from))
        for (; done + sizeof(word) <= size; done += sizeof(word))
            *(word *)(to + done) = *(const word *)(from + done);
    for (; done < size; done++)
        to[done] = from[done];
}

void *memcpy(void *restrict to, const void *restrict from, size_t size)
{
    copy_upwards(to, from, size);
    return to;
}

void *memmove(void *to, const void *from, size_t size)
{
    if ((uintptr_t)to - (uintptr_t)from >= size)
        copy_upwards(to, from, size);
    else
        while (size--)
            ((char *)to)[size] = ((const char *)from)[size];
    return to;
}

void *memset(void *to, int value, size_t size)
{
    word pattern = UINTPTR_MAX / UINT8_MAX * (uint8_t)value;
    size_t done = 0;
    if (is_aligned(to))
        for (; done + sizeof(word) <= size; done += sizeof(word))
            *(word *)((char *)to + done) = pattern;
    for (; done < size; done++)
        ((uint8_t *)to)[done] = (uint8_t)value;
    return to;
}

int memcmp(const void *left, const void *right, size_t size)
{
    const uint8_t *left_bytes = left, *right_bytes = right;
    for (size_t i = 0; i < size; i++)
        if (left_bytes[i] != right_bytes[i])
            return left_bytes[i] - right_bytes[i];
    return 0;
}

void *memchr(const void *bytes, int wanted, size_t size)
{
    for (const uint8_t *byte = bytes; size--; byte++)
        if (*byte == (uint8_t)wanted)
            return (void *)byte;
    return NULL;
}

size_t strnlen(const char *text, size_t limit)
{
    size_t length = 0;
    while (length < limit && text[length])
        length++;
    return length;
}

size_t strlen(const char *text)
{
    return strnlen(text, SIZE_MAX);
}

int strncmp(const char *left, const char *right, size_t limit)
{
    for (size_t i = 0; i < limit; i++)
        if (left[i] != right[i] || !left[i])
            return (uint8_t)left[i] - (uint8_t)right[i];
    return 0;
}

int strcmp(const char *left, const char *right)
{
    return strncmp(left, right, SIZE_MAX);
}

char *strcpy(char *restrict to, const char *restrict from)
{
    return memcpy(to, from, strlen(from) + 1);
}

char *strchr(const char *text, int wanted)
{
    for (; *text != (char)wanted; text++)
        if (!*text)
            return NULL;
    return (char *)text;
}

char *strrchr(const char *text, int wanted)
{
    for (size_t i = strlen(text) + 1; i--;)
        if (text[i] == (char)wanted)
            return (char *)text + i;
    return NULL;
}

char *strstr(const char *text, const char *wanted)
{
    for (size_t length = strlen(wanted); strncmp(text, wanted, length) != 0; text++)
        if (!*text)
            return NULL;
    return (char *)text;
}

size_t strspn(const char *text, const char *accepted)
{
    size_t length = 0;
    while (text[length] && strchr(accepted, text[length]))
        length++;
    return length;
}

size_t strcspn(const char *text, const char *rejected)
{
    size_t length = 0;
    while (!strchr(rejected, text[length]))
        length++;
    return length;
}

char *strndup(const char *text, size_t limit)
{
    size_t length = strnlen(text, limit);
    char *copy = malloc(length + 1);
    if (!copy)
        return NULL;
    copy[length] = '\0';
    return memcpy(copy, text, length);
}

char *strdup(const char *text)
{
    return strndup(text, SIZE_MAX);
}

/* What every part of the kernel uses. A function that fails returns a negative errno. */
#ifndef LIB_BASE_H
#define LIB_BASE_H

#include <linux/errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PAGE_SHIFT 12
#define PAGE_SIZE (1UL << PAGE_SHIFT)

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define ALIGN_DOWN(value, unit) ((value) & ~((uintptr_t)(unit)-1))
#define ALIGN_UP(value, unit) ALIGN_DOWN((value) + (unit)-1, unit)
#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

/* The compiler may call these four by itself. */
void *memcpy(void *to, const void *from, size_t size);
void *memmove(void *to, const void *from, size_t size);
void *memset(void *to, int byte, size_t size);
int memcmp(const void *a, const void *b, size_t size);

size_t strlen(const char *text);
int strcmp(const char *a, const char *b);
/* The length of text up to its first `stop`, or its end. */
size_t length_until(const char *text, char stop);
/* False unless those characters are the digits, in `base`, of a number no greater than `most`. */
bool parse_number(const char *text, size_t size, unsigned base, uint64_t most, uint64_t *number);

/* Like snprintf, for %s %.*s %c %d %u %x and the l and z sizes. Returns the length stored. */
size_t format(char *buffer, size_t size, const char *pattern, ...) PRINTF_LIKE(3);
size_t format_list(char *buffer, size_t size, const char *pattern, va_list arguments);

void kprintf(const char *pattern, ...) PRINTF_LIKE(1);
_Noreturn void panic(const char *pattern, ...) PRINTF_LIKE(1);

/* The same bytes on every boot, so that runs repeat. Not for secrets. */
void random_fill(void *buffer, size_t size);

#endif
